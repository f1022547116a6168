"""The strongly connected components of a graph."""

from collections.abc import Iterable, Sequence


def strong_components(successors: Sequence[Iterable[int]]) -> list[list[int]]:
    """The components, each sorted, and each after all that it reaches (Tarjan 1972).

    SciPy has this too, but importing it takes longer than a small job does.

    >>> strong_components([[1], [0, 2], []])
    [[2], [0, 1]]
    """
    finished = len(successors) + 1
    low = [0] * len(successors)  # the least height on the stack that a node reaches; 0 if unseen
    components, stack = [], list[int]()
    # The search starts from an extra node, which leads to every other.
    path = [(-1, 0, iter(range(len(successors))))]
    while path:
        node, height, rest = path[-1]
        for successor in rest:
            if not low[successor]:
                stack.append(successor)
                low[successor] = len(stack)
                path.append((successor, len(stack), iter(successors[successor])))
                break
            if height and low[successor] < low[node]:
                low[node] = low[successor]
        else:
            path.pop()
            if height and low[node] == height:
                components.append(sorted(stack[height - 1 :]))
                del stack[height - 1 :]
                for member in components[-1]:
                    low[member] = finished
            elif height:
                parent = path[-1][0]
                low[parent] = min(low[parent], low[node])
    return components
