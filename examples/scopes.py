"""Use before definition in a block-structured language, with variables of any spelling.

A code generator keeps one temporary, and the property is that it uses only what is in scope.
"""

import random
from dataclasses import replace

import onps
from onps.formal.events import call, name, return_

DEFINE, USE = ("define",), ("use",)


def defined_first(view, event):
    """Only a name that a slot holds may be used."""
    return None if event.attributes == USE and event.code != "eq" else onps.Step()


# Under `scoped`, a held name is one in scope. So this allows no use before definition, at any
# depth. It also refuses a use of any but the last three variables in scope to be mentioned.
PROPERTY = onps.ONPS(
    rule=defined_first,
    frames=["block"],
    slots=3,
    policy="scoped",
    types=["variable"],
    attributes=[DEFINE, USE],
    pins=False,
    reads_frame=False,
)
SYSTEM = replace(PROPERTY, slots=1)
BUGGY = replace(SYSTEM, policy="lru")  # it keeps the inner temporary when a block ends


def trace(size, seed=0):
    """A correct program of at least this many events."""
    choose, events, temporaries = random.Random(seed), [], [None]
    while len(events) < size or len(temporaries) > 1:
        draw = choose.random() if len(events) < size else 0
        if draw < 0.2 and len(temporaries) > 1:
            temporaries.pop()
            events.append(return_("block"))
        elif 0.2 <= draw < 0.39:
            temporaries.append(temporaries[-1])
            events.append(call("block"))
        elif draw < 0.6 or temporaries[-1] is None:
            temporaries[-1] = f"t{choose.randrange(1000)}"
            events.append(name(temporaries[-1], "variable", attributes=DEFINE))
        else:
            events.append(name(temporaries[-1], "variable", attributes=USE))
    return events


def main():
    print("the generator:", onps.included(SYSTEM, PROPERTY))
    bug = onps.included(BUGGY, PROPERTY)
    print("without restoring:", bug)
    good = trace(20_000)
    print(*onps.score(PROPERTY, [good, [*good, *bug.witness]]), sep="\n")


if __name__ == "__main__":
    main()
