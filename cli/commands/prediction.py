"""The commands that take a machine as a distribution: `mass`, `next` and `sample`."""

import math
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import onps
from onps.automata.errors import InputError
from onps.automata.words import EMPTY_WORD, show
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import Json, MachinePath
from onps.cli.output import emit, say, table, warn

app = Commands()

_READABLE = 60  # a longer fraction is printed only with --json
_END = "(the end)"


@app.command()
@loads_machines
def mass(
    machine: MachinePath,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Add up the weights of all words, or say that the sum diverges."""
    import msgspec

    from onps.automata.weights import RATIONAL

    loaded = loading.load(machine)
    total = onps.mass(loaded, budget=loading.budget)
    exact = None if total.exact is None else RATIONAL.format(total.exact)
    label = {"approximate": True} if total.approximate else {}
    if total.negative_word is not None:
        word, weight = show(total.negative_word), loaded.weight(total.negative_word)
        warn(f"onps: the mass counts negative words too, such as {word!r} at {weight:.3g}")
    if total.formula is not None:
        text = str(total.formula)
        emit({"mass": text, "log_mass": None, "exact": text}) if json else say(text)
    elif not json:
        text = "diverges" if total.diverges else _describe(f"{total.value:.15g}", exact)
        say(text + " (approximate: the weights are signed floats)" * total.approximate)
    elif total.diverges:
        emit({"mass": "diverges", "log_mass": None, "exact": None} | label)
    else:
        log = total.log if math.isfinite(total.log) else None
        # Written as a decimal, since the mass may lie outside the range of floats.
        record = {"mass": total.value, "log_mass": log, "exact": exact} | label
        encoded = msgspec.json.Encoder(decimal_format="number").encode(record)
        say(msgspec.json.format(encoded.decode(), indent=0))


def _describe(rounded: str, exact: str | None) -> str:
    if exact is None or len(exact) > _READABLE:
        return f"about {rounded}"
    return f"{exact} (about {rounded})" if "/" in exact else exact


# A symbol may begin with `-`, so this command has no short options, not even -h.
@app.command(
    "next", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@loads_machines
def next_symbol(
    machine: MachinePath,
    symbols: Annotated[
        list[str] | None,
        Argument(
            metavar="[SYMBOL]...",
            help="The prefix. Quote < and > for the shell, and put -- before a symbol that is "
            "spelled like an option.",
        ),
    ] = None,
    mask: Annotated[
        bool,
        Option("--mask", help="Only list what can still be completed. Needs no finite mass."),
    ] = False,
    top: Annotated[int, Option(min=1, help="The rows of the table. JSON has every symbol.")] = 20,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Predict the next symbol after a prefix.

    It gives the probability of each symbol, and that of stopping.
    """
    loaded = loading.load(machine)
    alphabet = loaded.alphabet
    # An argument may hold several symbols, unless it is one.
    prefix = [
        s for each in symbols or () for s in ([each] if each in alphabet.index else each.split())
    ]
    if prefix == [EMPTY_WORD] and alphabet.kind(EMPTY_WORD) is None:
        prefix = []
    if alphabet.reading.chars:
        prefix = [s for each in prefix for s in ([each] if each in alphabet.index else each)]
    for position, symbol in enumerate(prefix, 1):
        if symbol.startswith("-") and alphabet.kind(symbol) is None:
            raise InputError(f"{symbol!r} is neither an option nor a symbol; try --help")
        if alphabet.kind(alphabet.known(symbol)) is None:
            raise InputError(
                f"symbol {position:,} of the prefix, {symbol!r}, is not in the alphabet"
            )
    if mask:
        reader = onps.Mask(loaded, budget=loading.budget).feed(prefix)
        allowed = reader.allowed()
        if not reader.is_alive:
            warn(f"onps: {reader.cause}")
        if json:
            emit(allowed._asdict())
        else:
            say("\n".join([*allowed.next, *[_END] * allowed.end]) or "(nothing)")
        return
    predictor = onps.Predictor(loaded, budget=loading.budget).feed(prefix)
    plain, logs = predictor.next(), predictor.next(logarithms=True)
    if json:
        log_end = logs.end if logs.end > -math.inf else None
        extra = {"log_next": logs.next, "log_end": log_end, "log_prefix": predictor.log_probability}
        label = {"approximate": True, "clipped": predictor.clipped} if predictor.approximate else {}
        emit(plain._asdict() | extra | label)
        return
    if predictor.approximate:
        warn(f"onps: approximate; a negative share of {predictor.clipped:.3g} was cut to zero")
    rows = [(symbol, plain.next[symbol], log) for symbol, log in logs.next.items()]
    rows += [(_END, plain.end, logs.end)] * (logs.end > -math.inf)
    rows.sort(key=lambda row: -row[2])
    cells = ((name, f"{p:.6g}", f"{abs(log) / math.log(2):.3f}") for name, p, log in rows[:top])
    table(["next", "probability", "bits"], cells)
    if others := rows[top:]:
        say(f"and {len(others):,} more, with {math.fsum(row[1] for row in others):.6g} in all")


@app.command()
@loads_machines
def sample(
    machine: MachinePath,
    count: Annotated[int, Option("--count", "-n", min=0, help="How many words.")] = 1,
    seed: Annotated[int | None, Option(help="The same seed gives the same words.")] = None,
    length: Annotated[
        int | None,
        Option(min=0, help="Draw among words of this length. Needs no finite mass."),
    ] = None,
    max_length: Annotated[
        int | None, Option(min=0, help="Stop with status 3 at a longer word than this.")
    ] = None,
    documents: Annotated[
        bool, Option("--documents", help="Write each word as a JSON or XML document.")
    ] = False,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Draw words in proportion to their weights, one a line."""
    from onps.automata.prediction.grammar import MAX_LENGTH

    drawn: Iterator[Any] = (onps.sample_documents if documents else onps.sample)(
        loading.load(machine),
        count,
        seed=seed,
        length=length,
        max_length=MAX_LENGTH if max_length is None else max_length,
        budget=loading.budget,
    )
    for word in drawn:
        line = word if documents else show(word)
        if json:
            emit({"document" if documents else "word": word})
        elif word and not documents and (line == EMPTY_WORD or tuple(line.split()) != word):
            symbol = next((s for s in word if s.split() != [s]), EMPTY_WORD)
            raise InputError(f"the words format cannot hold the symbol {symbol!r}; use --json")
        elif sys.stdout.isatty():
            say(line)
        else:  # a file must read back, so it is UTF-8 and its control characters stay as they are
            sys.stdout.buffer.write(f"{line}\n".encode())
