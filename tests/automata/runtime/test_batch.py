import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, dyck
from onps.automata.runtime import Batch

LETTERS = "ab\0é語😀\ud800"
PAIR = Alphabet(internals="ab")


def runner_over(symbols):
    return Machine(Alphabet(internals=symbols), {}, {}, []).compile()


@pytest.mark.parametrize("others", [0, 248, 249, 300])
@given(
    st.lists(st.text("ab?") | st.text(st.sampled_from(LETTERS + "?ÿ")), max_size=4), st.booleans()
)
def test_every_form_of_a_word_has_the_same_codes(others, texts, long):
    symbols = [*(f"x{i}" for i in range(others)), *LETTERS]
    texts = [text * 600 if long else text for text in texts]
    known = {symbol: code for code, symbol in enumerate(symbols)}
    expected = [[known.get(letter, len(symbols)) for letter in text] for text in texts]
    forms = [texts, list(map(list, texts)), map(iter, texts)]
    if max("".join(texts), default="") <= "ÿ":
        raw = [text.encode("latin-1") for text in texts]
        forms += [raw, raw[:1] + texts[1:]]
    for form in forms:
        batch = runner_over(symbols).encode(form)
        assert [batch.word(i).tolist() for i in range(len(batch))] == expected


@pytest.mark.parametrize("words", ["ab", b"ab", [[1]], [[["a"]]], [None], [["a", None]]])
def test_what_is_not_a_list_of_words(words):
    with pytest.raises(InputError):
        runner_over("ab").encode(words)


@pytest.mark.parametrize(
    ("codes", "offsets"),
    [
        ([3], [0, 1]),
        ([-1], [0, 1]),
        ([2**32], [0, 1]),
        ([0.5], [0, 1]),
        ([[0]], [0, 1]),
        ([0], [0, 2]),
        ([0], [0]),
        ([0], [1, 1]),
        ([0], [-1, 1]),
        ([0, 0], [0, 2, 1, 2]),
        ([], []),
    ],
)
def test_a_batch_that_would_mislead_a_kernel_is_refused(codes, offsets):
    with pytest.raises(InputError, match=r"codes|offsets"):
        Batch(PAIR, codes, offsets)


def test_a_batch_cannot_change_after_it_is_checked():
    codes = np.array([0, 1], np.uint32)
    batch = Batch(PAIR, codes, [0, 2])
    codes[0] = 99
    for copy in batch, pickle.loads(pickle.dumps(batch)), batch.split(1)[0]:
        assert copy.codes.tolist() == [0, 1]
        assert not (copy.codes.flags.writeable or copy.offsets.flags.writeable)
    with pytest.raises(AttributeError):
        batch.codes = codes


def test_a_batch_serves_any_runner_of_its_alphabet_and_no_other():
    batch = dyck(2).compile().encode([["c1", "r1"]])
    assert pickle.loads(pickle.dumps(dyck(2).compile())).log_weights(batch).tolist() == [0]
    with pytest.raises(InputError, match="another alphabet"):
        dyck(1).compile().log_weights(batch)


@given(st.lists(st.text("ab", max_size=5), max_size=8), st.integers(1, 10))
def test_the_parts_of_a_batch_hold_its_words_in_order(texts, count):
    parts = runner_over("ab").encode(texts).split(count)
    spelled = ["".join("ab"[c] for c in part.word(i)) for part in parts for i in range(len(part))]
    assert (len(parts), spelled) == (count, texts)
