"""`onps orbits`."""

from typing import Annotated

import typer

from onps.cli.options import Json
from onps.cli.output import emit, say

app = typer.Typer()


@app.command()
def orbits(
    slots: Annotated[int, typer.Option("-B", "--slots", help="The number of registers.")],
    types: Annotated[int, typer.Option(help="The number of types of name.")] = 1,
    attributes: Annotated[int, typer.Option(help="The number of attribute values.")] = 1,
    distinct: Annotated[bool, typer.Option("--distinct", help="No name is in two slots.")] = False,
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
