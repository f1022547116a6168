"""Synthetic documents in which the stack and the registers both matter."""

from random import Random

from onps.formal.events import call, name, return_, symbol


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
