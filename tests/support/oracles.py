"""Slow, plain definitions against which the real code is tested."""

from onps.automata import Alphabet, Machine


def accepting_runs(machine, word):
    """Every accepting run, as its weight and its transitions."""
    ring = machine.semiring
    runs = [(state, (), weight, ()) for state, weight in machine.initial.items()]
    for symbol in word:
        kind = machine.alphabet.kind(symbol)
        runs = [
            (
                move.target,
                (*stack, move.stack) if kind > 0 else stack[: len(stack) + kind],
                ring.multiply(weight, move.weight),
                (*moves, move),
            )
            for state, stack, weight, moves in runs
            for move in machine.transitions
            if (move.source, move.symbol) == (state, symbol)
            and (kind >= 0 or stack[-1:] == (move.stack,))
        ]
    return [
        (ring.multiply(weight, machine.final[state]), moves)
        for state, stack, weight, moves in runs
        if not stack and state in machine.final
    ]


def brute_force_weight(machine, word):
    """The sum over every run, each with its own stack. It shares no code with the evaluator."""
    return machine.semiring.sum(weight for weight, _ in accepting_runs(machine, word))


def from_matrices(spec, weights="rational"):
    """A machine from dense matrices, in the layout of the reference values `wvpa.fixtures`."""
    blocks = [(symbol, None, matrix) for symbol, matrix in spec["internal"].items()]
    for symbol, by_stack in (spec["call"] | spec["ret"]).items():
        blocks += [(symbol, stack, matrix) for stack, matrix in by_stack.items()]
    return Machine(
        Alphabet(spec["call"], spec["ret"], spec["internal"]),
        dict(enumerate(spec["alpha"])),
        dict(enumerate(spec["eta"])),
        [
            (source, symbol, target, weight, stack)
            for symbol, stack, matrix in blocks
            for source, row in enumerate(matrix)
            for target, weight in enumerate(row)
        ],
        weights=weights,
    )
