"""An interpreter for the asserts of Ultimate's `.ats` scripts that concern finite words."""

from functools import reduce

from onps.automata import Kind, operations as ops
from onps.automata.formats.ultimate import CLOSE, definitions, nested_word_automaton, tokens
from onps.automata.words import spell


def accepts(machine, word):
    pending = sum(symbol[0] == "<" for symbol in word) - sum(symbol[0] == ">" for symbol in word)
    return machine.weight([*word, *[CLOSE] * pending])


def complement(machine):
    """Ultimate's words over the machine's alphabets, less its own."""
    alphabet = machine.alphabet
    sections = {"states": ["q"], "initialStates": ["q"], "finalStates": ["q"]}
    parts = {"call": alphabet.calls, "internal": alphabet.internals, "return": alphabet.returns}
    for part, symbols in parts.items():
        letters = sections[f"{part}Alphabet"] = [s[1:] for s in symbols if s != CLOSE]
        sources = ["q", "q"] if part == "return" else ["q"]
        sections[f"{part}Transitions"] = [(*sources, letter, "q") for letter in letters]
    return ops.intersection(nested_word_automaton(sections), ops.complement(machine))


QUESTIONS = {
    "accepts": accepts,
    "isEmpty": lambda machine: ops.shortest_word(machine) is None,
    "isEmptyHeuristic": lambda machine: ops.shortest_word(machine) is None,
    "isIncluded": lambda left, right: ops.inclusion_witness(left, right) is None,
    "isIncluded2": lambda left, *rest: ops.inclusion_witness(left, reduce(ops.add, rest)) is None,
    "isDeterministic": lambda machine: machine.is_deterministic,
}
FUNCTIONS = QUESTIONS | {
    "complement": complement,
    "determinize": ops.determinise,
    "difference": ops.difference,
    "intersect": ops.intersection,
}


def verdicts(path):
    """For each assert: its line, its question, and whether it holds, or None if it is not asked."""
    text = path.read_text("utf-8", "replace")
    statements = [[]]
    for token in tokens(text):
        statements.append([]) if token[:2] == (";", False) else statements[-1].append(token)
    statements = [statement for statement in statements if statement]
    texts = [text]
    for statement in statements:
        if statement[0].text == "parseAutomata" and (path.parent / statement[2].text).exists():
            texts.append((path.parent / statement[2].text).read_text("utf-8"))
    names = {
        name: nested_word_automaton(sections)
        for source in texts
        for name, sections in definitions(source).items()
    }
    for head, *rest in statements:
        if head.text == "assert":
            question = next(token.text for token in rest if token.is_name)
            holds = _evaluate(rest[:0:-1], names) if question in QUESTIONS else None
            yield head.line, question, holds
        elif head.text.startswith("NestedWord") and rest[2].text != "(":
            names[rest[0].text] = _evaluate(rest[:1:-1], names)


def _evaluate(pending, names):
    """The value of the expression whose tokens are on top of the stack."""
    token = pending.pop()
    if token.text == "!":
        return not _evaluate(pending, names)
    if token.text == "[":
        return _word(pending)
    if token.text not in FUNCTIONS:
        return names[token.text]
    arguments = []
    while pending.pop().text != ")":
        arguments.append(_evaluate(pending, names))
    return FUNCTIONS[token.text](*arguments)


def _word(pending):
    """`a<` is a call and `>a` a return."""
    word = []
    while (token := pending.pop())[:2] != ("]", False):
        if token[:2] == (">", False):
            word.append(spell(Kind.RETURN, pending.pop().text))
        elif pending[-1][:2] == ("<", False):
            pending.pop()
            word.append(spell(Kind.CALL, token.text))
        else:
            word.append(spell(Kind.INTERNAL, token.text))
    return word
