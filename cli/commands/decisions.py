"""The commands that answer yes or no: `equiv`, `subset` and `empty`."""

from typing import Annotated

import onps
from onps.automata.programs import MAX_WORD_LENGTH, Program
from onps.automata.words import show
from onps.cli.answers import FieldOption, compare, write_certificate
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import NO, CertificatePath, Json, MachinePath
from onps.cli.output import beside, emit, say
from onps.cli.witnesses import DocumentPath, write_document

app = Commands()

AnyWord = Annotated[
    bool,
    Option("--any-word", help="Take any word that tells languages apart, which is quicker."),
]


@app.command()
@loads_machines
def equiv(
    first: Annotated[str, Argument(metavar="A", help="A machine or model file.")],
    second: Annotated[str, Argument(metavar="B", help="Another.")],
    field: FieldOption = None,
    any_word: AnyWord = False,
    certificate: CertificatePath = None,
    document: DocumentPath = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Decide whether two machines give every word the same weight."""
    paths = [first, second]
    answer, (left, right) = compare(paths, loading, field, not any_word)
    write_certificate(certificate, answer)
    write_document(document, answer.program, {first: left, second: right}, loading.machine_format)
    program, witness = answer.program, answer.witness
    rules = program.to_json() if program is not None and witness is None else None
    with beside(certificate), beside(document):
        if json:
            emit({"equivalent": answer.equivalent, "witness": witness, "program": rules})
        elif witness is not None:
            say(f"not equivalent; they differ on: {show(witness)}")
        elif program is not None:
            long = f"a word too long to print: {program!r} (see --json)"
            say(f"not equivalent; they differ on {long}")
        else:
            say("equivalent")
    if not answer:
        raise SystemExit(NO)


@app.command()
@loads_machines
def subset(
    first: Annotated[str, Argument(metavar="A", help="The machine that may be included.")],
    second: Annotated[str, Argument(metavar="B", help="The machine that may include it.")],
    any_word: AnyWord = False,
    certificate: CertificatePath = None,
    document: DocumentPath = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Decide whether B accepts every word that A does.

    If not, print a shortest exception. A weighted machine accepts its words of non-zero weight.
    """
    left, right = (loading.expanded(path) for path in (first, second))
    answer = onps.included(left, right, shortest=not any_word, budget=loading.budget)
    write_certificate(certificate, answer)
    write_document(document, answer.program, {first: left, second: right}, loading.machine_format)
    no = f"not a subset; a {'' if any_word else 'shortest '}word of A and not of B:"
    with beside(certificate), beside(document):
        _answer("subset", answer.program, "subset", no, json)


@app.command()
@loads_machines
def empty(
    path: MachinePath,
    certificate: CertificatePath = None,
    document: DocumentPath = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Decide whether every word weighs zero.

    If not, print a word that does not. It is a shortest one, unless the weights of runs cancel.
    """
    machine = loading.expanded(path)
    witness = onps.operations.nonzero_word(machine, budget=loading.budget)
    if certificate is not None:
        from onps.automata.constructions.languages import nothing_like

        decide = onps.equivalent if machine.semiring.is_field else onps.included
        write_certificate(
            certificate, decide(machine, nothing_like(machine), budget=loading.budget)
        )
    write_document(document, witness, {path: machine}, loading.machine_format)
    with beside(certificate), beside(document):
        _answer("empty", witness, "empty", "not empty; it has the word:", json)


def _answer(key: str, witness: Program | None, yes: str, no: str, json: bool) -> None:
    """Say `yes`, or say `no` with the witness and exit. A long witness is left as its program."""
    if witness is None:
        emit({key: True, "witness": None}) if json else say(yes)
        return
    word = witness.word() if witness.length <= MAX_WORD_LENGTH else None
    if json:
        # Readers of JSON refuse, or round, an integer of thousands of digits.
        length = witness.length if witness.length.bit_length() <= 1000 else None
        emit({key: False, "witness": word, "length": length, "program": witness.to_json()})
    else:
        say(no)
        say(f"{witness!r}, too long to print; --json has the rules" if word is None else show(word))
    raise SystemExit(NO)
