"""Which values a model may keep. Free text, identifiers and times never qualify."""

import re
from collections import Counter

from onps.automata.layout import Field

RECURRING = 10
"""In how many documents a value must occur."""
MAX_CATEGORIES = 64
"""The most values of one field."""
COVERAGE = 0.9
"""The share of a field's values that those must make up."""

_MOST_NUMBERS = 16
_LONGEST, _MOST_WORDS, _MOST_DIGITS = 32, 3, 4

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IDENTIFYING = re.compile(
    "id|ids|uuid|guid|uid|sid|key|apikey|token|secret|password|passwd|pwd|pass|pin|hash|auth"
    "|authorization|credentials?|cookie|session|signature|e?mail|phone|ssn|ip|addr|address|user"
    "|users|username|login|account|author|owner|customer|number|cvv|cvc|iban|by|host|hostname|names?|[a-z]+name"
)
"""The last word of a field that holds identifiers, whatever they look like."""
_SECRET = re.compile("secret|passw(or)?d|credential")
_TIMES = re.compile("year|month|week|weekday|day|date|hour|minute|second|time|timestamp")
"""The last word of a field whose few values will be others tomorrow."""

_ADDRESS = re.compile(r"@|://|\d+\.\d+\.\d+\.\d|\d\d:\d\d|\d[a-zA-Z]+\d+[a-zA-Z]|[a-zA-Z\d]{25}")
"""Part of an address, a time of day, a digest or a token."""
_NO_DATE = re.compile(r"(0000-00-00|0001-01-01|1970-01-01)([T ]00:00:00(\.0+)?Z?)?")
"""What programs write for a time that is not set."""


def are_categories(field: Field, recurring: Counter[str], total: int) -> bool:
    """Whether a field's recurring values, as they are written, are its few categories.

    >>> are_categories(("", "level:"), Counter({'"info"': 80, '"warn"': 15}), 100)
    True
    >>> are_categories(("", "from:"), Counter({'"a@b.org"': 100}), 100)
    False
    """
    texts = [literal.strip('"') for literal in recurring if literal]
    if not texts or recurring.total() - recurring[""] < COVERAGE * total:
        return False
    if {*texts} <= {"true", "false"}:
        return True
    label = field[0] if field[1] == "*" else field[1].rpartition("}")[2]
    words = [word.lower() for word in _WORDS.findall(label)] or [""]
    if _IDENTIFYING.fullmatch(words[-1]) or _SECRET.search("".join(words)):
        return False
    if all(map(_NO_DATE.fullmatch, texts)):
        return True
    return not (_TIMES.fullmatch(words[-1]) or _are_quantities(texts)) and all(
        map(_is_label, texts)
    )


def _is_label(text: str) -> bool:
    return (
        len(text) <= _LONGEST
        and len(text.split()) <= _MOST_WORDS
        and sum(map(str.isdigit, text)) <= _MOST_DIGITS
        and not _ADDRESS.search(text)
    )


def _are_quantities(texts: list[str]) -> bool:
    """Whether they are numbers that count or measure, unlike codes such as 200 and 404."""
    integers = {int(text) for text in texts if re.fullmatch(r"-?[0-9]{1,18}", text)}
    is_run = sum(number + 1 in integers for number in integers) > max(1, len(integers) / 2)
    is_fraction = any(re.fullmatch(r"-?\d+\.\d+", text) for text in texts)
    return is_run or len(integers) > _MOST_NUMBERS or (is_fraction and len(texts) > 3)
