"""The weights of words according to OpenFst itself."""

import math


def pynini_log_weight(fst, parentheses, labels):
    """Compose with the word, expand the parentheses, and sum the paths. It has nine digits."""
    import pynini

    word = pynini.Fst(fst.arc_type())
    one = pynini.Weight.one(fst.weight_type())
    word.add_states(len(labels) + 1)
    word.set_start(0).set_final(len(labels))
    for position, label in enumerate(labels):
        word.add_arc(position, pynini.Arc(label, label, one, position + 1))
    if parentheses:
        paths = pynini.pdt_expand(pynini.pdt_compose(fst, word, parentheses), parentheses)
    else:
        paths = pynini.compose(word, fst)
    if paths.start() < 0:
        return -math.inf
    return -float(pynini.shortestdistance(paths, delta=1e-15, reverse=True)[paths.start()])
