"""Learn an eviction rule on a study's training groups, and count what it forgets on others.

    python -m paper.forgetting STUDY CORPUS FOLDER

Only the training and development parts are opened.
"""

import argparse
import sys

import numpy as np

from onps.empirical.eviction import forgotten, learn_eviction
from onps.empirical.profile import profile
from onps.empirical.readers import Document
from onps.empirical.study import load_splits
from onps.empirical.study.intervals import estimate, resampled
from onps.empirical.study.tables import show
from onps.proofs.names import prove_discipline

WORDS = {
    "first person": "i me my mine myself we us our ours ourselves",
    "second person": "you your yours yourself thou thee thy",
    "he or she": "he him his himself she her hers herself",
    "it or they": "it its itself they them their theirs themselves",
    "definite": "the this that these those",
    "indefinite": "a an some any no",
}
FORMS = {word: form for form, words in WORDS.items() for word in words.split()}
OUTER_FRAMES = ("quote", "block")


def english_form(before, after):
    """The class of a mention's first word, which is the event after its name."""
    if after.kind != "symbol":
        return "nested"
    return FORMS.get(after.label.lower(), "proper" if after.label[0].isupper() else "common")


def code_form(before, after):
    """Whether an identifier follows a dot, and the operator or bracket after it."""
    dot = "." if before.label == "." else ""
    return f"{dot}x {after.kind} {'' if after.kind == 'name' else after.label}"


def mentions(events, form):
    """The frames and the mentions, each with its form as its attribute. Speakers are left out.

    A slot's attributes are read only by later evictions, so one event of look-ahead is causal.
    """
    neighbours = zip([events[0], *events], events, [*events[1:], events[-1]], strict=False)
    return [
        event._replace(attributes=(form(before, after),)) if event.kind == "name" else event
        for before, event, after in neighbours
        if event.kind != "symbol" and "speaker" not in event.attributes
    ]


def within(history, frames):
    return [event for event in history if event.kind == "name" or event.label in frames]


def counts(history, slots, rule):
    """A history's repeats, and those that each order forgets."""
    names = within(history, ())
    known = profile([Document.from_events(names)], [slots])
    return {
        "repeats": known.totals["repeats"],
        "lru": known.forgotten["lru", slots],
        "learned": forgotten(names, slots, rule),
        "optimal": known.forgotten["optimal", slots],
        "scoped": forgotten(history, slots, "scoped"),
        "scoped by quotes or blocks": forgotten(within(history, OUTER_FRAMES), slots, "scoped"),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for positional in ("study", "corpus", "folder"):
        parser.add_argument(positional)
    parser.add_argument("-B", "--slots", type=int, default=8)
    parser.add_argument("--events", type=int, default=sys.maxsize, help="of each document")
    given = parser.parse_args(arguments)
    corpus = load_splits(given.study)[given.corpus]
    form = code_form if corpus.encoder == "python" else english_form
    train, held_out = (corpus.read(given.folder, p, given.events) for p in ("train", "development"))
    rule = learn_eviction([mentions(text.events, form) for text in train], given.slots)

    rows = [counts(mentions(text.events, form), given.slots, rule) for text in held_out]
    groups = np.unique([text.group for text in held_out], return_inverse=True)[1]
    totals = {key: np.bincount(groups, [row[key] for row in rows]) for key in rows[0]}
    repeats = totals.pop("repeats")
    print(f"{repeats.sum():,.0f} repeats in {len(repeats)} development groups; % forgotten:")
    for order, lost in totals.items():
        print(f"  {order}: {show(estimate(100 * resampled(lost, repeats)), 2)}")
    closed = resampled(totals["lru"] - totals["learned"], totals["lru"] - totals["optimal"])
    print(f"% of the distance from lru to optimal closed: {show(estimate(100 * closed), 1)}")
    print(prove_discipline(rule, given.slots))


if __name__ == "__main__":
    main()
