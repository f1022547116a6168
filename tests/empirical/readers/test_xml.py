import pytest
from hypothesis import given, strategies as st
from lxml import etree

from onps.automata import InputError, LimitError
from onps.empirical.readers import source, xml, xml_tags
from support.reading import documents, lines, small_pieces, spelled

elements = st.recursive(
    st.sampled_from(["x", " \n", "&amp;", "\xa0", "<![CDATA[<]]>", "<!--c-->", "<?p?>", "<e/>"]),
    lambda inner: st.builds(
        lambda name, attributes, parts: f"<{name} {' '.join(attributes)}>{''.join(parts)}</{name}>",
        st.sampled_from(["a", "n:b", "é"]),
        st.lists(st.sampled_from(["z='1'", "n:y='>'", "xmlns='urn:d'"]), unique=True),
        st.lists(inner, max_size=4),
    ),
    max_leaves=12,
)


def by_lxml(data):
    def text(content):
        return [("symbol", "text")] if (content or "").strip(" \t\r\n") else []

    def walk(element):
        yield "call", element.tag
        yield from (("symbol", "@" + name) for name in sorted(element.attrib))
        yield from text(element.text)
        for child in element:
            yield from [*walk(child), *text(child.tail)]
        yield "return", element.tag

    return list(walk(etree.XML(data, etree.XMLParser(remove_comments=True, remove_pis=True))))


def events(data):
    return [event[:2] for document in documents("xml", data) for event in document]


@given(elements, st.integers(1, 40))
def test_events_are_those_of_lxml(content, size):
    data = f"<r xmlns:n='urn:n'>{content}</r>".encode()
    whole = lines("xml", data)
    with small_pieces(size):
        assert events(data) == by_lxml(data)
        assert lines("xml", data) == whole


@pytest.mark.parametrize("name", ["elife/elife-14093-v1.xml", "vulkan/vk.xml"])
def test_real_documents_read_as_lxml_reads_them(shared, name):
    data = (shared / "data/documents" / name).read_bytes()
    assert events(data) == by_lxml(data)


@pytest.mark.parametrize("size", [3, 64, 10_000])
def test_open_elements_outlive_the_labels_that_are_forgotten(size):
    wide = "<w " + " ".join(f"a{i}='1'" for i in range(200)) + "/>"
    children = "".join(f"<c{i}>x</c{i}>" for i in range(40))
    content = "".join(f"<d{i}>{children}{wide}" for i in range(5))
    content += "".join(f"</d{i}>{children * (i > 0)}" for i in reversed(range(5)))
    whole = spelled("xml", content)
    assert whole[0].endswith(">c39 >d0")
    with small_pieces(size):
        assert spelled("xml", content) == whole


def test_an_open_element_keeps_no_entry_in_the_vocabulary():
    content = "".join(f"<d{i}>" for i in range(200))
    content += "".join(f"</d{i}>" for i in reversed(range(200)))
    with small_pieces(64):
        assert events(content) == by_lxml(content.encode())
        (document,) = documents("xml", content)
        assert max(len(chunk.vocabulary) for chunk in document.chunks()) < 64


def test_lines_are_those_of_the_tags():
    assert lines("xml", "<a>\r\n<b c='1'>x\r\n</b>\r\n\r\n</a>") == [1, 2, 2, 2, 3, 5]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("utf-8", "é"), ("utf-16", "日"), ("latin-1", "é"), ("koi8-r", "я"), ("shift_jis", "日")],
)
def test_the_declared_encoding_is_honoured(encoding, name):
    text = f"<?xml version='1.0' encoding='{encoding}'?><{name}>{name * 99}</{name}>"
    with small_pieces(61):
        assert spelled("xml", text.encode(encoding)) == [f"<{name} .text >{name}"]


def test_nothing_outside_the_document_is_loaded(tmp_path):
    (tmp_path / "part.xml").write_text("<secret/>")
    (tmp_path / "all.dtd").write_text("<!ATTLIST a secret CDATA 'x'><!ENTITY dash '<secret/>'>")
    part, dtd = (tmp_path / "part.xml").as_uri(), (tmp_path / "all.dtd").as_uri()
    text = f"""<!DOCTYPE a SYSTEM "{dtd}" [<!ENTITY own "<b/>"><!ENTITY part SYSTEM "{part}">
        <!ENTITY % more SYSTEM "{dtd}"> %more;]><a>&part;&own;&dash;</a>"""
    assert spelled("xml", text) == ["<a .text <b >b .text >a"]
    assert [each.keep().notes["unread_entities"] for each in documents("xml", text)] == [2]


@pytest.mark.parametrize("length", [3_000, 9_000, 19_000])
def test_a_long_tag_that_expat_puts_off_is_within_the_limit(monkeypatch, length):
    for module in (source, xml):
        monkeypatch.setattr(module, "MAX_TOKEN_BYTES", 20_000)
    with small_pieces(100):
        found = events(f"<a>{'<b/>' * 6_000}<c d='{'x' * length}'/>{'<b/>' * 6_000}</a>")
    assert len(found) == 24_005


def test_limits(monkeypatch):
    levels = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    with pytest.raises(LimitError, match="entities expand"):
        events(f'<!DOCTYPE a [<!ENTITY e0 "{"x" * 100}">{levels}]><a>&e9;</a>')
    assert len(events("<a>" * 50_000 + "</a>" * 50_000)) == 100_000
    monkeypatch.setattr(xml_tags, "MAX_DEPTH", 2)
    with pytest.raises(LimitError, match="input:2: nested deeper"):
        events("<a><a>\n<a/></a></a>")
    monkeypatch.setattr(source, "MAX_TOKEN_BYTES", 50)
    with small_pieces(8):
        assert events(f"<a>{'x' * 200}</a>")
        with pytest.raises(LimitError, match="a tag longer"):
            events(f"<a b='{'x' * 200}'/>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1: .*no element found"),
        ("<a>\n<b></a>", "2: .*column 6: mismatched tag"),
        ("<a>\n<b/>", "2: .*ends before"),
        ("<a/>\n</a>", "2: not well-formed"),
        ("<a>&nbsp;</a>", "1: .*undefined entity"),
        ("<n:a/>", "1: .*unbound prefix"),
        ("<?xml version='1.0' encoding='hex'?><a/>", "1: .*unknown encoding 'hex'"),
        ("<?xml version='1.0' encoding='ascii'?>\n<é/>", "2: not in its declared encoding"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        events(text)


def test_an_undeclared_encoding_is_named_as_a_cause(onps, tmp_path):
    (tmp_path / "a.xml").write_bytes("<a>\ncafé</a>".encode("latin-1"))
    result = onps("canon", tmp_path / "a.xml")
    assert result.status == 2
    assert "a.xml:2" in result.err and "outside the declared encoding" in result.err
