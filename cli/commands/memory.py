"""`onps memory`."""

from typing import Annotated

from onps.cli.declaring import Argument, Commands, Option
from onps.cli.options import Json
from onps.cli.output import emit, say, table, warn

app = Commands()


@app.command()
def memory(
    tasks: Annotated[
        list[str] | None, Argument(metavar="[TASK...]", help="By default, the nine.")
    ] = None,
    further: Annotated[
        bool, Option("--further", help="Run the harder held-out tables in their place.")
    ] = False,
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this. May be repeated.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds to run.")] = 5,
    dimension: Annotated[int, Option("--dimension", "-R", min=1, help="Of a code.")] = 2048,
    json: Json = False,
) -> None:
    """Compare holographic memories with their rivals on small tasks.

    The rivals include a VPA, the study's structured model and a Transformer.
    """
    from onps.empirical.memory import compare
    from onps.empirical.memory.tasks import FURTHER_TASKS
    from onps.empirical.predictors import title_of

    chosen = [*(tasks or ()), *(FURTHER_TASKS if further else ())]
    found = compare(chosen, model or (), seeds=seeds, dimension=dimension, report=warn)
    means, findings = found.means, dict(found.findings())
    margins = {task: {name: found.margin(task, name) for name in means[task]} for task in means}
    models = list(dict.fromkeys(n for row in sorted(means.values(), key=len)[::-1] for n in row))
    if not model and "transformer" not in models:
        warn("the Transformer is left out; for it, pip install '.[torch]' in your clone of onps")
    if json:
        verdicts = {title: finding._asdict() for title, finding in findings.items()}
        emit({"tasks": means, "margins": margins, "runs": found.accuracies, "findings": verdicts})
        return

    def cell(task: str, name: str) -> str:
        if name not in means[task]:
            return "-"
        margin = margins[task][name]
        return f"{100 * means[task][name]:.0f}" + (
            "" if margin is None else f" ±{100 * margin:.0f}"
        )

    say(f"Accuracy in %, with 95% intervals over the seeds ({seeds}); R = {dimension}")
    table(
        ["model", *means],
        [[title_of(name), *(cell(task, name) for task in means)] for name in models],
    )
    for title, (holds, evidence) in findings.items():
        say(f"{title}: {'holds' if holds else 'does not hold'}; {evidence}")
