"""The commands that describe all of a machine's words: `best`, `expect`, `series`, `distance`."""

import math
from typing import TYPE_CHECKING, Annotated

import onps
from onps.automata.errors import InputError, LimitError
from onps.automata.words import show
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import NO, Json, MachinePath
from onps.cli.output import emit, say, table, warn

if TYPE_CHECKING:
    from onps.automata.weights import Semiring, Weight

app = Commands()


@app.command()
@loads_machines
def best(
    machine: MachinePath,
    count: Annotated[int, Option("--count", "-n", min=0, help="How many runs.")] = 1,
    max_length: Annotated[
        int | None, Option(min=0, help="Stop with status 3 at a longer word than this.")
    ] = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """List the heaviest runs, with their words and weights."""
    from onps.automata.prediction.grammar import MAX_LENGTH

    loaded = loading.load(machine)
    ring, is_empty = loaded.semiring, count > 0
    longest = MAX_LENGTH if max_length is None else max_length
    for run in onps.best_runs(loaded, count, max_length=longest, budget=loading.budget):
        is_empty = False
        weight = _written(ring, run.weight)
        if json:
            extra = {"log_weight": run.log_weight, "states": run.states}
            emit({"word": run.word, "weight": weight, **extra})
        else:
            say(f"{weight}\t{show(run.word)}")
    if is_empty:
        warn("onps: the machine has no accepting run")
        raise SystemExit(NO)


def _written(ring: "Semiring", weight: "Weight") -> str:
    """A run's weight as the machine's are written. A product of floats may be past their range."""
    from onps.automata.weights import RATIONAL

    try:
        return ring.format(ring(weight))
    except LimitError:
        return RATIONAL.format(weight)


@app.command()
@loads_machines
def expect(
    machine: MachinePath,
    top: Annotated[int, Option(min=0, help="The rows of the table. JSON has every symbol.")] = 20,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Give the expected length, symbol counts and entropy."""
    found = onps.expect(loading.load(machine), budget=loading.budget)
    if json:
        counts = {symbol: _finite(count) for symbol, count in found.counts.items()}
        length, entropy = _finite(found.length), _finite(found.entropy)
        label = {"approximate": True} if found.approximate else {}
        emit({"length": length, "counts": counts, "entropy": entropy, **label})
        return
    say(f"length: {found.length:.12g}{' (approximate)' * found.approximate}")
    if found.entropy is None:
        say("entropy: not computed, as the weights are signed and no deterministic form was found")
    else:
        say(f"entropy of runs: {found.entropy:.12g} nats")
    rows = sorted(found.counts.items(), key=lambda row: -row[1])
    table(["symbol", "expected"], ((symbol, f"{count:.6g}") for symbol, count in rows[:top]))
    if rows[top:]:
        say(f"and {len(rows) - top:,} more")


def _finite(value: float | None) -> float | str | None:
    return "diverges" if value == math.inf else value


@app.command()
@loads_machines
def series(
    machine: MachinePath,
    variable: Annotated[str, Option(help="The name of the variable for length.")] = "z",
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Give the equation of the generating function by length."""
    loaded = loading.load(machine)
    found = onps.series(loaded, variable=variable, budget=loading.budget)
    formula = None if found.formula is None else str(found.formula)
    if json:
        emit({"equation": str(found.equation), "degree": found.degree, "formula": formula})
    else:
        say(f"{found.equation} = 0" + (f"\nf = {formula}" if formula else ""))


@app.command()
@loads_machines
def distance(
    left: Annotated[str, Argument(metavar="A", help="A machine or model file.")],
    right: Annotated[str, Argument(metavar="B", help="Another.")],
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Give the L2 distance, and the KL divergence of A from B."""
    if left == right == "-":
        raise InputError("standard input can hold only one of the machines")
    first, second = (loading.load(path) for path in (left, right))
    found = onps.distance(first, second, budget=loading.budget)
    if json:
        l2, kl = (None if value == math.inf else value for value in (found.l2, found.kl))
        reasons = {"l2_reason": found.l2_reason, "kl_reason": found.kl_reason}
        emit({"l2": l2, "kl": kl, **reasons, "approximate": found.approximate})
        return
    say(f"L2: {found.l2_reason or format(found.l2, '.12g')}{' (approximate)' * found.approximate}")
    say(f"KL: {found.kl_reason or format(found.kl, '.12g') + ' nats'}")
