"""Matching requests to replies: each exchange ends with the id that it began with.

Exchanges nest to any depth, and ids are any strings. Under `scoped`, one slot checks that exactly.
"""

import random
from dataclasses import replace
from functools import partial

import onps
from onps.formal.events import call, name, return_

REQUEST, REPLY = ("request",), ("reply",)


def exchange(view, event, is_answer):
    """A request, any inner exchanges, and a reply for which `is_answer` holds."""
    if event.code == "call":
        return onps.Step(control="opened") if view.control in ("idle", "waiting") else None
    if event.code == "return":
        return onps.Step(control=view.caller.control) if view.control == "answered" else None
    if event.attributes == REQUEST:
        return onps.Step(control="waiting") if view.control == "opened" else None
    return onps.Step(control="answered") if view.control == "waiting" and is_answer else None


def matched(view, event):
    return exchange(view, event, event.code == "eq")


def proxy(view, event, *, retries):
    """It keeps the two latest ids. It forwards a client's request under a new one, and answers the
    client with the older. The coordinate counts the forwarded requests."""
    is_inner = view.frame.label == "upstream"
    if event.code == "call":
        if (event.label, view.frame.label) not in {("client", ""), ("upstream", "client")}:
            return None
        sent = view.coordinate + 1 if event.label == "upstream" else 0
        step = exchange(view, event, False)
        return step._replace(coordinate=sent) if step and sent <= 1 + retries else None
    if event.attributes == REQUEST and is_inner and event.code != "new":
        return None
    ids = [*view.slots]
    is_due = event.code == "eq" and view.coordinate > 0
    return exchange(view, event, is_due and event.slot == ids[-1 if is_inner else 0])


PROPERTY = onps.ONPS(
    rule=matched,
    controls=["idle", "opened", "waiting", "answered"],
    frames=["client", "upstream"],
    slots=1,
    policy="scoped",
    types=["id"],
    attributes=[REQUEST, REPLY],
    pins=False,
)
SYSTEM = replace(
    PROPERTY, rule=partial(proxy, retries=0), coordinates=range(3), slots=2, policy="lru"
)
BUGGY = replace(SYSTEM, rule=partial(proxy, retries=1))  # a retry evicts the client's id


def trace(size, seed=0):
    """At least this many events of exchanges that nest deeply."""
    choose, events, waiting = random.Random(seed), [], []
    while len(events) < size or waiting:
        if waiting and (len(events) >= size or choose.random() < 0.5):
            label, id_ = waiting.pop()
            events += [name(id_, "id", attributes=REPLY), return_(label)]
        else:
            label, id_ = "upstream" if waiting else "client", f"{choose.getrandbits(32):x}"
            waiting.append((label, id_))
            events += [call(label), name(id_, "id", attributes=REQUEST)]
    return events


def main():
    print("the proxy:", onps.included(SYSTEM, PROPERTY))
    bug = onps.included(BUGGY, PROPERTY)
    print("with one retry:", bug)
    good = trace(20_000)
    print(*onps.score(PROPERTY, [good, [*good, *bug.witness]]), sep="\n")


if __name__ == "__main__":
    main()
