"""DTDs against lxml's validation."""

import copy
import gzip
import random
import re
from io import BytesIO, StringIO

import pytest
from hypothesis import given, strategies as st

import onps
from onps import InputError, LimitError
from onps.automata.formats import declarations, dtd
from onps.empirical.spelling import Speller

etree = pytest.importorskip("lxml.etree")


def word_of(element):
    return tuple(Speller().word(next(onps.read(BytesIO(etree.tostring(element)), "xml"))))


def loaded(folder, text, fragment=""):
    (folder / "a.dtd").write_text(text)
    return onps.load(f"{folder}/a.dtd{fragment}")


@st.composite
def models(draw):
    """Each name stands once, so the model is deterministic, as XML asks."""
    suffix = st.sampled_from(["", "?", "*", "+"])
    items = [
        name + draw(suffix) for name in draw(st.permutations("abc"))[: draw(st.integers(1, 3))]
    ]
    items[:2] = [f"({draw(st.sampled_from(',|')).join(items[:2])}){draw(suffix)}"]
    children = f"({draw(st.sampled_from(',|')).join(items)})"
    return draw(st.sampled_from([children] * 4 + ["EMPTY", "ANY", "(#PCDATA)", "(#PCDATA|b|c)*"]))


@pytest.mark.parametrize("copies", [50_000, -1])
@given(data=st.data())
def test_small_documents_are_valid_when_lxml_says_so(data, copies, tmp_path_factory):
    text = ""
    for name in "abc":
        text += f"<!ELEMENT {name} {data.draw(models())}>"
        for attribute in "yx":
            if use := data.draw(st.sampled_from(["", "#IMPLIED", "'v'", "#REQUIRED"])):
                text += f"<!ATTLIST {name} {attribute} CDATA {use}>"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dtd, "_MOST_COPIES", copies)
        machine = loaded(tmp_path_factory.mktemp("dtd"), text)
    assert machine.is_deterministic or copies < 0
    judge = etree.DTD(StringIO(text))
    for word in small_documents():
        assert machine.weight(word) == judge.validate(etree.XML(onps.to_document(word))), word


def small_documents(seed=0):
    draw = random.Random(seed)

    def element(depth):
        name, word = draw.choice("abc"), [f".@{a}" for a in "xy" if draw.random() < 0.4]
        for _ in range(draw.randrange(depth + 1)):
            word += [".text"] * (draw.random() < 0.15) + element(depth - 1)
        return [f"<{name}", *word, *[".text"] * (draw.random() < 0.15), f">{name}"]

    return [element(2) for _ in range(60)]


NAMESPACES = """
<!ELEMENT html (p, math)> <!ATTLIST html xmlns CDATA #FIXED "urn:h" xmlns:z CDATA "urn:a">
<!ELEMENT math (p)> <!ATTLIST math xmlns CDATA #FIXED "urn:m">
<!ELEMENT p EMPTY> <!ATTLIST p z:k CDATA #REQUIRED xml:lang NMTOKEN #REQUIRED k CDATA #REQUIRED>
"""


def test_namespaces_follow_their_scopes(tmp_path):
    machine = loaded(tmp_path, NAMESPACES, "#html")
    word = onps.operations.shortest_word(machine).word()
    assert [s for s in word if s[0] == "<"] == [
        *("<{urn:h}html", "<{urn:h}p", "<{urn:m}math", "<{urn:m}p")
    ]
    element = etree.XML(onps.to_document(word, dtd=tmp_path / "a.dtd"))
    etree.DTD(StringIO(NAMESPACES)).assertValid(element)
    assert word_of(element) == word
    assert machine.reading.formats == ("xml",)


def test_an_unbound_prefix_is_given_after_the_path(tmp_path):
    text = "<!ELEMENT r:a EMPTY><!ATTLIST r:a xmlns:r CDATA #REQUIRED>"
    with pytest.raises(InputError, match="FILE#xmlns:r=URI"):
        loaded(tmp_path, text)
    assert loaded(tmp_path, text, "#r:a#xmlns:r=urn:r#").weight(["<{urn:r#}a", ">{urn:r#}a"])


def test_modules_and_conditional_sections(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/one.ent").write_text('<!ENTITY % two SYSTEM "../t%20wo.ent">%two;')
    (tmp_path / "t wo.ent").write_text('<!ENTITY % in "b|é"><!ELEMENT é EMPTY>', "utf-16")
    text = """<!ENTITY % one PUBLIC "-//X//EN" "sub/one.ent">%one;<!-- <!ELEMENT a ANY> -->
        <![IGNORE[<!ELEMENT a EMPTY>]]><![INCLUDE[<!ELEMENT a (%in;)+>]]>"""
    expected = "%brackets '<a' '>a' '<é' '>é'\nS -> '<a' ('<é' '>é')+ '>a'"
    assert onps.equivalent(loaded(tmp_path, text, "#a"), onps.grammar(expected, weights="boolean"))


@pytest.mark.parametrize("name", ["../b.ent", "%2e%2e/b.ent", "link.ent", "{}", "file://{}"])
def test_nothing_outside_the_folder_is_opened(name, tmp_path, monkeypatch):
    (outside := tmp_path / "b.ent").write_text("<!ELEMENT a EMPTY>")
    (folder := tmp_path / "in").mkdir()
    (folder / "link.ent").symlink_to(outside)
    monkeypatch.setattr(declarations, "open_input", lambda path: pytest.fail(f"opened {path}"))
    with pytest.raises(InputError, match=r"line 2, column 1: .*(outside|a URL)"):
        loaded(folder, f'<!ENTITY % m SYSTEM "{name.format(outside)}">\n%m;')


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "declares no element"),
        ("\n<!ELEMENT a (b,c|d)>", "line 2, column 17: not a DTD"),
        ("<!ELEMENT a ANY><!ELEMENT a ANY>", "line 1, column 32: the element a is declared twice"),
        ("%m;", "line 1, column 1: the parameter entity %m; is not declared"),
        ("<!ELEMENT a (b %m;)>", "line 1, column 16: the parameter entity %m;"),
        ('<!ENTITY % m "b%n;"><!ELEMENT a (%m;)>', "the entity m uses one that is not declared"),
        ('<!ENTITY % m SYSTEM "no.ent">%m;', "line 1, column 30: the module 'no.ent' is not"),
        ('<!ENTITY % m SYSTEM "a.dtd">%m;', "recursive"),
    ],
)
def test_refusals(text, says, tmp_path):
    with pytest.raises(InputError, match=re.escape(says)):
        loaded(tmp_path, text)


def entities(count, value):
    lines = (f'<!ENTITY % e{i + 1} "{value.format(i)}">' for i in range(count))
    return f'<!ENTITY % e0 "<!-- -->">{"".join(lines)}%e{count};<!ELEMENT a EMPTY>'


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (entities(24, "%e{0};%e{0};"), "entities expand past"),
        (entities(24, "&#37;e{0};&#37;e{0};"), "entities expand past"),
        (
            entities(24, "&e{0};&e{0};")
            .replace("% ", "")
            .replace("<!-- -->", "x" * 9)
            .replace("%e24;", '<!ATTLIST a b CDATA "&e24;">'),
            "entities expand past",
        ),
        (entities(8000, "&#37;e{};"), "8,000 parameter entities"),
        ('<!ENTITY % m SYSTEM "b.ent">' + "%m;" * 1001, "1,000 modules"),
        (" " * (2**23 + 1), "8,388,608 bytes"),
    ],
    ids=range(6),
)
def test_limits(text, says, tmp_path):
    (tmp_path / "b.ent").touch()
    with pytest.raises(LimitError, match=says):
        loaded(tmp_path, text)


def test_depth_needs_no_stack(tmp_path):
    for text in entities(7999, "&#37;e{};"), f"<!ELEMENT a {'(' * 30_000}a?{')' * 30_000}>":
        assert loaded(tmp_path, text).weight(["<a", ">a"])


def mutate(root, draw):
    """One change to the structure, as an editor might make."""
    element, other = draw.sample([e for e in root.iterdescendants() if isinstance(e.tag, str)], 2)
    match draw.randrange(7):
        case 0:
            element.getparent().remove(element)
        case 1:
            element.addnext(copy.deepcopy(element))
        case 2:
            element.getparent().insert(0, element)
        case 3:
            element.tag = other.tag
        case 4:
            element.tail = "words"
        case 5:
            element.attrib.clear()
        case 6:
            element.attrib.update(other.attrib)


def is_valid_in_structure(judge, root):
    """lxml's verdict, less the errors about what a machine leaves out: values and IDs."""
    judge.validate(root)
    left_out = "DTD_ATTRIBUTE_VALUE", "DTD_ATTRIBUTE_DEFAULT", "DTD_ID_REDEFINED", "DTD_UNKNOWN_ID"
    return all(error.type_name in left_out for error in judge.error_log)


def test_real_articles_and_their_mutants(shared):
    path = shared / "data/jats/1.1/JATS-journalpublishing1.dtd"
    machine, judge, draw = onps.load(f"{path}#article"), etree.DTD(str(path)), random.Random(0)
    verdicts = []
    for file in sorted((shared / "data/records/plos").glob("*.gz"))[::30]:
        article = etree.XML(gzip.decompress(file.read_bytes()))
        for count in range(8):
            root = copy.deepcopy(article)
            if count:
                mutate(root, draw)
            verdicts.append(is_valid_in_structure(judge, root))
            assert machine.weight(word_of(root)) == verdicts[-1], (file, judge.error_log)
    assert 5 < sum(verdicts) < len(verdicts) - 5
