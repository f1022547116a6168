"""The register rules, written out in ordinary Python, and histories to try them on."""

from hypothesis import strategies as st

from onps.formal import events


def reference_trace(history, size, policy):
    """Each event's (code, slot). Every frame keeps its own pointers, and time stamps give order."""
    held, stamps, frames, trace = [], {}, [set()], []
    saved = []
    for time, event in enumerate(history):
        code, slot = event.kind.value, -1
        if code == "call":
            frames.append(set())
            saved.append((list(held), dict(stamps)))
        elif code == "return":
            frames.pop()
            before = saved.pop()
            if policy == "scoped":
                held, stamps = before
        elif code == "name":
            name = event.type, event.label
            unpinned = [i for i in range(len(held)) if not any(i in frame for frame in frames)]
            if name in held:
                code, slot = "eq", held.index(name)
            elif len(held) < size:
                code, slot = "new", len(held)
                held.append(name)
            elif unpinned:
                code, slot = "new", min(unpinned, key=None if policy == "first" else stamps.get)
                held[slot] = name
            else:
                code = "overflow"
            if code == "new" or (code == "eq" and policy in ("lru", "scoped")):
                stamps[slot] = time
            if event.pin:
                frames[-1].add(slot)
        trace.append((code, slot))
    return trace


@st.composite
def histories(draw):
    """Histories over few names, long enough to evict. Frames may stay open."""
    random = draw(st.randoms(use_true_random=True))
    spellings = ["", *"abcdefghijkl"][: draw(st.integers(1, 13))]
    history, opened = [], []
    for _ in range(draw(st.sampled_from([3, 20, 120]))):
        roll = random.random()
        if roll < 0.12:
            opened.append(random.choice("fg"))
            history.append(events.call(opened[-1]))
        elif roll < 0.27 and opened:
            history.append(events.return_(opened.pop()))
        elif roll > 0.95:
            history.append(events.symbol("s"))
        else:
            pin = random.random() < (0.3 if opened else 0.03)
            attributes = random.choice([(), ("subject",)])
            spelling, type = random.choice(spellings), random.choice(["", "t"])
            history.append(events.name(spelling, type, pin=pin, attributes=attributes))
    return history
