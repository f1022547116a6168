"""AALpy's learner of Kearns and Vazirani, with the same exact teacher as ours."""

from typing import Any

from aalpy.automata import SevpaAlphabet
from aalpy.base import SUL, Oracle
from aalpy.learning_algs import run_KV

from onps.automata import Machine
from onps.automata.algebra import equivalent
from onps.automata.formats import from_aalpy


class _Target(SUL):
    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine, self.word = machine, []
        self.asked: set[tuple[str, ...]] = set()

    def pre(self) -> None:
        self.word = []

    def post(self) -> None:
        self.asked.add(tuple(self.word))

    def step(self, letter: str | None) -> bool:
        self.word += [letter] * (letter is not None)
        return self.machine.weight(self.word)


class _Teacher(Oracle):
    def __init__(self, target: _Target) -> None:
        super().__init__(list(target.machine.alphabet.symbols), target)
        self.machine, self.asked = target.machine, 0

    def find_cex(self, hypothesis: Any) -> Any:
        self.asked += 1
        return equivalent(from_aalpy(hypothesis), self.machine).witness


def queries(machine: Machine, *, cache: bool) -> tuple[int, int]:
    """Its membership queries and its equivalence queries. With its `cache`, which answers every
    prefix of an earlier query, the first is its own count; without, the distinct words."""
    symbols, target = machine.alphabet, _Target(machine)
    parts = [list(part) for part in (symbols.internals, symbols.calls, symbols.returns)]
    alphabet, kind = (parts[0], "dfa") if machine.is_wfa else (SevpaAlphabet(*parts), "vpa")
    teacher = _Teacher(target)
    options = {"cache_and_non_det_check": cache, "return_data": True, "print_level": 0}
    _, info = run_KV(alphabet, target, teacher, kind, **options)
    return info["queries_learning"] if cache else len(target.asked), teacher.asked
