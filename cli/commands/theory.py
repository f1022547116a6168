"""The commands on the theory's own objects: `shannon` and `orbits`."""

from json import dumps
from typing import Annotated

from onps.cli.declaring import Argument, Commands, Option
from onps.cli.options import NO, UNDECIDED, CertificatePath, Json
from onps.cli.output import beside, emit, say, warn

app = Commands()


# A statement may begin with a minus sign. It is then no option, and an "h" in it is no "-h".
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def shannon(
    statement: Annotated[
        str, Argument(metavar="STATEMENT", help='Such as "I(Y;Z|U) <= I(Y;C|U)".')
    ],
    given: Annotated[
        list[str] | None,
        Option(metavar="CONSTRAINT", help='Such as "H(Z|C) = 0" or "X -> Y -> Z". Repeats.'),
    ] = None,
    certificate: CertificatePath = None,
    json: Json = False,
) -> None:
    """Prove or refute a linear statement about entropies.

    The exit status is 0 if it is proved, 1 if it is refuted, and 3 if it stays undecided.
    """
    from onps.automata.files import write_atomically
    from onps.proofs.shannon import decide

    decision = decide(statement, given or ())
    if certificate and decision.status == "undecided":
        warn(f"{certificate} was not written: an undecided statement has no certificate")
    elif certificate:
        write_atomically(certificate, dumps(decision.certificate()) + "\n")
    with beside(None if decision.status == "undecided" else certificate):
        if json:
            emit(decision.to_json())
        else:
            say(str(decision))
    raise SystemExit({"proved": 0, "refuted": NO, "undecided": UNDECIDED}[decision.status])


@app.command()
def orbits(
    slots: Annotated[int, Option("-B", "--slots", help="The number of registers.")],
    types: Annotated[int, Option(help="The number of types of name.")] = 1,
    attributes: Annotated[int, Option(help="The number of attribute values.")] = 1,
    distinct: Annotated[bool, Option("--distinct", help="No name is in two slots.")] = False,
    json: Json = False,
) -> None:
    """Count register configurations up to renaming.

    The count is exact, and stands beside the theory's bound.
    """
    from onps.formal.orbits import count_orbits, orbit_bound

    exact = count_orbits(slots, types, attributes, distinct=distinct)
    bound, tight = (orbit_bound(slots, types, attributes, tight=tight) for tight in (False, True))
    if json:
        emit({"exact": exact, "bound": bound, "tight_bound": tight})
    else:
        say(f"orbits{' without duplicates' * distinct}: {exact:,}")
        say(f"the theory's bound, 4^B Bell(B) (TA)^B: {bound:,}")
        say(f"the tighter bound, 3^B Bell(B) (TA)^B: {tight:,}")
