"""The learner of languages: a discrimination tree (Kearns and Vazirani, 1994) over contexts.

Its hypothesis is deterministic, with one entry: every call moves to the state of ε, and pushes
itself with the state that it left (Isberner, 2015). A state is a class of well-matched words, and
a context's left part is empty or ends in a call. Without brackets the hypothesis is a DFA.

A step is sifted only when its target is needed, so that the tree is as complete as it can be. Among
its last few candidates, the contexts are asked in the order that should take the fewest queries.
"""

from bisect import bisect_left
from collections import Counter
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

_FEW = 6  # more saves a few queries, and costs about half as many counterexamples
_DISPERSION = 2  # counts are uneven if they vary this many times as much as chance would have it


@dataclass(eq=False)
class _Node:
    """A leaf holds a state, until a context splits it in two."""

    state: int
    leaves: int = 1
    context: Context = (), ()
    children: dict[bool, "_Node"] = field(default_factory=dict)


class DiscriminationTree:
    def __init__(self, ask: BlackBox, alphabet: Alphabet, budget: Budget) -> None:
        self.ask, self.alphabet, self.budget = ask, alphabet, budget
        self.words: list[Word] = [()]
        self.root = _Node(0)
        self.targets: dict[Step, _Node] = {}
        """How far each step has been sifted."""
        self._arrivals = Counter[int]()
        """How many steps have been sifted to each state."""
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

    def _known(self, word: Word, context: Context) -> bool | None:
        whole = context[0] + word + context[1]
        return self._told.get(whole, self.ask.known.get(whole))

    def _target(self, step: Step) -> int:
        if (node := self.targets.get(step)) is None:
            return (self.dead or self.root).state
        if node.children:
            word = self._word(step)
            while node.leaves > _FEW:
                node = node.children[self._accepts(word, node.context)]
            node = self.targets[step] = self._choose(word, node)
            self._arrivals[node.state] += 1
        return node.state

    def _choose(self, word: Word, top: _Node) -> _Node:
        """The one leaf below that no query tells from the word. A context can be asked out of
        turn if its answer is known for each candidate. Answers in hand come first, and then the
        context that divides the candidates' shares most evenly."""
        nodes = [top]
        for node in nodes:
            nodes += node.children.values()
        leaves = [node for node in nodes if not node.children]
        contexts = [((), ()), *(node.context for node in nodes if node.children)]
        while len(leaves) > 1:
            options, shares = [], self._shares(leaves)
            for i, context in enumerate(contexts):
                answers = [self._known(self.words[leaf.state], context) for leaf in leaves]
                if set(answers) == {False, True}:
                    tilt = sum(n if yes else -n for n, yes in zip(shares, answers, strict=True))
                    options.append((self._known(word, context) is None, abs(tilt), i, answers))
            *_, i, answers = min(options)
            answer = self._accepts(word, contexts[i])
            leaves = [leaf for leaf, own in zip(leaves, answers, strict=True) if own == answer]
        return leaves[0]

    def _shares(self, leaves: list[_Node]) -> list[int]:
        """How likely each is to be a step's target. They count as equal until their arrivals are
        clearly uneven, since a context that is asked out of turn on a chance lead saves nothing."""
        counts = [self._arrivals[leaf.state] for leaf in leaves]
        size, total = len(counts), sum(counts)
        # The variance against the mean, which is Fisher's index of dispersion, in integers.
        if size * sum(n * n for n in counts) - total**2 > _DISPERSION * total * (size - 1):
            return [n + 1 for n in counts]
        return [1] * size

    def _add_steps(self, state: int) -> None:
        """Add the steps that involve this state, and not the dead one."""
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
            self.targets.setdefault(step, self.root)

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
            run.append((self._target(step), frames, step))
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
        word, path = self._word(step), [self.root]
        while (node := path[-1]).children:  # it may have passed some of these contexts by
            path.append(node.children[self._accepts(word, node.context)])
        if node is not self.targets[step]:
            self.targets[step] = node
            return
        for above in path:
            above.leaves += 1
        self._arrivals[node.state] = 0
        old, new = _Node(node.state), _Node(len(self))
        self.words.append(word)
        node.context, node.children = context, {accepted: new, not accepted: old}
        self.targets[step] = new
        self._accepts(self.words[old.state], context)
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
        final = {p for p in states if self._accepts(self.words[p])}
        for step in self.targets:
            target = self._target(step)
            if len(step) == 2:
                moves.append((*step, target))
            else:
                p, call, q, close = step
                moves.append((q, close, target, None, (call, p)))
        self.budget.spend(len(moves))
        return Machine(alphabet, {0}, final, moves, weights=self.ask.ring, states=states)
