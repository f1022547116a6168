"""`onps check`."""

from typing import Annotated

from onps.automata.errors import InputError, LimitError
from onps.cli.answers import FieldOption, load_together
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import NO, Json
from onps.cli.output import emit, say

app = Commands()


@app.command()
@loads_machines
def check(
    path: Annotated[str, Argument(metavar="CERTIFICATE", help="A certificate file.")],
    about: Annotated[
        list[str] | None,
        Option(metavar="MACHINE", help="Also require that it is about this machine."),
    ] = None,
    states: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Also require this statement, as `check` prints it."),
    ] = None,
    field: FieldOption = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Verify a certificate, and print what it establishes."""
    from onps.automata import checker
    from onps.automata.files import read_text

    try:
        certificate = checker.parse(read_text(path))
        statement = checker.check(certificate, states or ())
        machines = load_together(about, loading, field)[0] if about else []
        for name, machine in zip(about or (), machines, strict=True):
            from onps.automata.algebra import is_about

            checker.require(is_about(certificate, machine), f"it is not about {name}")
    except checker.Unreadable as error:
        raise InputError(f"{path}: {error}") from None
    except checker.TooLarge as error:
        raise LimitError(f"{path}: {error}") from None
    except checker.Rejected as error:
        if json:
            emit({"valid": False, "statement": None, "reason": str(error)})
        else:
            say(f"invalid: {error}")
        raise SystemExit(NO) from None
    if json:
        emit({"valid": True, "statement": statement})
    else:
        say("\n".join(f"valid: {line}" for line in statement.splitlines()))
