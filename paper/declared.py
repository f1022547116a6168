"""Fit a declared ONPS on a study's training part, and score it on the development part.

    python -m paper.declared STUDY CORPUS FOLDER

It is scored on the study's own targets, so it stands beside the development losses in the study's
`results.json`. No test document is opened.
"""

import argparse
import math
import re
import time
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import onps
from onps.empirical.predictors import Targets, Vpa, cross_entropy
from onps.empirical.study import load_results, load_splits
from onps.formal.events import call, name, return_, symbol

SMOOTHING = 0.001
"""The share of each fitted distribution that is spread evenly, since `train` does not smooth."""


class Design:
    """An ONPS with a distribution for each top frame and class of the previous event.

    An outcome is a call or a symbol, the frame's end, a new name, or the held name that was used
    r names ago. The commonest outcomes are classes of their own, and all others make one.
    """

    def __init__(self, targets, streams, slots, classes):
        self.targets, self.slots = targets, slots
        shapes = targets.shapes
        self.outcomes = [s for s in shapes if s[0] != ">"]
        self.outcomes += ["end", "new", *(f"eq{rank}" for rank in range(slots))]
        self.frames = [s[1:] for s in shapes if s[0] == "<"]
        self.counts = np.bincount(np.concatenate([s.symbols for s in streams]), None, len(targets))
        common = Counter()
        for target, count in zip(targets.symbols, self.counts, strict=True):
            if target[0] != "<":  # the frame already shows a call
                common[self.class_of(target)] += count
        self.controls = ["start", "other", *(each for each, _ in common.most_common(classes))]
        # Until the slots are full, how many are stands in for the control, and the ranks that
        # cannot come are left out. So each state's weights sum to 1, which makes training quick.
        possible = dict.fromkeys(self.controls, self.outcomes)
        possible |= {held: self.outcomes[: held - slots] for held in range(slots)}
        self.rows = {
            (frame, key): {outcome: f"p{i}_{j}" for j, outcome in enumerate(possible[key])}
            for i, (frame, key) in enumerate(product(["", *self.frames], possible))
        }
        self.model = onps.ONPS(
            rule=self.rule,
            final=lambda view: self.row(view)["end"],
            controls=self.controls,
            frames=self.frames,
            symbols=[s[1:] for s in shapes if s[0] == "."],
            slots=slots,
            types=["name"],
            pins=False,
            parameters=[p for row in self.rows.values() for p in row.values()],
        )

    @staticmethod
    def class_of(target):
        return target if target[0] in ".>" else "name"

    def row(self, view):
        held = sum(view.registers.occupied)
        return self.rows[view.frame.label, view.control if held == self.slots else held]

    def rule(self, view, event):
        outcome, control = "new", "name"
        if event.code == "eq":
            outcome = f"eq{[*view.slots][::-1].index(event.slot)}"
        elif event.code == "call":
            outcome, control = f"<{event.label}", "start"
        elif event.code == "return":
            outcome, control = "end", f">{event.label}"
        elif event.code == "symbol":
            outcome = control = f".{event.label}"
        return onps.Step(self.row(view)[outcome], control if control in self.controls else "other")

    def history(self, stream, close=False):
        """Events with this stream's targets. With `close`, frames that the cut left open return."""
        events, frames, names = [], [], {}
        for time_, (target, slot) in enumerate(zip(stream.symbols, stream.slots, strict=True)):
            text = self.targets.symbols[target]
            if slot >= 0:
                names[slot] = names[slot] if target >= self.targets.first_repeat else str(time_)
                events.append(name(names[slot], "name"))
                continue
            events.append({"<": call, ">": return_, ".": symbol}[text[0]](text[1:]))
            frames = {"<": [*frames, text[1:]], ">": frames[:-1], ".": frames}[text[0]]
        return events + [return_(label) for label in reversed(frames) if close]

    def loss(self, fitted, streams):
        """Nats an event on the study's targets, which split "a new name" by type and by the ranks
        past our slots. That choice is paid for at its training frequencies, plus one each."""
        first = self.targets.first_repeat
        unheld = [
            *range(self.targets.first_name, first),
            *range(first + self.slots, len(self.counts)),
        ]
        shares = (self.counts[unheld] + 1) / (self.counts[unheld] + 1).sum()
        extra = np.zeros(len(self.counts))
        extra[unheld] = -np.log(shares)
        even = SMOOTHING / len(self.outcomes)
        model = self.model.at({p: (1 - SMOOTHING) * value + even for p, value in fitted.items()})
        total = 0.0
        for stream in streams:
            run = model.start()
            total -= sum(math.log(run.step(event).weight) for event in self.history(stream))
            total += extra[stream.symbols].sum()
        return total / sum(map(len, streams))


def stored_losses(study, corpus):
    """The least development loss of each of the study's kinds of model."""
    best = {}
    for settings, loss in (
        load_results(Path(study, "results.json")).corpora[corpus]["tuning"].items()
    ):
        kind = re.match(r"\w+", settings)[0].lower().replace("onps", "structured")
        best[kind] = min(loss, best.get(kind, math.inf))
    return best


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for positional in ("study", "corpus", "folder"):
        parser.add_argument(positional)
    parser.add_argument("-B", "--slots", type=int, default=2)
    parser.add_argument("--classes", type=int, default=18)
    given = parser.parse_args(arguments)
    corpus = load_splits(given.study)[given.corpus]
    texts = [corpus.read(given.folder, part) for part in ("train", "development")]
    targets = Targets.of(text.events for text in texts[0])
    train, held_out = ([targets.encode(text.events) for text in part] for part in texts)

    design, began = Design(targets, train, given.slots, given.classes), time.process_time()
    found = onps.train(
        design.model,
        [design.history(stream, close=True) for stream in train],
        distributions=[row.values() for row in design.rows.values()],
        start={row["end"]: 100 for row in design.rows.values()},  # so that frames tend to close
        tolerance=0.1,
        report=lambda number, value: print(f"round {number}: log-likelihood {value:.0f}"),
        budget=10**8,
    )
    print(f"{found}; {time.process_time() - began:.0f} s")
    print(f"{len(found.parameters):,} parameters, {len(found.machine.states):,} states")
    print(f"declared: {design.loss(found.parameters, held_out):.3f} nats a development event")
    for kind, loss in stored_losses(given.study, given.corpus).items():
        print(f"{kind}: {loss:.3f}")
    control = Vpa(targets)
    control.fit(train)
    print(f"vpa, fitted again to show that the data agree: {cross_entropy(control, held_out):.3f}")


if __name__ == "__main__":
    main()
