import io

import pytest

from onps.automata import InputError
from onps.empirical.readers import read
from support.reading import documents, spelled

SAMPLE = "3 4\n1 3\n0\n4 0 0 2 1\n"


@pytest.mark.parametrize("text", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", " \r\n") + "\n"])
def test_a_sample_has_the_words_without_their_lengths(text):
    assert spelled("pautomac", text) == spelled("words", "3\nε\n0 0 2 1")
    assert [each.name for each in documents("pautomac", text)] == ["input:2", "input:3", "input:4"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: the sample is empty"),
        ("a b\n", "1: expected the number of words"),
        ("1 2\n2 0\n", "2: the word's length is given as '2', but it is 1"),
        (SAMPLE + "0\n", "1: the header counts 3 words, but there are 4"),
    ],
)
def test_a_sample_is_checked(text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        spelled("pautomac", text)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (SAMPLE, "--format pautomac"),
        ("90000 2\n" + "3 0 1 1\n" * 90_000, "--format pautomac"),
        ("2 2\n1 2 0 1\n0 0\n", "Abbadingo"),
    ],
    ids=["short", "long", "labelled"],
)
def test_a_sample_is_words_only_if_the_user_says_so(onps, tmp_path, text, kind):
    path = tmp_path / "sample.txt"
    path.write_text(text)
    with pytest.raises(InputError, match=f"sample.txt:1: it looks like .*{kind}"):
        list(read(path))
    assert kind in onps("canon", "-", stdin=text).err
    assert len(list(next(read(io.StringIO(text), "words")))) == 2


@pytest.mark.parametrize("text", ["0 1\n", "1 0\n1 0\n1 1\n", "2 1\n1 0\n0 1\n"])
def test_other_words_of_digits_are_words(tmp_path, text):
    (tmp_path / "bits.txt").write_text(text)
    assert len(list(read(tmp_path))) == text.count("\n")
