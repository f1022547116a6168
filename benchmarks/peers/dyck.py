"""Recognisers of the Dyck language. Each gives 0 for a word of it, and -inf for any other."""

import math
from collections.abc import Callable

from benchmarks.workloads import Words


def python_loop(pairs: int, words: Words) -> list[float]:
    logs = []
    for word in words:
        stack = [-1]
        for code in word:
            if code < pairs:
                stack.append(code)
            elif stack.pop() != code - pairs:
                logs.append(-math.inf)
                break
        else:
            logs.append(0.0 if len(stack) == 1 else -math.inf)
    return logs


def aalpy_vpa(pairs: int, words: list[list[str]]) -> Callable[[], list[float]]:
    from aalpy.automata.Vpa import Vpa, VpaAlphabet, VpaState, VpaTransition

    calls, returns = ([f"{kind}{i + 1}" for i in range(pairs)] for kind in "cr")
    state = VpaState("q", is_accepting=True)
    for push, pop in zip(calls, returns, strict=True):
        state.transitions[push].append(VpaTransition(state, state, push, "push", push))
        state.transitions[pop].append(VpaTransition(state, state, pop, "pop", push))
    vpa = Vpa(state, [state], VpaAlphabet([], calls, returns))
    return lambda: [0.0 if vpa.execute_sequence(state, w, [])[-1] else -math.inf for w in words]
