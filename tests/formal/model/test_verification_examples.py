"""The verification examples, against checkers that keep every name in a plain data structure."""

import runpy
from itertools import islice
from pathlib import Path

import pytest

import onps
from onps.formal.events import call, name, return_

EXAMPLES = Path(__file__).parents[3] / "examples"


def is_safe(title, history):
    """Each frame has a list of names: those it defined, the locks it took, or its request."""
    frames = [[]]
    for event in history:
        if event.kind == "call":
            frames.append([])
        elif event.kind == "return":
            frames.pop()
        else:
            seen = frames[-1] if title == "replies" else [x for frame in frames for x in frame]
            if event.pin and event.label in seen:
                return False
            if event.pin or event.attributes in {("define",), ("request",)}:
                frames[-1].append(event.label)
            elif event.label not in seen:
                return False
    return True


def allowed(model, events, length):
    """Every prefix up to this length that the model's rule allows."""
    pending = [[]]
    while pending:
        yield (history := pending.pop())
        for event in events if len(history) < length else ():
            run = model.start()
            try:
                for each in [*history, event]:
                    run.step(each)
            except onps.InputError:
                continue
            pending.append([*history, event])


@pytest.mark.parametrize("title", ["scopes", "locks", "replies"])
def test_the_system_is_safe_and_the_bug_is_real(title):
    example = runpy.run_path(str(EXAMPLES / f"{title}.py"))
    system, buggy, wanted = (example[part] for part in ("SYSTEM", "BUGGY", "PROPERTY"))
    assert onps.included(system, wanted)
    bug = onps.included(buggy, wanted).witness
    assert (buggy.weight(bug), system.weight(bug), is_safe(title, bug)) == (1, 0, False)

    trace = example["trace"](500)
    good, bad = onps.score(wanted, [trace, [*trace, *bug]])
    assert is_safe(title, trace) and good.death is None
    assert len(trace) <= bad.death[0].position < len(trace) + len(bug)

    events = [kind(label) for kind in (call, return_) for label in wanted.labels]
    events += [
        name(who, wanted.types[0], pin=pin, attributes=attributes)
        for who in "ab"
        for attributes in wanted.attributes
        for pin in {False, wanted.pins}
    ]
    for model, length in ((wanted, 4), (system, 8)):
        prefixes = [*islice(allowed(model, events, length), 500)]
        assert max(map(len, prefixes)) == length
        assert all(is_safe(title, history) for history in prefixes)
