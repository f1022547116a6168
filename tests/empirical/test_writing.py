import json
from io import StringIO

import pytest
from hypothesis import given, strategies as st

import onps
from onps import InputError, to_document
from onps.empirical.spelling import Speller

etree = pytest.importorskip("lxml.etree")

SKELETONS = st.recursive(
    st.sampled_from([None, True, 0, "text"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def word_of(text, format):
    return tuple(Speller().word(next(onps.read(StringIO(text), format))))


@given(SKELETONS)
def test_json_comes_back(value):
    assert json.loads(to_document(word_of(json.dumps(value), "json"))) == value


def test_namespaces_are_escaped():
    word = word_of(
        '<a xmlns="u:&amp;\'" xmlns:p="u:p" p:k="" xml:lang="">t<b xmlns=""/></a>', "xml"
    )
    root = etree.XML(to_document(word))
    assert (root.tag, root[0].tag, root.get("{u:p}k")) == ("{u:&'}a", "b", "x")


@pytest.mark.parametrize(
    "word",
    [
        *("", "x", "<a >b", "<a >a <a >a", "<a .text .text >a", "<a .@z .@b >a", ">a"),
        *(
            "<a><b/ >a",
            '<a .@b"%20c >a',
            "<array .string=[] >array",
            "<array .number=1,2 >array",
            "<array <k: .null >k: >array",
            ".null .null",
        ),
    ],
)
def test_a_word_that_no_document_has_is_refused(word):
    with pytest.raises(InputError, match="document is read as the word"):
        to_document(word)


TYPED = """
<!NOTATION gif SYSTEM "gif"><!ENTITY picture SYSTEM "p.gif" NDATA gif>
<!ELEMENT a (b, b)><!ATTLIST a id ID #IMPLIED fixed CDATA #FIXED "&lt;&quot;'&amp;">
<!ELEMENT b (#PCDATA)>
<!ATTLIST b id ID #IMPLIED kind (up|down) #REQUIRED to IDREFS #REQUIRED
    picture ENTITY #REQUIRED type NOTATION (gif) #REQUIRED tokens NMTOKENS #REQUIRED>
"""
B = "<b .@kind .@picture .@to .@tokens .@type >b "


@pytest.mark.parametrize("word", [f"<a {B * 2}>a", f"<a .@id {B.replace('b .', 'b .@id .') * 2}>a"])
def test_values_fit_their_declarations(word, tmp_path):
    (tmp_path / "a.dtd").write_text(TYPED)
    etree.DTD(StringIO(TYPED)).assertValid(etree.XML(to_document(word, dtd=tmp_path / "a.dtd")))


def test_a_fixed_value_is_escaped(tmp_path):
    (tmp_path / "a.dtd").write_text(TYPED)
    root = etree.XML(to_document(f"<a .@fixed {B * 2}>a", dtd=tmp_path / "a.dtd"))
    assert root.get("fixed") == "<\"'&"


def test_an_added_id_keeps_the_document_a_witness(tmp_path):
    (tmp_path / "a.dtd").write_text(TYPED)
    (tmp_path / "b.dtd").write_text(TYPED.replace("a id ID #IMPLIED", "a id ID #REQUIRED"))
    other = onps.load(tmp_path / "b.dtd")
    root = etree.XML(to_document(f"<a {B * 2}>a", dtd=tmp_path / "a.dtd", rejected_by=other))
    assert [etree.DTD(str(tmp_path / f"{x}.dtd")).validate(root) for x in "ab"] == [True, False]


def test_a_reference_that_nothing_can_meet_is_reported(tmp_path):
    (tmp_path / "a.dtd").write_text("<!ELEMENT a EMPTY><!ATTLIST a to IDREF #REQUIRED>")
    with pytest.warns(UserWarning, match="no element that can take the ID"):
        to_document("<a .@to >a", dtd=tmp_path / "a.dtd")
