"""Which values a model may keep. Free text, identifiers and times never qualify."""

import re
from collections import Counter

from onps.automata.layout import IDENTIFIER, DocumentField

RECURRING = 10
"""In how many documents a value must occur."""
MAX_CATEGORIES = 64
"""The most values of one field."""
COVERAGE = 0.9
"""The share of a field's values that those must make up."""

_MOST_NUMBERS = 16
_LONGEST, _MOST_WORDS, _MOST_DIGITS = 32, 3, 4

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# What the words of a field's name say of its values.
_SECRET = re.compile(
    r".*(secret|passw|passphrase|credential|token|apikey).*|pwd|pass|pin|key|keys|otp|jwt|bearer"
    "|salt|dsn|auth|authorization|cookies?|session|signature|env"
)
"""Any word of the field's name, or of the one around it."""
_IDENTIFYING = re.compile(
    "(user|uu|gu|u|s)?ids?|hash|e?mail|phone|ssn|ip|addr|address|number|cvv|cvc|iban|host|login"
    "|[a-z]*names?|users?|account|authors?|owner|customer|client|person|member|patient|employee"
    "|assignee|reviewer|reporter|sender|recipient|contact|actor|creator|maintainer|by|from|to|cc"
)
"""The last word of the field's name; or of the one around it, unless its own is `_LABELLING`."""
_TEXT = re.compile(
    "value|val|comments?|message|msg|notes?|description|text|title|body|summary|subject"
    "|entry|property|param|parameter|setting|args?|argv|arguments?|cmd"
)
_TIMES = re.compile("year|month|week|weekday|day|date|hour|minute|second|time|timestamp")
"""A last word that promises anything at all, or values that will be others tomorrow."""
_LABELLING = re.compile(
    "type|kind|status|state|level|severity|priority|category|class|role|mode|method|action|event"
    "|result|outcome|phase|stage|format|unit|style|tier|plan"
)
"""A last word that promises a category. Only then may a value be several words, or not ASCII."""

_NO_LABEL = re.compile(
    r"@|://|\d\d:\d\d|::|(:[0-9a-fA-F]+){3}"  # an address or a time
    r"|^~|/home/|/Users/|\\\\|^--"  # somebody's folder, or a command line
    r"|\d[a-zA-Z]+\d+[a-zA-Z]|([a-z][A-Z]){2}|[a-z][A-Z]{4,}[a-z]{3}"  # letters as in a token
    r"|[a-zA-Z\d]{25}|[A-Z\d]{16}"
)
_NO_DATE = re.compile(r"(0000-00-00|0001-01-01|1970-01-01)([T ]00:00:00(\.0+)?Z?)?")
"""What programs write for a time that is not set."""


def are_categories(field: DocumentField, recurring: Counter[str], total: int) -> bool:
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
        return field[1] != "*"
    outer, own = (_words(label) for label in field)
    is_labelling = bool(_LABELLING.fullmatch(own[-1]))
    if (
        field[1] == "*"  # a map's new entry is ordinary, whatever its value
        or any(map(_SECRET.fullmatch, [*outer, *own, "".join(own)]))
        or _IDENTIFYING.fullmatch(own[-1])
        or (_IDENTIFYING.fullmatch(outer[-1]) and not is_labelling)
    ):
        return False
    if all(map(_NO_DATE.fullmatch, texts)):
        return True
    is_varied = _TEXT.fullmatch(own[-1]) or _TIMES.fullmatch(own[-1]) or _are_quantities(texts)
    return not is_varied and all(_is_label(text, is_labelling) for text in texts)


def _words(label: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(label.rpartition("}")[2])] or [""]


def _is_label(text: str, is_labelling: bool) -> bool:
    return (
        len(text) <= _LONGEST
        and len(text.split()) <= (_MOST_WORDS if is_labelling else 1)
        and (is_labelling or sum(not x.isascii() for x in text) <= 1)
        and sum(map(str.isdigit, text)) <= _MOST_DIGITS
        and not (IDENTIFIER.search(text) or _NO_LABEL.search(text))
    )


def _are_quantities(texts: list[str]) -> bool:
    """Whether they are numbers that count or measure, unlike codes such as 200 and 404."""
    integers = {int(text) for text in texts if re.fullmatch(r"-?[0-9]{1,18}", text)}
    is_run = sum(number + 1 in integers for number in integers) > max(1, len(integers) / 2)
    is_fraction = any(re.fullmatch(r"-?\d+\.\d+", text) for text in texts)
    return is_run or len(integers) > _MOST_NUMBERS or (is_fraction and len(texts) > 3)
