"""The sentence "He got the cup" in two settings, with the posterior and gain of each layer.

The odds are made up to illustrate the theory; they are not estimates from a corpus.
"""

from fractions import Fraction
from itertools import pairwise
from math import prod

from onps.formal.events import call, name
from onps.formal.information import pointwise_gains
from onps.formal.model import ONPS, Step

FOOTBALL = ["World", "Event", "Sport", "Football", "Match"]
SHOP = ["World", "Commerce", "Shopping", "DepartmentStore", "Ceramics"]
ONTOLOGY = {item: parent for path in (FOOTBALL, SHOP) for parent, item in pairwise([None, *path])}

# What each item multiplies the odds of "trophy" against "vessel" by. A department store also
# sells sports goods, so that layer points the wrong way.
TROPHY = {
    "World": Fraction(1, 3),
    "Event": 2,
    "Sport": 6,
    "Football": 2,
    "Match": 3,
    "Commerce": Fraction(1, 2),
    "Shopping": Fraction(1, 3),
    "DepartmentStore": 2,
    "Ceramics": Fraction(1, 8),
}


def rule(view, symbol):
    """A frame opens only inside its parent."""
    if symbol.code == "call" and ONTOLOGY[symbol.label] != (view.frame.label or None):
        return None
    return Step()


def interpretations(view):
    """The odds of (the slot that "he" refers to, the sense of "cup")."""
    senses = {"trophy": prod(TROPHY[item] for item in view.frame.path), "vessel": 1}
    return {
        (number, sense): odds * (3 if "subject" in slot.attributes else 1)
        for number, slot in view.slots.items()
        for sense, odds in senses.items()
    }


CUP = ONPS(
    ontology=ONTOLOGY,
    frames=list(ONTOLOGY),
    slots=2,
    types=["person"],
    attributes=[("subject",), ("object",)],
    pins=False,
    rule=rule,
    output=interpretations,
)


def posteriors(setting):
    """P(antecedent, sense) with no context, and then after each layer of the setting."""
    run = CUP.start()
    run.step(name("Ravi", "person", attributes=("subject",)))
    run.step(name("Dev", "person", attributes=("object",)))
    for layer in [None, *setting]:
        if layer:
            run.step(call(layer))
        yield {(run.names[slot], sense): p for (slot, sense), p in run.output().items()}


def main():
    for setting, reading in ((FOOTBALL, ("Ravi", "trophy")), (SHOP, ("Ravi", "vessel"))):
        chances = [posterior[reading] for posterior in posteriors(setting)]
        print(f"\nP(he = {reading[0]}, cup = {reading[1]}) starts at {chances[0]}")
        for layer, chance, gain in zip(setting, chances[1:], pointwise_gains(chances), strict=True):
            print(f"  {layer:<16} {float(chance):.3f}  {gain.bits:+.2f} bits")
    compiled = CUP.compile()
    print(f"\n{compiled.machine!r}, against a bound of {compiled.bounds.corrected:,} states")


if __name__ == "__main__":
    main()
