"""Every variant and its rivals on the tasks, and whether the source's three findings hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from random import Random
from typing import NamedTuple

import numpy as np

from onps.automata.errors import InputError, LimitError
from onps.empirical.memory.learning import Array
from onps.empirical.memory.memory import VARIANTS, Memory
from onps.empirical.memory.tasks import FURTHER_TASKS, TASKS, MemoryTask
from onps.empirical.predictors import (
    Predictor,
    Stream,
    Structured,
    Targets,
    Transformer,
    Vpa,
    title_of,
)
from onps.formal.events import Event, EventKind, symbol
from onps.formal.holographic import additive_counts

MAX_SEEDS = 1000
TRAINING_EVENTS = 120_000
"""About the most events that the structured model and the Transformer are each trained on."""

RIVALS = ("cells + registers", "vpa", "onps", "transformer", "elimination", "chance")
_WITH_REGISTERS = RIVALS[:3]
"""These read a name as its register's code. The others read its spelling."""


class Conclusion(NamedTuple):
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Comparison:
    accuracies: dict[str, dict[str, list[float]]]
    """By task, model and seed. A model that cannot be set a task is left out of it."""
    likeness: dict[str, float]
    """By variant: the mean cosine between two tokens' codes, after the recall task."""

    @property
    def means(self) -> dict[str, dict[str, float]]:
        tasks = self.accuracies.items()
        return {task: {m: float(np.mean(a)) for m, a in row.items()} for task, row in tasks}

    def margin(self, task: str, model: str) -> float | None:
        """Half the width of Student's 95% interval over the seeds, if there are several."""
        if len(values := self.accuracies[task][model]) < 2:
            return None
        from scipy import stats

        return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))

    def findings(self) -> Iterator[tuple[str, Conclusion]]:
        """Those of the source's findings whose tasks and variants were run."""
        means = {(t, model): mean for t, row in self.means.items() for model, mean in row.items()}
        keys = [(task, "cells + summed") for task in ("recall", "held-out")]
        if all(key in means for key in keys):
            seen, unseen = (means[key] for key in keys)
            text = f"cells + summed gets {seen:.0%} on recall and {unseen:.0%} held out"
            yield "recall without generalisation", Conclusion(seen >= 0.9 and unseen <= 0.2, text)
        keys = [(t, m) for t in ("commuted", "held-out") for m in ("symmetric cells", "cells")]
        if all(key in means for key in keys):
            easy, strict = (100 * (means[keys[i]] - means[keys[i + 1]]) for i in (0, 2))
            text = f"it gains {easy:z.0f} points on commuted pairs and {strict:z.0f} held out"
            yield (
                "symmetry helps only on the easy split",
                Conclusion(easy >= 50 and strict <= 5, text),
            )
        if "hebbian" in self.likeness:
            text = ", ".join(f"{value:z.2f} ({name})" for name, value in self.likeness.items())
            collapsed = self.likeness["hebbian"] >= 0.99
            yield "Hebbian collapse", Conclusion(collapsed, f"two codes have mean cosine {text}")


def compare(
    tasks: Sequence[str] = (),
    models: Sequence[str] = (),
    *,
    seeds: int = 5,
    dimension: int = 2048,
    report: Callable[[str], None] = lambda line: None,
) -> Comparison:
    """Accuracies on these tasks, by default the nine, of these models, by default all installed.

    A model chooses among the symbols that end some document of the task, and a tie shares the mark.

    >>> compare(["held-out"], ["summed", "spectral"], seeds=1).means
    {'held-out': {'summed': 0.0, 'spectral': 1.0}}
    """
    makers, known = TASKS | FURTHER_TASKS, [*VARIANTS, *RIVALS]
    keys = {title_of(key): key for key in known}
    models = [keys.get(model, model) for model in models]
    for kind, given, names in (("task", tasks, [*makers]), ("model", models, known)):
        if unknown := [each for each in given if each not in names]:
            raise InputError(f"no {kind} {unknown[0]!r}; the {kind}s are {', '.join(names)}")
    if not 1 <= seeds <= MAX_SEEDS:
        raise (InputError if seeds < 1 else LimitError)(f"the seeds are 1 to {MAX_SEEDS} in number")
    models = models or [model for model in known if model != "transformer" or find_spec("torch")]
    accuracies, likeness = {}, {}
    for title in dict.fromkeys(tasks or TASKS):
        report(f"running {title}")
        drawn = [makers[title](Random(seed)) for seed in range(seeds)]
        accuracies[title] = {
            model: [_accuracy(task, model, dimension, seed) for seed, task in enumerate(drawn)]
            for model in dict.fromkeys(models)
            if (model != "hand-designed" or drawn[0].design)
            and (model != "spectral" or drawn[0].window == 2)
        }
    for model in ("cells + summed", "hebbian", "whitened", "contrastive"):
        if model in accuracies.get("recall", ()):
            train = [[event.label for event in row] for row in TASKS["recall"](Random(0)).train]
            memory = Memory(sorted(set().union(*train)), model, dimension=dimension)
            memory.observe(*train)
            likeness[model] = memory.likeness
    return Comparison(accuracies, likeness)


def _accuracy(task: MemoryTask, model: str, dimension: int, seed: int) -> float:
    documents = task.train + task.questions
    if model not in _WITH_REGISTERS:
        documents = [[_spelled(event) for event in document] for document in documents]
    targets = Targets.of(documents, slots=4, lexicon=1)  # the alphabet is known to every model
    streams = [targets.encode(document) for document in documents]
    train, questions = streams[: len(task.train)], streams[len(task.train) :]
    choices = np.unique([stream.symbols[-1] for stream in streams])
    if model == "chance":
        return 1 / len(choices)
    if model in VARIANTS or model == "cells + registers":
        score = _memory(task, model, targets, streams, dimension, seed)
    elif model == "elimination":
        score = _elimination(train, task.window, len(targets))
    else:
        predictor = _rival(model, targets, seed, sum(map(len, train)))
        predictor.fit(train)
        score = predictor.predict
    rows = np.array([score(question[:-1])[-1, choices] for question in questions])
    best = rows == rows.max(1, keepdims=True)
    right = choices == np.array([question.symbols[-1:] for question in questions])
    return float(np.mean((best & right).sum(1) / best.sum(1)))


def _spelled(event: Event) -> Event:
    return symbol(event.label) if event.kind is EventKind.NAME else event


def _memory(
    task: MemoryTask, model: str, targets: Targets, streams: list[Stream], dimension: int, seed: int
) -> Callable[[Stream], Array]:
    """The memory has the symbols that occur, in the order of their random labels."""
    names, design = np.array(targets.symbols), task.design if model == "hand-designed" else None
    if design:
        design = design._replace(values={f".{label}": v for label, v in design.values.items()})
    tokens = np.unique(names[np.concatenate([stream.symbols for stream in streams])])
    variant = model if model in VARIANTS else "cells"
    memory = Memory(
        tokens, variant, window=task.window, dimension=dimension, seed=seed, design=design
    )
    memory.observe(*(names[stream.symbols] for stream in streams[: len(task.train)]))
    columns = np.searchsorted(tokens, names) % len(tokens)  # right wherever a symbol occurs
    return lambda stream: memory.scores(names[stream.symbols])[:, columns]


def _elimination(train: list[Stream], window: int, tokens: int) -> Callable[[Stream], Array]:
    """The answer least seen with these tokens, which fills a Latin square without its law."""
    counts = additive_counts(np.array([stream.symbols[-window - 1 :] for stream in train]), tokens)
    return lambda stream: -counts[range(window), stream.symbols[-window:]].sum(0, keepdims=True)


def _rival(model: str, targets: Targets, seed: int, events: int) -> Predictor:
    epochs = min(TRAINING_EVENTS // events, 120)
    if model == "vpa":
        return Vpa(targets)
    if model == "onps":
        return Structured(targets, 20_000, rate=0.02, epochs=epochs, least_count=1, seed=seed)
    return Transformer(targets, 12_000, rate=0.02, dropout=0.0, epochs=epochs, seed=seed, window=32)
