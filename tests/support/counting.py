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


def count_triples(words, path=1, siblings=1):
    counts = Counter()
    for word in words:
        calls, histories = [], [[]]
        for symbol in [*word, ">"]:
            context = " ".join(calls[-path:]), " ".join(histories[-1][-siblings:])
            counts[*context, "" if symbol[0] == ">" else symbol] += 1
            if symbol[0] == "<":
                calls.append(symbol)
                histories.append([])
            elif symbol[0] != ">" or calls:
                if symbol[0] == ">":
                    del calls[-1], histories[-1]
                histories[-1].append(symbol)
    return counts
