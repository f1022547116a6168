"""`--document`, with lxml as the judge of XML."""

import json
from pathlib import Path

import pytest

etree = pytest.importorskip("lxml.etree")

OLD = "<!ELEMENT a (b*)><!ELEMENT b EMPTY><!ATTLIST b kind (up|down) #REQUIRED>"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.dtd").write_text(OLD)
    Path("new.dtd").write_text(OLD.replace("b*", "b?"))


def verdicts(*dtds):
    return [etree.DTD(str(dtd)).validate(etree.parse("out.xml")) for dtd in dtds]


@pytest.mark.parametrize("question", ["subset old.dtd new.dtd", "equiv new.dtd#a old.dtd#a"])
def test_the_document_tells_the_dtds_apart(onps, question):
    assert onps(*question.split(), "--document", "out.xml").status == 1
    assert verdicts("old.dtd", "new.dtd") == [True, False]


def test_yes_writes_nothing(onps):
    assert onps("subset", "new.dtd", "old.dtd", "--document", "out.xml").status == 0
    assert not Path("out.xml").exists()


@pytest.mark.parametrize("output", [[], ["--json"]])
def test_run_validates_by_its_status_when_asked(onps, output):
    Path("one.xml").write_text('<a><b kind="up"/></a>')
    Path("two.xml").write_text('<a><b kind="up"/><b kind="up"/></a>')
    plain = onps("run", "new.dtd", "two.xml", "one.xml", *output)
    strict = onps("run", "new.dtd", "two.xml", "one.xml", "--validate", *output)
    assert (plain.status, strict.status, strict.out) == (0, 1, plain.out)
    assert onps("run", "old.dtd", "two.xml", "one.xml", "--validate", *output).status == 0


def test_json_on_standard_output(onps):
    rules = "%brackets '<object' '>object' '<\":' '>\":'\n"
    rules += "S -> '<object' '<\":' '.null' '>\":' '>object'"
    Path("a.cfg").write_text(rules)
    result = onps("empty", "a.cfg", "--document", "-", "--json")
    assert (result.status, result.json, json.loads(result.err)["empty"]) == (1, {'"': None}, False)


@pytest.mark.parametrize(
    ("target", "says"), [("old.dtd", "one of the inputs"), ("out.json", "no JSON document")]
)
def test_refusals(onps, target, says):
    result = onps("empty", "old.dtd", "--document", target)
    assert result.status == 2 and says in result.err
    assert Path("old.dtd").read_text() == OLD and not Path("out.json").exists()


def test_an_invalid_document_comes_with_a_warning(onps):
    Path("a.dtd").write_text("<!ELEMENT a EMPTY><!ATTLIST a to IDREF #REQUIRED>")
    assert "not valid for a.dtd" in onps("empty", "a.dtd", "--document", "out.xml").err
    assert verdicts("a.dtd") == [False]


@pytest.mark.parametrize("root", ["", "#article"])
def test_jats(onps, shared, root):
    old, new = (shared / f"data/jats/{v}/JATS-journalpublishing1.dtd" for v in ("1.0", "1.1"))
    assert onps("subset", f"{old}{root}", f"{new}{root}").status == 0
    assert onps("subset", f"{new}{root}", f"{old}{root}", "--document", "out.xml").status == 1
    assert verdicts(new, old) == [True, False]
