"""Synthetic documents in which the stack and the registers both matter."""

from random import Random

from onps.formal.events import EventKind, call, name, return_, symbol


def story(seed, length=200):
    """Frames hold long runs of words, and each name is followed by a mark of its own."""
    random, events, frames = Random(seed), [], []
    cast = {f"n{random.randrange(30)}": random.choice("!?;") for _ in range(6)}
    while len(events) < length or frames:
        draw = random.random()
        if draw < 0.07 and len(frames) < 3 and len(events) < length:
            frames.append(random.choice("abc"))
            events.append(call(frames[-1]))
        elif draw < 0.16 and frames:
            events.append(return_(frames.pop()))
        elif draw < 0.4:
            who = random.choice(list(cast))
            events += [name(who, "person"), symbol(cast[who])]
        else:
            events.append(symbol(f"w{random.randrange(200)}"))
    return events


def write_stories(folder, seeds):
    marks = {EventKind.CALL: "([“", EventKind.RETURN: ")]”"}
    for seed in seeds:
        words = [
            marks[kind]["abc".index(label)] if kind in marks else label.replace("n", "so N")
            for kind, label, *_ in story(seed)
        ]
        path = folder / f"author{seed // 2}" / f"story{seed}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(words), "utf-8")
    return folder
