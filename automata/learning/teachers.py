"""Answers to equivalence queries: from a machine, from a user's function, or by testing."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice, product
from random import Random
from typing import Any

from onps.automata.algebra.equivalence import Equivalence, equivalent
from onps.automata.black_box import BlackBox, quoted
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.words import Alphabet, Word

Teacher = Callable[[Machine], Any]
"""Gives a word that a hypothesis weighs wrongly, or None; or else an answer of `equivalent`."""

_INSERTED = 3


def machine_teacher(target: Machine, budget: int) -> Teacher:
    return lambda hypothesis: equivalent(hypothesis, target, budget=budget)


def counterexample(teacher: Teacher, hypothesis: Machine) -> Word | None:
    """The teacher's answer, as a well-matched word of the hypothesis's alphabet or None."""
    given, alphabet = teacher(hypothesis), hypothesis.alphabet
    if isinstance(given, Equivalence):
        given = None if given.program is None else given.program.word()
    if given is None:
        return None
    if isinstance(given, bool):
        raise InputError(f"a teacher returns a counterexample or None, and this one gave {given}")
    word = tuple(map(alphabet.known, alphabet.split(given)))
    if strange := [symbol for symbol in word if alphabet.kind(symbol) is None]:
        raise InputError(
            f"the teacher's counterexample {quoted(word)} has {strange[0]!r}, which is not in "
            "the alphabet"
        )
    if not alphabet.is_well_matched(word):
        raise InputError(
            f"the teacher's counterexample {quoted(word)} is not well matched, and a VPA weighs "
            "every such word zero; to learn a WFA, pass `alphabet.flat()`"
        )
    return word


class RandomTests:
    """Compares a hypothesis with the function: on the shortest words, and then on random ones.

    Few random words have any weight in a sparse language. So most of them are spliced from words
    that are known to have some.
    """

    def __init__(
        self, ask: BlackBox, alphabet: Alphabet, count: int, length: int, seed: int | None
    ) -> None:
        self.ask, self.alphabet, self.count, self.length = ask, alphabet, count, length
        self.random = Random(seed)
        self.nests = bool(alphabet.calls and alphabet.returns)
        self.passed = 0
        """How many distinct words the last hypothesis got right."""

    def __call__(self, hypothesis: Machine) -> Word | None:
        seen: set[Word] = set()
        for word in islice(self._words(), 20 * self.count):  # a small alphabet has few words
            if word not in seen:
                if hypothesis.weight(word) != self.ask(word):
                    return word
                seen.add(word)
                if len(seen) == self.count:
                    break
        self.passed = len(seen)
        return None

    def _words(self) -> Iterator[Word]:
        random, is_zero = self.random, self.ask.ring.is_zero
        yield from islice(self.alphabet.well_matched_words(self.length), self.count // 4)
        support = [word for word, weight in self.ask.known.items() if not is_zero(weight)]
        yield from islice(self._insertions(sorted(support, key=len)), self.count // 4)
        while True:
            word = self._random_word(random.randint(0, self.length))
            yield word
            if support:
                # The shortest of three, since short words are the likeliest to fit together.
                host, donor = (min(random.choices(support, k=3), key=len) for _ in range(2))
                start, end = self._factor(host)
                end = random.choice([start, end])  # an insertion, or a replacement
                noise = self._random_word(random.randint(1, 4))
                part = random.choice([donor, donor[slice(*self._factor(donor))], noise])
                if len(word := host[:start] + part + host[end:]) <= self.length:
                    yield word
                    if word in self.ask.known and not is_zero(self.ask.known[word]):
                        support.append(word)

    def _insertions(self, support: list[Word]) -> Iterator[Word]:
        """The shortest words of the support, put at every place in the others."""
        parts = [word for word in support if word][:_INSERTED]
        for host in support:
            for part, place in product(parts, range(len(host) + 1)):
                if len(host) + len(part) <= self.length:
                    yield host[:place] + part + host[place:]

    def _random_word(self, length: int) -> Word:
        """A well-matched word of this length, or one less. Each has its own liking for depth."""
        random, alphabet = self.random, self.alphabet
        opening, depth, word = random.random() if self.nests else 0, 0, []
        for room in range(length, 0, -1):
            if self.nests and room > depth + 1 and random.random() < opening:
                symbols, depth = alphabet.calls, depth + 1
            elif alphabet.internals and room > depth and (not depth or random.random() < 0.5):
                symbols = alphabet.internals
            elif depth:
                symbols, depth = alphabet.returns, depth - 1
            else:
                continue
            word.append(random.choice(symbols))
        return tuple(word)

    def _factor(self, word: Word) -> tuple[int, int]:
        """The ends of a random well-matched factor."""
        start = self.random.randint(0, len(word))
        rises = (self.alphabet.kind(symbol) or 0 for symbol in word[start:])
        ends = []
        for end, depth in enumerate(accumulate(rises, initial=0), start):
            if depth < 0:
                break
            ends += [end] * (depth == 0)
        return start, self.random.choice(ends)
