"""Recursion outside brackets. Finitely many states can follow it if it keeps to one side."""

from collections import defaultdict, deque

from onps.automata.core.components import strong_components
from onps.automata.errors import InputError
from onps.automata.grammars.network import Edge, RuleNetwork

_LONGEST_SHOWN = 12


def left_recursions(network: RuleNetwork, edges: list[Edge]) -> list[list[Edge]]:
    """For each set of nonterminals that use one another at the left, the edges by which they do.

    A set that does so at the right needs no special care. Any other is refused.
    """
    found = []
    for uses in _cycles(network, [edge for edge in edges if edge.token]):
        not_left = [edge for edge in uses if edge.source != network.owners[edge.source]]
        not_right = [edge for edge in uses if edge.target != network.owners[edge.source] + 1]
        if not_left and not_right:
            raise _refusal(network, uses, not_left, not_right)
        if not_right:
            found.append(uses)
    return found


def _cycles(network: RuleNetwork, uses: list[Edge]) -> list[list[Edge]]:
    """The uses that lie on a cycle, by strongly connected component."""
    users, used = [network.owners[edge.source] for edge in uses], [e.inner or 0 for e in uses]
    successors: list[list[int]] = [[] for _ in range(2 * len(network.names))]
    for user, inner in zip(users, used, strict=True):
        successors[user].append(inner)
    component = {node: part[0] for part in strong_components(successors) for node in part}
    cycles = defaultdict(list)
    for edge, user, inner in zip(uses, users, used, strict=True):
        if component[user] == component[inner]:
            cycles[component[user]].append(edge)
    return [*cycles.values()]


def _refusal(
    network: RuleNetwork, uses: list[Edge], not_left: list[Edge], not_right: list[Edge]
) -> InputError:
    central = {*map(id, not_left)} & {*map(id, not_right)}
    culprits = [edge for edge in uses if id(edge) in central][:1] or [not_right[0], not_left[0]]
    cycles = [_cycle_through(network, uses, edge) for edge in culprits]
    if central:
        cause = f"the cycle {cycles[0]} recurses in the middle of a rule, outside brackets"
    else:
        cause = f"the cycle {cycles[0]} recurses at the left, and {cycles[1]} at the right"
    assert culprits[0].token
    return network.rules.error(
        culprits[0].token,
        f"{cause}; recursion must be inside %brackets, or all at the left or all at the right of "
        "its cycle. %trees or FILE#trees makes any grammar a machine over its trees",
    )


def _cycle_through(network: RuleNetwork, uses: list[Edge], edge: Edge) -> str:
    users = defaultdict(list)
    for use in uses:
        users[use.inner].append(network.owners[use.source])
    first = network.owners[edge.source]
    toward, queue = {first: first}, deque([first])
    while queue:
        for user in users[used := queue.popleft()]:
            if user not in toward:
                toward[user] = used
                queue.append(user)
    path = [first, edge.inner or 0]
    while path[-1] != first:
        path.append(toward[path[-1]])
    names = [network.names[start] for start in path]
    if len(names) > _LONGEST_SHOWN:
        names[_LONGEST_SHOWN - 2 : -1] = ["…"]
    return " -> ".join(names)
