"""Lemmas for SMT solvers: stated once, proved by Z3 and confirmed by cvc5.

A lemma is a function from a fresh Z3 context to a `Sequent`. Both solvers read the same SMT-LIB
text, which is also what is exported, so no verdict depends on what ran before it. An `unknown`
or a time-out is an error and never a pass.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cvc5
import z3

from onps.automata.errors import UndecidedError
from onps.proofs.claim import CheckFailedError, Claim, Mutant, require

Term = Any
"""A Z3 expression. Z3 ships no types."""

MAX_SOLVER_STEPS = 200_000_000
"""Z3's `rlimit` for one query: a count of work that is the same on every machine."""
MAX_SOLVER_SECONDS = 120
"""The wall clock for one query to either solver."""


class FalseLemmaError(CheckFailedError):
    """Z3 found values that meet a lemma's hypotheses and break its conclusion."""


@dataclass(frozen=True)
class Sequent:
    """The hypotheses imply the conclusion, for all values of the free symbols."""

    hypotheses: Sequence[Term]
    conclusion: Term
    witness: Sequence[Term] = ()
    """Narrows the search for a model of the hypotheses, as B = 2 does. The proof never sees it."""
    show: Mapping[str, Term] = field(default_factory=dict)
    """The terms that a counterexample displays. By default it displays every constant."""


Statement = Callable[[Any], Sequent]
"""Builds a sequent in the Z3 context that it is given."""


@dataclass(frozen=True)
class Lemma:
    """A check that passes when the hypotheses can be met and both solvers prove the sequent.

    >>> def means(context, factor=2):
    ...     x, y = z3.Ints("x y", context)
    ...     return Sequent([0 <= x, x <= 1, y == 1], factor * x * y <= x * x + y * y)
    >>> Lemma("two means", means).run()
    'proved by Z3 and cvc5; the hypotheses can be met'
    >>> false_lemma("with 3 for 2", lambda context: means(context, 3)).refute()
    'x = 1, y = 1'
    """

    name: str
    statement: Statement
    logic: str = "ALL"
    """The SMT-LIB logic. With "QF_NRA", cvc5 uses its complete method for real polynomials."""
    cvc5_options: Mapping[str, str] = field(default_factory=dict)
    z3_tactics: bool = True
    """Without its tactics Z3 is several times faster on a large formula that is mostly Boolean."""
    confirmed: bool = True
    """False leaves out cvc5. It is for a second proof of what cvc5 confirms in another form."""

    def smtlib(self) -> str:
        """A script that asserts the hypotheses and denies the conclusion: `unsat` is the proof."""
        return self._script(self.statement(z3.Context()))

    def run(self) -> str:
        sequent = self.statement(context := z3.Context())
        script = self._script(sequent)
        solver = new_solver(z3.Context(), tactics=self.z3_tactics)
        solver.add(z3.parse_smt2_string(script, ctx=solver.ctx))
        if (model := find_model(solver)) is not None:
            raise FalseLemmaError(f"false at {_describe(model.translate(context), sequent.show)}")
        solver = new_solver(
            context, [*sequent.hypotheses, *sequent.witness], tactics=self.z3_tactics
        )
        solver.set(macro_finder=not self.z3_tactics)  # so that a witness may define a function
        require(find_model(solver) is not None, "vacuous: the hypotheses cannot be met")
        if self.confirmed:
            _confirm(script, self.cvc5_options)
        return _proved(self.confirmed)

    def _script(self, sequent: Sequent) -> str:
        text = str(_denial(sequent).to_smt2())
        body = text[text.index("(set-info") :].split("\n", 1)[1]
        return f"; {' '.join(self.name.split())}\n(set-logic {self.logic})\n{body}"


@dataclass(frozen=True)
class Lemmas:
    """Several lemmas that are reported as one check, such as the cases of an induction."""

    name: str
    lemmas: Sequence[Lemma]

    def run(self) -> str:
        for lemma in self.lemmas:
            try:
                lemma.run()
            except (CheckFailedError, UndecidedError) as error:
                raise type(error)(f"{lemma.name}: {error}") from None
        return f"{len(self.lemmas)} lemmas {_proved(all(one.confirmed for one in self.lemmas))}"


def lemmas_of(claim: Claim) -> Iterator[Lemma]:
    """Every lemma among a claim's checks."""
    for check in claim.checks:
        if isinstance(check, Lemma):
            yield check
        elif isinstance(check, Lemmas):
            yield from check.lemmas


def false_lemma(name: str, statement: Statement) -> Mutant:
    """The mutant that Z3 refutes with a model. Keep quantifiers out: they can give `unknown`."""
    return Mutant(name, lambda: _refute(statement(z3.Context())))


def new_solver(context: Any, assertions: Iterable[Term] = (), *, tactics: bool = True) -> Any:
    """A Z3 solver under the limits on work and time."""
    solver = (z3.Solver if tactics else z3.SimpleSolver)(ctx=context)
    # Z3's own handler of Ctrl-C loses the signal when the query ends anyway.
    solver.set(rlimit=MAX_SOLVER_STEPS, timeout=1000 * MAX_SOLVER_SECONDS, ctrl_c=False)
    solver.add(*assertions)
    return solver


def find_model(solver: Any) -> Any | None:
    """A model of the solver's assertions, or None when there is none."""
    answer = solver.check()
    if answer == z3.unknown:
        raise UndecidedError(f"Z3 answered unknown ({solver.reason_unknown()})")
    return solver.model() if answer == z3.sat else None


def _proved(confirmed: bool) -> str:
    return f"proved by Z3{' and cvc5' * confirmed}; the hypotheses can be met"


def _denial(sequent: Sequent) -> Any:
    return new_solver(sequent.conclusion.ctx, [*sequent.hypotheses, z3.Not(sequent.conclusion)])


def _refute(sequent: Sequent) -> str | None:
    model = find_model(_denial(sequent))
    return None if model is None else _describe(model, sequent.show)


def _describe(model: Any, show: Mapping[str, Term]) -> str:
    constants = sorted((symbol for symbol in model.decls() if not symbol.arity()), key=str)
    terms = show or {str(constant): constant() for constant in constants}
    values = (f"{name} = {model.eval(term, model_completion=True)}" for name, term in terms.items())
    return " ".join(", ".join(values).replace("!val!", "").split()) or "any values"


def _confirm(script: str, options: Mapping[str, str]) -> None:
    solver = cvc5.Solver(cvc5.TermManager())
    for option, value in {"tlimit-per": str(1000 * MAX_SOLVER_SECONDS), **options}.items():
        solver.setOption(option, value)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "lemma")
    replies = []
    while not (command := parser.nextCommand()).isNull():
        replies.append(command.invoke(solver, parser.getSymbolManager()))
    answer = "".join(replies).strip()
    require(answer == "unsat", f"Z3 proved it, but cvc5 answered {answer}")
