"""A VPA's log weights in batched torch, for autograd to differentiate."""

from collections import defaultdict

import torch

from benchmarks.workloads import Words


class Levels:
    """The frames of all the words, by depth, and each depth's items by position. Not timed.

    All the frames of one depth then go through each position in one batched product, the longest
    first, and their results are the items of the depth above. So nothing is padded, and there is
    no stack to copy. An item is an internal symbol or a frame. Call i matches return i.
    """

    def __init__(self, words: Words, pairs: int, internals: int) -> None:
        frames: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for word in words:
            frames[0].append((0, []))
            depth = 0
            for code in word:
                if code < pairs:
                    frames[depth][-1][1].append(internals + len(frames[depth + 1]))
                    depth += 1
                    frames[depth].append((code, []))
                elif code < 2 * pairs:
                    depth -= 1
                else:
                    frames[depth][-1][1].append(code - 2 * pairs)
        self.levels = []
        for _, own in sorted(frames.items(), reverse=True):
            order = sorted(range(len(own)), key=lambda i: -len(own[i][1]))
            rows = [own[i][1] for i in order]
            columns = [[row[t] for row in rows if t < len(row)] for t in range(len(rows[0]))]
            items = torch.tensor([item for column in columns for item in column], dtype=torch.long)
            labels = torch.tensor([label for label, _ in own])
            self.levels.append((items, [*map(len, columns)], torch.tensor(order).argsort(), labels))


def by_levels(levels: Levels, initial, calls, returns, internals, final) -> torch.Tensor:
    """It does not rescale, which favours it: the words are too short to need that."""
    states, blocks = len(initial), internals[:0]
    # Σ_γ C_γ X R_γ is linear in X, so each pair of brackets is one large product for all frames.
    closing = torch.einsum("pgab,pgcd->bcpad", calls, returns).reshape(states**2, -1)
    for level, (items, sizes, places, labels) in enumerate(levels.levels, 1):
        outermost = level == len(levels.levels)
        start = initial[None] if outermost else torch.eye(states, dtype=initial.dtype)
        current, ended = start.expand(len(labels), -1, -1), []
        for t, factors in enumerate(torch.cat([internals, blocks])[items].split(sizes or 1)):
            current, done = current.split([len(factors), len(current) - len(factors)])
            ended.append(done)
            current = current @ factors if t or outermost else factors
        insides = torch.cat([current, *reversed(ended)])[places]
        if not outermost:
            closed = (insides.reshape(len(labels), -1) @ closing).view(
                len(labels), -1, states, states
            )
            blocks = closed[torch.arange(len(labels)), labels]
    return (insides[:, 0] @ final).log()


class Positions:
    """For each position, which words read an internal symbol, a call or a return. Not timed."""

    def __init__(self, words: Words, pairs: int) -> None:
        self.count, self.depth, self.steps = len(words), 0, []
        stacks: list[list[int]] = [[] for _ in words]
        for t in range(max(map(len, words))):
            calls, returns, internals = [], [], []
            for row, (word, stack) in enumerate(zip(words, stacks, strict=True)):
                if t >= len(word):
                    continue
                if word[t] < pairs:
                    calls.append((row, len(stack) * len(words) + row))
                    stack.append(word[t])
                    self.depth = max(self.depth, len(stack))
                elif word[t] < 2 * pairs:
                    call = stack.pop()
                    returns.append((row, word[t] - pairs, len(stack) * len(words) + row, call))
                else:
                    internals.append((row, word[t] - 2 * pairs))
            parts = (calls, 2), (returns, 4), (internals, 2)
            self.steps.append([torch.tensor(x).long().view(-1, n).T.contiguous() for x, n in parts])


def by_positions(text: Positions, initial, calls, returns, internals, final) -> torch.Tensor:
    """The usual batch: all the words advance together, each with a matrix and a stack of them."""
    states = len(initial)
    identity = torch.eye(states, dtype=initial.dtype)
    current = identity.repeat(text.count, 1, 1)
    stack = current.new_zeros(text.depth * text.count, states, states)
    for (calling, pushed), (returning, closers, popped, openers), (plain, symbols) in text.steps:
        stack[pushed] = current[calling]
        inner = calls[openers] @ current[returning, None] @ returns[closers]
        current[returning] = stack[popped] @ inner.sum(1)
        current[plain] = current[plain] @ internals[symbols]
        current[calling] = identity
    return (initial @ current @ final).log()
