"""OpenFst's own account of which words a machine accepts."""

from onps.automata import InputError, Machine
from onps.automata.extras import import_extra
from onps.automata.formats import to_pynini
from onps.automata.words import Word
from onps.proofs.claim import CheckSkippedError


def words_by_pynini(machine: Machine, length: int) -> list[tuple[Word, float]]:
    """The word and the cost of every run of at most this length, by composing and expanding."""
    try:
        pynini = import_extra("pynini", "pynini")
    except InputError as error:
        raise CheckSkippedError(str(error)) from None
    fst, parentheses = to_pynini(machine)
    table, free = fst.input_symbols(), pynini.Weight.one(fst.weight_type())
    short = pynini.Fst(fst.arc_type())
    short.add_states(length + 1)
    short.set_start(0)
    for position in range(length + 1):
        short.set_final(position)
        for label in map(table.find, machine.alphabet.symbols if position < length else ()):
            short.add_arc(position, pynini.Arc(label, label, free, position + 1))
    if machine.is_wfa:
        runs = pynini.compose(fst, short)
    else:
        runs = pynini.pdt_expand(pynini.pdt_compose(fst, short, parentheses), parentheses)
    paths = pynini.arcmap(runs, map_type="to_std").paths(input_token_type=table)
    return [(tuple(text.split()), float(cost)) for text, _, cost in paths.items()]
