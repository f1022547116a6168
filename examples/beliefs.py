"""Nested beliefs and quotations: who is "I", and where are the keys?

The control holds the speaker's slot, and the coordinate holds where the keys are in the world
now being described. A quotation changes the speaker, a belief may change the world, and a return
restores both. The speaker is pinned, so no name inside the quotation can take that slot.
"""

from onps.formal.events import call, name, return_, symbol
from onps.formal.model import ONPS, FrameType, Step

PLACES = ["drawer", "car"]


def rule(view, event):
    if event.code == "return":
        return Step(control=view.caller.control, coordinate=view.caller.coordinate)
    if event.code == "symbol":
        return Step(coordinate=event.label)
    if event.pin and view.frame.purpose == "quote" and not view.frame.pointers:
        return None if event.code == "overflow" else Step(control=event.slot)
    return Step()


def output(view):
    """The odds of (the slot of "I", the place where the keys will be looked for)."""
    return {(view.control, place): 9 if place == view.coordinate else 1 for place in PLACES}


BELIEFS = ONPS(
    controls=["narrator", 0, 1],
    coordinates=PLACES,
    ontology={"Attitude": None, "Speech": "Attitude", "Belief": "Attitude"},
    frames=[FrameType("says", "Speech", purpose="quote"), FrameType("thinks", "Belief")],
    symbols=PLACES,
    slots=2,
    types=["person"],
    rule=rule,
    output=output,
)

# The keys are in the drawer. Maya says: "Ravi thinks they are in the car. Ravi says: '...'"
STORY = [
    symbol("drawer"),
    call("says"),
    name("Maya", "person", pin=True),
    call("thinks"),
    name("Ravi", "person"),
    symbol("car"),
    return_("thinks"),
    call("says"),
    name("Ravi", "person", pin=True),
    return_("says"),
    return_("says"),
]


def main():
    run = BELIEFS.start()
    for event in STORY:
        code = run.step(event).symbol
        (speaker, place), chance = max(run.output().items(), key=lambda item: item[1])
        print(f"{code!s:<17} I = {run.names.get(speaker, speaker):<9} keys: {place} ({chance})")
    print(BELIEFS.compile().machine)


if __name__ == "__main__":
    main()
