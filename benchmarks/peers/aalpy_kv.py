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

    def pre(self) -> None:
        self.word = []

    def post(self) -> None:
        pass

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


def queries(machine: Machine) -> tuple[int, int]:
    """Its own count of membership queries, after its cache; and its equivalence queries."""
    symbols, target = machine.alphabet, _Target(machine)
    parts = [list(part) for part in (symbols.internals, symbols.calls, symbols.returns)]
    alphabet, kind = (parts[0], "dfa") if machine.is_wfa else (SevpaAlphabet(*parts), "vpa")
    teacher = _Teacher(target)
    _, info = run_KV(alphabet, target, teacher, kind, return_data=True, print_level=0)
    return info["queries_learning"], teacher.asked
