import json
import random
import tracemalloc
from xml.etree import ElementTree

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.automata.words import show
from onps.empirical.blocks import counting
from onps.empirical.fitting import fit
from onps.empirical.readers import Document, sources
from onps.empirical.scoring import score
from onps.empirical.spelling import Speller
from onps.formal.events import call, name, return_
from onps.formal.registers import POLICIES, canonicalize, chunks
from support.counting import corpora, count_triples
from support.reading import documents, small_pieces

mentions = st.builds(
    name,
    st.sampled_from("uvwxy"),
    st.sampled_from("st"),
    pin=st.booleans(),
    attributes=st.sampled_from([(), ("role",)]),
)
histories = st.recursive(
    st.lists(mentions, max_size=5),
    lambda inner: st.builds(lambda a, b, c: [*a, call("f"), *b, return_("f"), *c], *[inner] * 3),
    max_leaves=10,
)


@given(corpora, st.integers(1, 30))
def test_the_counts_are_those_of_a_plain_loop(words, size):
    with small_pieces(size):
        model = fit(documents("words", "\n".join(map(show, words))))
    assert model.counts == count_triples(words, *model.order[:2])
    assert model.seen == (len(words), sum(map(len, words)))


def test_long_documents_are_counted_in_parts():
    words = [["<a", ".x", ">a"] * 20_000, ["y"] * 500]
    with small_pieces(1000):
        model = fit(documents("words", "\n".join(map(show, words))))
    assert model.counts == count_triples(words, *model.order[:2])


@given(histories, st.integers(0, 3), st.sampled_from(list(POLICIES)), st.integers(1, 9))
def test_names_are_spelled_as_the_canonicalizer_spells_them(history, slots, policy, size):
    speller, expected = Speller(slots, policy), list(map(str, canonicalize(history, slots, policy)))
    with small_pieces(size):
        for _ in range(2):
            assert list(speller.word(Document.from_events(history))) == expected


def test_memory_does_not_grow_with_names_that_never_repeat(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 500)
    monkeypatch.setattr(chunks, "VOCABULARY_SIZE", 500)

    def peak(count):
        tracemalloc.start()
        events = (name(str(number), "t") for number in range(count))
        assert sum(1 for _ in Speller().word(Document.from_events(events))) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(30_000) < 1.5 * peak(3_000)


def test_an_ill_matched_word_is_refused_or_left_out_whole():
    text = "<s> a </s>\nb <a c >b\nd <a\n"
    with pytest.raises(InputError, match=r"input:2: .*symbol 4 \(>b\)"):
        fit(documents("words", text))
    messages = []
    model = fit(documents("words", text), skipped=messages.append)
    assert model == fit(documents("words", "<s> a </s>"), plain=False)
    assert [message.split(": ")[0] for message in messages] == ["input:2", "input:3"]


def test_limits_and_no_input(monkeypatch):
    with pytest.raises(InputError, match="no well-matched document"):
        fit([])
    monkeypatch.setattr(counting, "MAX_COUNTS", 3)
    with pytest.raises(LimitError, match="3 counts"):
        fit(documents("words", "a b a c"))
    monkeypatch.setattr(counting, "MAX_SYMBOLS", 3)
    with pytest.raises(LimitError, match="3 distinct symbols"):
        fit(documents("words", "a b c d"))


def bits(model, inputs):
    (result,) = score(model, inputs)
    return result.bits_per_symbol


def shuffled_json(text):
    def shuffle(pairs):
        return dict(generator.sample(pairs, len(pairs)))

    generator = random.Random(0)
    return json.dumps(json.loads(text, object_pairs_hook=shuffle))


@pytest.mark.parametrize("file", ["mdn/properties.json", "tree-sitter-python/grammar.json"])
def test_json_is_cheap_in_any_order_of_its_keys(shared, file):
    path = shared / "data/documents" / file
    model = fit(sources(path))
    assert bits(model, sources(path)) < 0.5
    assert bits(model, documents("json", shuffled_json(path.read_bytes()))) == bits(model, path)


def test_one_part_of_an_article_predicts_another(shared):
    article = ElementTree.parse(shared / "data/documents/elife/elife-14093-v1.xml").getroot()
    parts = [ElementTree.tostring(part) for part in article.findall("body/sec")]
    (longest,) = sorted(parts, key=len)[-1:]
    model = fit(each for part in parts if part != longest for each in documents("xml", part))
    held_out = bits(model, documents("xml", longest))
    section = ElementTree.fromstring(longest)
    for element in section.iter():
        element[:] = random.Random(0).sample(list(element), len(element))
    assert held_out < 2
    assert bits(model, documents("xml", ElementTree.tostring(section))) > 1.1 * held_out
