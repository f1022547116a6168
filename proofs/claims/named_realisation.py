"""Claim 6.5b: which functions of words with names have a machine that never guesses one."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product

from flint import fmpq_mat

from onps.automata import Alphabet, Machine
from onps.automata.words import Word, show
from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.registers import Code
from onps.proofs.claim import Check, CheckFailedError, Claim, Mutant, Status, require

_Function = Callable[[Word], int]
_Context = tuple[Word, Word]

_NAMES = "0", "1", "2", "3"
_COMPARED = 6
_LENGTHS = {"lru": 2, "scoped": 3}
"""The least ℓ for one slot under each policy."""
_SIDES: list[Word] = [(), *((who,) for who in (*_NAMES, "fresh"))]
_AROUND = list(product(_SIDES, _SIDES))
"""One slot sees no more of a context than the names just before and after."""


@cache
def _held_names(policy: str) -> _Function:
    """A declaration with one slot that doubles the weight at each name that the slot holds."""
    model = ONPS(
        rule=lambda _, read: Step(1 + (read.code is Code.EQ)),
        frames=["f"],
        slots=1,
        types=["t"],
        policy=policy,
    )
    brackets = {"c": call("f"), "r": return_("f")}
    return cache(lambda word: int(model.weight(brackets.get(a) or name(a, "t") for a in word)))


def _names(word: Word) -> list[str]:
    return [a for a in dict.fromkeys(word) if a not in ("c", "r")]


def _expansion(
    f: _Function, word: Word, names: Iterable[str], length: int, contexts: Sequence[_Context]
) -> dict[Word, Fraction] | None:
    """The word's row in terms of those of the short words over `names`, if they span it."""
    words = [*Alphabet(["c"], ["r"], names).well_matched_words(length), word]
    reduced, rank = fmpq_mat([[f(u + w + v) for w in words] for u, v in contexts]).rref()
    rows = reduced.tolist()[:rank]
    pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
    if len(words) - 1 in pivots:
        return None
    return {
        words[j]: Fraction(str(row[-1])) for j, row in zip(pivots, rows, strict=True) if row[-1]
    }


def _from_short_words(policy: str, *, pushes_state: bool = True) -> Machine:
    """The machine of the proof, made from the weights alone and written out over `_NAMES`."""

    @cache
    def of_orbit(word: Word) -> dict[Word, Fraction]:
        terms = _expansion(_held_names(policy), word, _names(word), _LENGTHS[policy], _AROUND)
        if terms is None:
            raise CheckFailedError(f"under {policy}, short words do not span {show(word)}")
        return terms

    def expanded(word: Word) -> list[tuple[Word, Fraction]]:
        there = dict(zip(_names(word), _NAMES, strict=False))
        back = {image: who for who, image in there.items()}
        terms = of_orbit(tuple(there.get(a, a) for a in word))
        return [(tuple(back.get(a, a) for a in short), x) for short, x in terms.items()]

    states: list[Word] = [()]
    moves: list[tuple[str, str, str, object, str | None]] = []
    for count, p in enumerate(states, 1):
        moves.append((show(p), "c", show(()), 1, show(p if pushes_state else ())))
        steps: list[tuple[Word, str, Word, str | None]] = [(p, a, (*p, a), None) for a in _NAMES]
        pairs = dict.fromkeys(pair for q in states[:count] for pair in ((p, q), (q, p)))
        steps += [(inner, "r", (*outer, "c", *inner, "r"), show(outer)) for outer, inner in pairs]
        for source, letter, word, popped in steps:
            for target, weight in expanded(word):
                states += [target] * (target not in states)
                moves.append((show(source), letter, show(target), weight, popped))
    final = {show(p): _held_names(policy)(p) for p in states}
    return Machine(Alphabet(["c"], ["r"], _NAMES), {show(()): 1}, final, moves)


def _wrong_word(policy: str, machine: Machine) -> Word | None:
    words = machine.alphabet.well_matched_words(_COMPARED)
    return next((word for word in words if machine.weight(word) != _held_names(policy)(word)), None)


def _realised() -> str:
    sizes = []
    for policy in _LENGTHS:
        machine = _from_short_words(policy)
        wrong = _wrong_word(policy, machine)
        require(wrong is None, f"under {policy}, the machine is wrong on {show(wrong or ())}")
        sizes.append(f"{len(machine.states)} states under {policy}")
    return f"{' and '.join(sizes)}, each right on every word of up to {_COMPARED} events"


def _all_differ(word: Word) -> int:
    names = [a for a in word if a not in ("c", "r")]
    return int(len(set(names)) == len(names))


def _freshness_is_spanned() -> str | None:
    for size in range(1, len(_NAMES) + 1):
        word = _NAMES[:size]
        contexts = [((), some) for count in range(size + 1) for some in combinations(word, count)]
        if _expansion(_all_differ, word, word, size - 1, contexts) is not None:
            return None
    return f"if all names must differ, no shorter words span one of up to {len(_NAMES)} names"


def _fixed_names_span() -> str | None:
    word, others = _NAMES[:1], _NAMES[1:]
    terms = _expansion(_held_names("scoped"), word, others, _LENGTHS["scoped"], _AROUND)
    return f"words over {show(others)} do not span {show(word)}" if terms is None else None


def _forgetful_call() -> str | None:
    word = _wrong_word("scoped", _from_short_words("scoped", pushes_state=False))
    return None if word is None else f"it then differs on {show(word)}"


CLAIMS = [
    Claim(
        id="6.5b",
        title="Realisation with names on the stack",
        statement="Over a field, an equivariant function of nested words with names has a "
        "weighted VPA with orbit-finite states and stack symbols that never guesses a name, "
        "exactly when for some ℓ each word's context row is a combination of the rows of words "
        "of length at most ℓ that use only its own names. Names have one type, and labels are "
        "finitely many.",
        status=Status.CHECKED,
        method="the construction from the weights of a declaration, against its run",
        scope=f"B = 1, lru and scoped; {len(_NAMES)} names, {_COMPARED} events",
        proof="If: choose an expansion of one word in each orbit, and rename it to the rest. A "
        "permutation that fixes a word fixes its names, so that is well defined. Then build the "
        "machine of 5.c with the short words as states. Only if: a word's weight in any context "
        "is linear in its matrix, which is a function on the orbit-finite set of pairs of states. "
        "Over a list of names, a combination of matrices has a greatest pattern of names at "
        "which it is not zero. By Dickson's lemma, finitely many such combinations give every "
        "leading pattern, by renamings that keep the order. Subtracting one lowers the pattern, "
        "so they span, and ℓ is the greatest length of a word in them.",
        checks=[Check("the machine of short words gives a declaration's weights", _realised)],
        mutants=[
            Mutant("every equivariant function has such an ℓ", _freshness_is_spanned),
            Mutant("the short words need not have the word's own names", _fixed_names_span),
            Mutant("a call need not push its state", _forgetful_call),
        ],
    )
]
