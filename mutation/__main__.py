"""Fails unless `onps verify` kills 95% of the mutants, and each survivor is explained."""

import argparse
import ast
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mutation.operators import CodeMutant, mutants_of
from mutation.trials import SurveyedTask, source_of, survey, trial, warm_up

LEAST_SCORE = 0.95


def read(name: str) -> dict:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def all_mutants() -> Iterator[CodeMutant]:
    scope = read("scope.toml")
    spared = {name for names in scope["spared"].values() for name in names}
    for module, _, only in (entry.partition(":") for entry in scope["modules"]):
        here = {
            name.rpartition(":")[2] for name in spared if name.rpartition(":")[0] in (module, "")
        }
        mutants = mutants_of(f"onps.{module}", source_of(f"onps.{module}"), here)
        yield from (mutant for mutant in mutants if only in ("", mutant.function))


def explanations() -> dict[str, str]:
    return {
        name: group["why"]
        for group in read("survivors.toml").get("group", [])
        for name in group["mutants"]
    }


def tasks_for(
    mutant: CodeMutant, tasks: Sequence[SurveyedTask], kills: Counter[SurveyedTask]
) -> list[SurveyedTask]:
    """Those that reach it: first the ones that have killed its neighbours, then the cheapest."""

    def reaches(task: SurveyedTask) -> bool:
        return any(m == mutant.module and mutant.function in (f, "") for m, f in task.reaches)

    return sorted(filter(reaches, tasks), key=lambda task: task.seconds / (1 + 20 * kills[task]))


def faults(outcomes: dict[str, str], explained: dict[str, str], *, is_whole: bool) -> list[str]:
    """Why the run fails. The score counts every survivor, explained or not."""
    survivors = [name for name, outcome in outcomes.items() if outcome == "survived"]
    found = [
        f"survived, and is not explained: {name}" for name in survivors if name not in explained
    ]
    found += [
        f"is explained, and did not survive: {name}"
        for name in explained
        if name not in survivors and (is_whole or name in outcomes)
    ]
    if is_whole and len(survivors) > (1 - LEAST_SCORE) * len(outcomes):
        found.append(f"the score is below {LEAST_SCORE:.0%}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser("python -m mutation", description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="try only the mutants with one of these in their name"
    )
    words = parser.parse_args().words
    mutants = [m for m in all_mutants() if not words or any(word in m.name for word in words)]
    if not mutants:
        parser.error("no mutant has such a name")
    warm_up()
    tasks, outcomes = survey(), {}
    for module in dict.fromkeys(mutant.module for mutant in mutants):
        control = CodeMutant(module, "", "no change", (), ast.Pass())
        if trial(control, tasks_for(control, tasks, Counter())[:1])[0] != "survived":
            sys.exit(f"a trial of {module} fails with no change, so its kills would mean nothing")
    kills: dict[str, Counter[SurveyedTask]] = defaultdict(Counter)
    for number, mutant in enumerate(mutants, 1):
        outcome, task = trial(mutant, tasks_for(mutant, tasks, kills[mutant.module]))
        outcomes[mutant.name] = outcome
        if task and outcome == "killed":
            kills[mutant.module][task] += 1
        by = f" [{task.claim}: {task.name}]" if task and outcome != "survived" else ""
        print(f"{number}/{len(mutants)} {outcome} {mutant.name}{by}", file=sys.stderr, flush=True)
    counts = Counter(outcomes.values())
    dead = len(outcomes) - counts["survived"]
    print(
        f"`onps verify` kills {dead} of {len(outcomes)} mutants: {dead / len(outcomes):.1%}. "
        f"{counts['hung']} of those hang or crash it, and {counts['survived']} survive."
    )
    if found := faults(outcomes, explanations(), is_whole=not words):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
