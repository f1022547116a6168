"""Runs the tasks of `onps verify` against one mutant, in a process of its own.

That process is forked from one which has loaded the libraries and none of the code to be mutated.
"""

import cProfile
import importlib
import multiprocessing
import os
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from mutation.operators import CodeMutant

ROOT = Path(__file__).parents[1]

_LIBRARIES = "z3", "sympy", "numba", "flint", "scipy.optimize", "onps.automata.algebra"
_MOST_BYTES, _MOST_SILENT_SECONDS = 6 << 30, 600
_CVC5_SECONDS = 0.2
"""What starting cvc5 adds to a task with lemmas."""


class SurveyedTask(NamedTuple):
    """A check, a mutant of a claim, or a claim's certificates."""

    seconds: float
    claim: str
    task: tuple[str, int]
    name: str
    has_solver: bool
    reaches: frozenset[tuple[str, str]]
    """The module and the name of each function that it calls."""


def source_of(module: str) -> str:
    return ROOT.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text("utf-8")


def warm_up() -> None:
    for library in _LIBRARIES:
        with suppress(ImportError):
            importlib.import_module(library)


def survey() -> list[SurveyedTask]:
    """Every task, run once on the code as it is, to see what it costs and what it reaches."""
    tasks = list(_forked(_survey))
    if tasks.pop() != "done":
        raise SystemExit("`onps verify` must pass before the code is mutated")
    return tasks


def _survey() -> Iterator[Any]:
    from onps.proofs.registry import all_claims
    from onps.proofs.runner import run_task, tasks_of

    _interpret_the_kernel()
    for claim in all_claims().values():
        for task in tasks_of(claim):
            profile, start = cProfile.Profile(), time.process_time()
            finding = profile.runcall(run_task, claim, task, all_claims())
            seconds = time.process_time() - start
            if finding.outcome == "failed":
                yield f"{claim.id}: {finding.name}: {finding.detail}"
                return
            files = {
                getattr(m, "__file__", ""): name
                for name, m in list(sys.modules.items())
                if name.startswith("onps.")
            }
            codes = [e.code for e in profile.getstats() if not isinstance(e.code, str)]
            reaches = frozenset(
                (files[code.co_filename], code.co_qualname.partition(".<locals>")[0])
                for code in codes
                if code.co_filename in files
            )
            has_solver = ("onps.proofs.solver", "find_model") in reaches
            yield SurveyedTask(
                seconds + _CVC5_SECONDS * has_solver,
                claim.id,
                task,
                finding.name,
                has_solver,
                reaches,
            )
    yield "done"


def trial(mutant: CodeMutant, tasks: Sequence[SurveyedTask]) -> tuple[str, SurveyedTask | None]:
    """ "killed", "hung" or "survived", and the task that failed or hung. It stops at the first.

    A solver that takes too long might yet have found a proof, so that kills nothing.
    """
    while True:
        reports = list(_forked(lambda tasks=tasks: _trial(mutant, tasks)))
        started = sum(report == "starting" for report in reports)
        task = tasks[started - 1] if started else None
        if reports[-1:] in (["killed"], ["survived"]):
            return reports[-1], task
        if task is None or not task.has_solver:
            return "hung", task
        tasks = tasks[started:]


def _trial(mutant: CodeMutant, tasks: Sequence[SurveyedTask]) -> Iterator[str]:
    signal.setitimer(signal.ITIMER_PROF, 10)
    try:
        _load(mutant)
        if any(module == "onps.formal.registers.kernel" for t in tasks for module, _ in t.reaches):
            _interpret_the_kernel()
        from onps.proofs.registry import all_claims
        from onps.proofs.runner import run_task

        claims = all_claims()
    except Exception:  # `onps verify` cannot start
        yield "killed"
        return
    for task in tasks:
        yield "starting"
        signal.setitimer(signal.ITIMER_PROF, 2 + 4 * task.seconds)  # its signal ends the process
        if run_task(claims[task.claim], task.task, claims).outcome == "failed":
            yield "killed"
            return
    yield "survived"


def _load(mutant: CodeMutant) -> None:
    """Have the mutant imported in place of its module. Nothing is written to disk."""
    if mutant.module in sys.modules:
        raise SystemExit(f"{mutant.module} was imported before it was mutated")
    tree = mutant.apply(source_of(mutant.module))

    class Finder:
        def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
            if name != mutant.module:
                return None
            spec = PathFinder.find_spec(name, path)
            spec.loader.get_code = lambda _: compile(tree, spec.origin, "exec")
            return spec

    sys.meta_path.insert(0, Finder())
    importlib.import_module(mutant.module)


def _interpret_the_kernel() -> None:
    """Numba would take seconds for each mutant, and its cache knows only the file on disk."""
    import numpy as np

    from onps.formal.registers import kernel

    kernel.Kernel = lambda function: function
    kernel.CELL, kernel.LINK = (np.dtype((np.record, each)) for each in (kernel.CELL, kernel.LINK))


def _forked(work: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """What the work yields in a child, until that ends in any way."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def child() -> None:
        os.setpgid(0, 0)  # so that its cvc5 can be ended with it
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
        warnings.simplefilter("ignore")
        for report in work():
            theirs.send(report)

    process = context.Process(target=child)
    process.start()
    theirs.close()
    try:
        with suppress(EOFError):
            while ours.poll(_MOST_SILENT_SECONDS):
                yield ours.recv()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
        ours.close()
