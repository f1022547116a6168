"""The counts of a fitted model, by the plainest loop, and words to count."""

from collections import Counter

from hypothesis import strategies as st

nested_words = st.recursive(
    st.lists(st.sampled_from([".x", "y"]), max_size=2),
    lambda inner: st.builds(
        lambda before, label, inside, after: [*before, f"<{label}", *inside, f">{label}", *after],
        inner,
        st.sampled_from("ab"),
        inner,
        inner,
    ),
    max_leaves=10,
)
corpora = st.lists(nested_words, min_size=1, max_size=4)


def count_triples(words):
    counts = Counter()
    for word in words:
        frames, previous = [""], ""
        for symbol in word:
            counts[frames[-1], previous, "" if symbol[0] == ">" else symbol] += 1
            previous = "" if symbol[0] == "<" else symbol
            if symbol[0] == "<":
                frames.append(symbol)
            elif symbol[0] == ">":
                frames.pop()
        counts["", previous, ""] += 1
    return counts
