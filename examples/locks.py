"""Lock discipline in a call trace: data is touched only under its lock, and none is taken twice.

A pinned name takes a lock until the function returns, as a guard object does. A name without a pin
touches the data that the lock protects.
"""

import random
from dataclasses import replace
from functools import partial

import onps
from onps.formal.events import call, name, return_


def is_held(view, event):
    return event.code == "eq" and view.slots[event.slot].pinned


def disciplined(view, event):
    """A pinned slot is never evicted, so this is exact for up to three locks at a time."""
    if event.type == "lock" and (event.code == "overflow" or event.pin == is_held(view, event)):
        return None
    return onps.Step()


def bank(view, event, *, compares_accounts):
    """`transfer` locks two accounts. It then touches them, itself or through nested `audit`s."""
    taken = view.control
    if event.code == "call":
        return onps.Step() if (event.label, taken) in {("transfer", 0), ("audit", 2)} else None
    if event.code == "return":
        return onps.Step(control=view.caller.control) if taken == 2 else None
    if not event.pin:
        return onps.Step() if taken == 2 and is_held(view, event) else None
    if view.frame.label != "transfer" or taken == 2 or (compares_accounts and is_held(view, event)):
        return None
    return onps.Step(control=taken + 1)


PROPERTY = onps.ONPS(
    rule=disciplined, frames=["transfer", "audit"], slots=3, types=["lock"], reads_frame=False
)
SYSTEM = onps.ONPS(
    rule=partial(bank, compares_accounts=True),
    controls=range(3),
    frames=["transfer", "audit"],
    slots=2,
    types=["lock"],
)
BUGGY = replace(SYSTEM, rule=partial(bank, compares_accounts=False))


def trace(size, seed=0):
    """At least this many events of transfers among a thousand accounts."""
    choose, events = random.Random(seed), []
    while len(events) < size:
        accounts, depth = (
            [f"account {i}" for i in choose.sample(range(1000), 2)],
            choose.randrange(4),
        )
        events += [call("transfer"), *(name(each, "lock", pin=True) for each in accounts)]
        events += [call("audit")] * depth
        events += [name(each, "lock") for each in choose.choices(accounts, k=4)]
        events += [*[return_("audit")] * depth, return_("transfer")]
    return events


def main():
    print("the bank:", onps.included(SYSTEM, PROPERTY))
    bug = onps.included(BUGGY, PROPERTY)
    print("without comparing the accounts:", bug)
    good = trace(20_000)
    print(*onps.score(PROPERTY, [good, [*good, *bug.witness]]), sep="\n")


if __name__ == "__main__":
    main()
