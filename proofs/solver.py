"""Lemmas for SMT solvers: stated once, proved by Z3 and confirmed by cvc5.

A lemma is a function from a fresh Z3 context to a `Sequent`. Both solvers read the same SMT-LIB
text, which is also what is exported. Each query has a context of its own and a limit on counted
work, so no verdict depends on what ran before it or on the speed of the machine. An `unknown` or
a time-out is an error and never a pass.

A lemma assumes another only through `Lemma.at`, and itself only through `Sequent.smaller`. Both
make the assumption by substituting in the very formula that is proved.
"""

import atexit
import json
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

import z3

from onps.automata.errors import UndecidedError
from onps.proofs.claim import (
    CheckFailedError,
    Claim,
    CounterexampleError,
    Mutant,
    counterexample,
    require,
)
from onps.proofs.interrupts import interruptibly

__all__ = ["Instance", "Lemma", "Lemmas", "Sequent", "false_lemma"]

Term = Any
"""A Z3 expression. Z3 ships no types."""

MAX_SOLVER_STEPS = 200_000_000
"""Z3's `rlimit` for one query: a count of work that is the same on every machine."""
MAX_CVC5_STEPS = 10_000_000
"""The same for cvc5, whose steps are larger."""
MAX_SOLVER_SECONDS = 1_800
"""The wall clock for one query to either solver, in case it loops without counting its work."""

_BRIEFLY = "20000"
"""cvc5's steps on a mutant. It need not find a counterexample, and only must not find a proof."""

_idle_cvc5: list[Any] = []
"""Processes that wait for another query, since starting one takes longer than most queries."""


class FalseLemmaError(CounterexampleError):
    """Z3 found values that meet a lemma's hypotheses and break its conclusion."""


class Instance(NamedTuple):
    """What a lemma says of particular terms. `Lemma.at` makes one."""

    lemma: "Lemma"
    formula: Term


@dataclass(frozen=True)
class Sequent:
    """The hypotheses imply the conclusion, for all values of the free symbols."""

    hypotheses: Sequence[Term]
    conclusion: Term
    witness: Sequence[Term] = ()
    """Narrows the search for a model of the hypotheses, as B = 2 does. The proof never sees it."""
    show: Mapping[str, Term] = field(default_factory=dict)
    """The terms that a counterexample displays. By default it displays every constant."""
    definitions: Sequence[Term] = ()
    """The equations that define its functions, at the terms where they are needed."""
    uses: Sequence[Instance] = ()
    """What it assumes of other lemmas."""
    smaller: Sequence[tuple[Term, Mapping[str, Term]]] = ()
    """The hypotheses of an induction: under a condition, the sequent holds at these values.

    The first constant that is named, the same in each, must go down. That is proved too.
    """

    def at(self, values: Mapping[str, Term]) -> Term:
        """What the sequent says when the constants with these names have these values."""
        context = self.conclusion.ctx
        formula = z3.Implies(z3.And(*self.hypotheses, context), self.conclusion)
        pairs = [(z3.Const(name, value.sort()), value) for name, value in values.items()]
        return z3.substitute(formula, *pairs)

    @property
    def assumptions(self) -> list[Term]:
        earlier = (instance.formula for instance in self.uses)
        induction = (z3.Implies(when, self.at(values)) for when, values in self.smaller)
        return [*self.hypotheses, *self.definitions, *earlier, *induction]

    @property
    def goal(self) -> Term:
        """The conclusion, and that the induction ends."""
        steps = [(when, *next(iter(values.items()))) for when, values in self.smaller]
        require(len({name for _, name, _ in steps}) <= 1, "an induction is on one constant")
        ends = [z3.Implies(when, _is_below(value, name)) for when, name, value in steps]
        return z3.And(self.conclusion, *ends) if ends else self.conclusion


def _is_below(value: Term, name: str) -> Term:
    """That the value is a smaller natural number than the constant, or one of its parts."""
    sort = value.sort()
    whole = z3.Const(name, sort)
    if z3.is_int(value):
        return z3.And(value >= 0, value < whole)
    parts = (
        z3.And(sort.recognizer(i)(whole), sort.accessor(i, j)(whole) == value)
        for i in range(sort.num_constructors())
        for j in range(sort.constructor(i).arity())
        if sort.accessor(i, j).range() == sort
    )
    return z3.Or(*parts, value.ctx)


SequentBuilder = Callable[[Any], Sequent]
"""Builds a sequent in the Z3 context that it is given."""


@dataclass(frozen=True)
class Lemma:
    """A check that passes when the hypotheses can be met and both solvers prove the sequent.

    >>> def means(context, factor=2):
    ...     x, y = z3.Ints("x y", context)
    ...     return Sequent([0 <= x, x <= 1, y == 1], factor * x * y <= x * x + y * y)
    >>> Lemma("two means", means).run()
    'proved by Z3 and cvc5; the hypotheses can be met'
    >>> Lemma("two means", means).mutant("with 3 for 2", factor=3).refute()
    'x = 1, y = 1'
    """

    name: str
    statement: SequentBuilder
    logic: str = "ALL"
    """The SMT-LIB logic. With "QF_NRA", cvc5 uses its complete method for real polynomials."""
    cvc5_options: Mapping[str, str] = field(default_factory=dict)
    confirmed: bool = True
    """False leaves out cvc5. It is for a second proof of what cvc5 confirms in another form."""

    def smtlib(self) -> str:
        """A script that asserts the hypotheses and denies the conclusion: `unsat` is the proof."""
        return self._script(self.statement(z3.Context()))

    def at(self, context: Any, **values: Term) -> Instance:
        """The lemma with these terms for its constants, for the `uses` of another."""
        return Instance(self, self.statement(context).at(values))

    def mutant(self, name: str, **changes: object) -> Mutant:
        """The false lemma that these keyword arguments make of this one's statement."""
        altered = replace(self, name=name, statement=partial(self.statement, **changes))
        return Mutant(name, altered.refutation, of=self)

    def run(self, proved: Sequence["Lemma"] | None = None) -> str:
        """Prove it. The lemmas that it uses must be among `proved`, or else are proved first."""
        sequent = self.statement(z3.Context())
        script = self._script(sequent)
        denial = z3.parse_smt2_string(script, ctx=(context := z3.Context()))
        if find_model(new_solver(context, denial)) is not None:
            # Z3 cannot always evaluate our terms in a model of the text, so one of theirs is found.
            model = _afresh(_denial(sequent))
            require(model is not None, "the script is not the lemma: only the script is false")
            values = _describe(model, sequent.show)
            raise FalseLemmaError(f"false at {values}", values)
        for used in {id(lemma): lemma for lemma, _ in sequent.uses}.values():
            if proved is None:
                used.run()
            elif not any(used is lemma for lemma in proved):
                raise CheckFailedError(f"it uses a lemma that nothing proves: {used.name}")
        example = _afresh([*sequent.assumptions, *sequent.witness], macro_finder=True)
        require(example is not None, "vacuous: the hypotheses cannot be met")
        if self.confirmed:
            answer = _ask_cvc5(script, self.cvc5_options)
            require(answer == "unsat", f"Z3 proved it, but cvc5 answered {answer}")
        return _proved(self.confirmed)

    def refutation(self) -> str | None:
        """A counterexample, if `run` rejects the lemma and cvc5 does not accept it either."""
        if (found := counterexample(self)) and self.confirmed:
            answer = _ask_cvc5(self.smtlib(), {**self.cvc5_options, "rlimit-per": _BRIEFLY})
            require(answer != "unsat", "Z3 refuted it, but cvc5 proved it")
        return found

    def _script(self, sequent: Sequent) -> str:
        printer = z3.SimpleSolver(ctx=sequent.conclusion.ctx)
        printer.add(*_denial(sequent))
        text = str(printer.to_smt2())
        body = text[text.index("(set-info") :].split("\n", 1)[1]
        return f"; {' '.join(self.name.split())}\n(set-logic {self.logic})\n{body}"


@dataclass(frozen=True)
class Lemmas:
    """Several lemmas that are reported as one check, such as the cases of an induction."""

    name: str
    lemmas: Sequence[Lemma]

    def run(self, proved: Sequence[Lemma] | None = None) -> str:
        for lemma in self.lemmas:
            try:
                lemma.run(proved)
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


def false_lemma(name: str, statement: SequentBuilder) -> Mutant:
    """The mutant that Z3 refutes with a model. Keep quantifiers out: they can give `unknown`."""
    return Mutant(name, Lemma(name, statement).refutation)


def new_solver(context: Any, assertions: Collection[Term], **options: object) -> Any:
    """A Z3 solver under the limits: nlsat for real polynomials, else the core with the options.

    Z3's default solver moves from one tactic to the next by the wall clock, and these never do.
    """
    goal = z3.Goal(ctx=context)
    goal.add(*assertions)
    if z3.Probe("is-qfnra", context)(goal):
        solver = z3.Tactic("qfnra-nlsat", context).solver()
    else:
        solver = z3.SimpleSolver(ctx=context)
        solver.set(**options)
    # Z3's own handler of Ctrl-C loses the signal when the query ends anyway.
    solver.set(rlimit=MAX_SOLVER_STEPS, timeout=1000 * MAX_SOLVER_SECONDS, ctrl_c=False)
    solver.add(*assertions)
    return solver


def find_model(solver: Any) -> Any | None:
    """A model of the solver's assertions, or None when there is none."""
    answer = interruptibly(solver.check, solver.interrupt)
    if answer == z3.unknown:
        raise UndecidedError(f"Z3 answered unknown ({solver.reason_unknown()})")
    return solver.model() if answer == z3.sat else None


def _proved(confirmed: bool) -> str:
    return f"proved by Z3{' and cvc5' * confirmed}; the hypotheses can be met"


def _denial(sequent: Sequent) -> list[Term]:
    return [*sequent.assumptions, z3.Not(sequent.goal)]


def _afresh(assertions: Sequence[Term], **options: object) -> Any | None:
    """A model, found in a new context. In the old one, terms are numbered as Python freed them."""
    context = z3.Context()
    copies = [term.translate(context) if z3.is_expr(term) else term for term in assertions]
    return find_model(new_solver(context, copies, **options))


def _describe(model: Any, show: Mapping[str, Term]) -> str:
    constants = sorted((symbol for symbol in model.decls() if not symbol.arity()), key=str)
    terms = {name: term.translate(model.ctx) for name, term in show.items()}
    terms = terms or {str(constant): constant() for constant in constants}
    values = (f"{name} = {model.eval(term, model_completion=True)}" for name, term in terms.items())
    return " ".join(", ".join(values).replace("!val!", "").split()) or "any values"


def _ask_cvc5(script: str, options: Mapping[str, str]) -> str:
    limits = {"rlimit-per": str(MAX_CVC5_STEPS), "tlimit-per": str(1000 * MAX_SOLVER_SECONDS)}
    server = _cvc5()

    def ask() -> str:
        print(json.dumps([script, {**limits, **options}]), file=server.stdin, flush=True)
        return str(server.stdout.readline().strip())

    if not (answer := interruptibly(ask, server.kill)):
        raise UndecidedError(f"cvc5 ended with status {server.wait()} before it answered")
    _idle_cvc5.append(server)
    return str(answer)


def _cvc5() -> Any:
    with suppress(IndexError):
        if (server := _idle_cvc5.pop()).poll() is None:
            return server
    command = [sys.executable, "-P", str(Path(__file__).with_name("cvc5_server.py"))]
    server = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True)
    atexit.register(server.wait)
    atexit.register(server.kill)  # the last to be registered runs first
    return server
