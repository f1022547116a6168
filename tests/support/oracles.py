"""Slow, plain definitions against which the real code is tested."""

from onps.automata import Alphabet, Machine


def brute_force_weight(machine, word):
    """The sum over every run, each with its own stack. It shares no code with the evaluator."""
    ring = machine.semiring
    runs = [(state, (), weight) for state, weight in machine.initial.items()]
    for symbol in word:
        longer = []
        for state, stack, weight in runs:
            for move in machine.transitions:
                if (move.source, move.symbol) != (state, symbol):
                    continue
                if symbol in machine.alphabet.calls:
                    after = (*stack, move.stack)
                elif symbol in machine.alphabet.internals:
                    after = stack
                elif stack[-1:] == (move.stack,):
                    after = stack[:-1]
                else:
                    continue
                longer.append((move.target, after, ring.multiply(weight, move.weight)))
        runs = longer
    return ring.sum(
        ring.multiply(weight, machine.final[state])
        for state, stack, weight in runs
        if not stack and state in machine.final
    )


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
