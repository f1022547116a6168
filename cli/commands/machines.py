"""The commands that write machines: `dyck`, `convert`, `reduce` and `draw`."""

from typing import Annotated

import onps
from onps.automata.budget import DEFAULT_BUDGET
from onps.cli.answers import FieldOption, load_over
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import BudgetOption, Json, MachinePath, OutputPath
from onps.cli.output import beside, emit, report_written, say

app = Commands()


@app.command()
def dyck(
    pairs: Annotated[int, Argument(metavar="M", help="The number of bracket pairs.")],
    output: OutputPath,
    depth: Annotated[int | None, Option(help="Cut at this depth, giving a WFA.")] = None,
    budget: BudgetOption = DEFAULT_BUDGET,
    json: Json = False,
) -> None:
    """Write the Dyck machine over c1..cM and r1..rM."""
    machine = onps.dyck(pairs, depth, budget=budget)
    onps.save(machine, output)
    report_written(machine, output, json)


@app.command()
@loads_machines
def convert(
    path: MachinePath,
    output: OutputPath,
    to: Annotated[
        str | None,
        Option(help="The format to write, if not the extension's: onps, att, fst."),
    ] = None,
    weights: Annotated[
        str | None, Option(help="Read each weight in this semiring, such as rational.")
    ] = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Write a machine in another format.

    A fitted model is written out arc by arc.
    """
    machine = loading.expanded(path)
    if weights is not None:
        machine = (
            onps.operations.support(machine, budget=loading.budget)
            if weights == "boolean"
            else machine.over(weights)
        )
    onps.save(machine, output, to)
    report_written(machine, output, json)


@app.command()
@loads_machines
def reduce(
    path: MachinePath,
    output: OutputPath,
    field: FieldOption = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Write an equivalent machine with few states.

    For a WFA over a field they are the fewest possible. A Boolean WFA gives its minimal DFA.
    """
    machine = load_over(path, loading, field)
    found = onps.reduce(machine, budget=loading.budget)
    onps.save(found.machine, output)
    verdict = "which is the fewest possible"
    verdict += " for a deterministic machine" * found.among_deterministic
    if not found.is_minimal:
        verdict = f"and the fewest possible is between {found.at_least} and {found.states}"
    with beside(output):
        if json:
            bounds = {
                "states": found.states,
                "at_least": found.at_least,
                "minimal": found.is_minimal,
            }
            emit({**bounds, "among_deterministic": found.among_deterministic})
        else:
            say(f"states: from {len(machine.states)} to {found.states}, {verdict}")


@app.command()
@loads_machines
def draw(
    path: MachinePath,
    output: OutputPath,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Draw a machine as a .svg, .png, .pdf or .dot file.

    All but .dot need Graphviz.
    """
    machine = loading.expanded(path)
    onps.draw(machine, output)
    report_written(machine, output, json)
