"""The learner of languages: a discrimination tree (Kearns and Vazirani, 1994) over contexts.

Its hypothesis is deterministic, with one entry: every call moves to the state of ε, and pushes
itself with the state that it left (Isberner, 2015). A state is a class of well-matched words, and
a context's left part is empty or ends in a call. Without brackets the hypothesis is a DFA.
"""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import product

from onps.automata.algebra.blocks import Context
from onps.automata.black_box import BlackBox
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.words import Alphabet, Kind, Word

Step = tuple[int, str] | tuple[int, str, int, str]
"""A state and an internal symbol; or a state, a call, the state at the return, and the return."""

Frames = tuple[int, str, "Frames"] | None
"""A stack: the state and the call of the open frame, and the frames below."""


@dataclass(eq=False)
class _Node:
    """A leaf holds a state and the steps into it, until a context splits it in two."""

    state: int
    steps: list[Step] = field(default_factory=list)
    context: Context = (), ()
    children: dict[bool, "_Node"] = field(default_factory=dict)


class DiscriminationTree:
    def __init__(self, ask: BlackBox, alphabet: Alphabet, budget: Budget) -> None:
        self.ask, self.alphabet, self.budget = ask, alphabet, budget
        self.words: list[Word] = [()]
        self.root = _Node(0)
        self.targets: dict[Step, _Node] = {}
        self.dead: _Node | None = None
        """A leaf whose word no known context accepts. Most languages have such a state, so its
        steps are taken to stay in it, with no query, until a counterexample shows otherwise."""
        self._rejecting = self.root
        """The leaf that every context on the way to it rejects."""
        self._told: dict[Word, bool] = {}
        """The answers that counterexamples imply, and so need no query."""
        self._add_steps(0)

    def __len__(self) -> int:
        return len(self.words)

    def _word(self, step: Step) -> Word:
        return tuple(s for x in step for s in (self.words[x] if isinstance(x, int) else (x,)))

    def _accepts(self, word: Word, context: Context = ((), ())) -> bool:
        whole = context[0] + word + context[1]
        self.budget.work(len(whole))
        return self._told[whole] if whole in self._told else bool(self.ask(whole))

    def _sift(self, step: Step, node: _Node) -> None:
        word = self._word(step)
        while node.children:
            node = node.children[self._accepts(word, node.context)]
        node.steps.append(step)
        self.targets[step] = node

    def _add_steps(self, state: int) -> None:
        """Find the targets of the steps that involve this state, and not the dead one."""
        alphabet = self.alphabet
        others = [p for p in range(len(self)) if not (self.dead and p == self.dead.state)]
        pairs = [(p, state) for p in others] + [(state, q) for q in others]
        steps: list[Step] = [(state, symbol) for symbol in alphabet.internals]
        steps += [
            (p, call, q, close)
            for call, close, (p, q) in product(alphabet.calls, alphabet.returns, pairs)
        ]
        self.budget.spend(len(steps))
        for step in steps:
            if step not in self.targets:
                self._sift(step, self.root)

    def _revive(self) -> None:
        if dead := self.dead:
            self.dead = None
            self._add_steps(dead.state)

    def _run(self, word: Word) -> list[tuple[int, Frames, Step | None]]:
        """At each position: the state, the stack, and the step that led there if it is no call."""
        run: list[tuple[int, Frames, Step | None]] = [(0, None, None)]
        for symbol in word:
            state, frames, _ = run[-1]
            if (kind := self.alphabet.kind(symbol)) is Kind.CALL:
                run.append((0, (state, symbol, frames), None))
                continue
            step: Step = state, symbol
            if kind is Kind.RETURN and frames:
                step, frames = (frames[0], frames[1], state, symbol), frames[2]
            run.append((self.targets.get(step, self.dead or self.root).state, frames, step))
        return run

    def _guess(self, word: Word) -> bool:
        return self._accepts(self.words[self._run(word)[-1][0]])

    def is_counterexample(self, word: Word) -> bool:
        """The teacher is believed about a new word, but for a check whenever its count doubles."""
        guess = self._guess(word)
        if word not in self.ask.known and word not in self._told:
            count = len(self._told) + 1
            self._told[word] = self.ask(word) if count > 2 and count.bit_count() == 1 else not guess
        return self._accepts(word) != guess

    def refine(self, word: Word) -> None:
        """Mend the hypothesis by a word that it gets wrong.

        Replace a longer and longer prefix by the word of its state and stack. The answer changes
        at some step, which a binary search finds (Rivest and Schapire, 1993).
        """
        run, truth = self._run(word), self._accepts(word)

        def context(position: int) -> Context:
            parts, frames = [], run[position][1]
            while frames:
                state, call, frames = frames
                parts.append((*self.words[state], call))
            return tuple(s for part in reversed(parts) for s in part), word[position:]

        def has_changed(position: int) -> bool:
            return self._accepts(self.words[run[position][0]], context(position)) != truth

        # Only a step whose word is not its target's own can change the answer.
        places = [
            (position, step)
            for position, (state, _, step) in enumerate(run)
            if step and self._word(step) != self.words[state]
        ]
        # In a short counterexample it is mostly the first, so the search gallops from there.
        low, high, last = 0, 0, len(places) - 1
        while high < last and not has_changed(places[high][0]):
            low, high = high + 1, min(2 * high + 1, last)
        found = bisect_left(places, True, low, high, key=lambda place: has_changed(place[0]))
        position, step = places[found]
        if step in self.targets:
            self._split(step, context(position), truth)
        else:
            self._revive()

    def _split(self, step: Step, context: Context, accepted: bool) -> None:
        """Make a state of the step's word, which the context tells from its present target."""
        node = self.targets[step]
        old, new = _Node(node.state), _Node(len(self))
        self.words.append(self._word(step))
        node.context, node.children = context, {accepted: new, not accepted: old}
        steps, node.steps = node.steps, []
        for other in steps:
            self._sift(other, node)
        if node is self._rejecting:
            was_dead, rejecting = self.dead is node, node.children[False]
            self._rejecting = rejecting
            can_die = (rejecting is new or was_dead) and not self._accepts(
                self.words[rejecting.state]
            )
            self.dead = rejecting if can_die else None
            if was_dead and self.dead is not old:
                self._add_steps(old.state)
        if self.dead is not new:
            self._add_steps(new.state)

    def machine(self) -> Machine:
        alphabet, states = self.alphabet, range(len(self))
        moves: list[tuple[object, ...]] = [
            (p, call, 0, None, (call, p)) for p, call in product(states, alphabet.calls)
        ]
        for step, target in self.targets.items():
            if len(step) == 2:
                moves.append((*step, target.state))
            else:
                p, call, q, close = step
                moves.append((q, close, target.state, None, (call, p)))
        final = {p for p in states if self._accepts(self.words[p])}
        self.budget.spend(len(moves))
        return Machine(alphabet, {0}, final, moves, weights=self.ask.ring, states=states)
