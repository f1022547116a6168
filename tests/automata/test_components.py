from hypothesis import given, strategies as st
from scipy.sparse import lil_array
from scipy.sparse.csgraph import connected_components

from onps.automata.core.components import strong_components


@given(st.lists(st.lists(st.integers(0, 11), max_size=3), min_size=12, max_size=12))
def test_the_components_are_scipys_and_each_follows_those_that_it_reaches(successors):
    graph = lil_array((12, 12))
    for node, own in enumerate(successors):
        for successor in own:
            graph[node, successor] = 1
    count, labels = connected_components(graph, connection="strong")
    found = strong_components(successors)
    assert sorted(found) == sorted((labels == k).nonzero()[0].tolist() for k in range(count))
    place = {node: k for k, members in enumerate(found) for node in members}
    assert all(place[j] <= place[i] for i, own in enumerate(successors) for j in own)


def test_a_long_chain_needs_no_recursion():
    assert len(strong_components([[i + 1] for i in range(10**5)] + [[]])) == 10**5 + 1
