from pathlib import Path

import pytest

from onps.automata import InputError
from onps.empirical.readers.authors import Authors

TABLE = "doc\tauthor\na\tAnn Lee\nb\tBo\n"


@pytest.fixture
def authors(tmp_path):
    def load(text, files="ab"):
        (tmp_path / "authors.tsv").write_bytes(text.encode())
        table = Authors(tmp_path / "authors.tsv")
        return [table.of(Path(f"{file}.txt")) for file in files]

    return load


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("\n", "\r"),
        "\ufeff\n" + TABLE.replace("\n", "\r\n\t\r\n"),
        TABLE.replace("doc\tauthor", " Document\tAUTHORS "),
        TABLE.replace("\t", ";"),
        TABLE.replace(" ", "\xa0 "),
        "Our books\n\n" + TABLE,
        'author,file,doc\n"Ann Lee",x,a\nBo,y,b.txt\n',
        TABLE + "a\tann lee\n",
    ],
)
def test_tables_as_people_save_them(authors, text):
    assert authors(text) == ["Ann Lee", "Bo"]


def test_spellings_of_one_name_are_one_author(authors):
    names = ["é. b. white", "É.B. White", "E\u0301. B.\xa0 WHITE\u200b\0", "E. White"]
    rows = [f"{file}\t{name}\n" for file, name in zip("abcd", names, strict=True)]
    found = authors("doc\tauthor\n" + "".join(rows), "abcd")
    assert found[0] == found[1] == found[2] != found[3]
    assert authors("doc\tauthor\n" + "".join(reversed(rows)), "abcd") == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE + "a\tCy\n", ":4: 'a' is by 'Cy' here, but by 'Ann Lee' on line 2"),
        ("doc,author\na,Lee, Ann\n", ":2: the row has more columns"),
        ('doc\tauthor\na\t"Ann\nb\tBo\n', ":3: a quotation mark"),
        ("doc\tauthor\tauthor\n", ":1: expected the tab-separated columns"),
        ("doc\tauthor\na\t\n", ": no author for 'a'"),
    ],
)
def test_what_cannot_be_told_is_refused(authors, text, message):
    with pytest.raises(InputError, match=f"authors.tsv{message}"):
        authors(text)


def test_rows_with_and_without_the_extension_must_agree(tmp_path):
    (tmp_path / "a.csv").write_text("doc,author\na,Ann\na.txt,Bo\nb,Cy\nb.txt,cy\n")
    authors = Authors(tmp_path / "a.csv")
    assert authors.of(Path("b.txt")) == "Cy"
    with pytest.raises(InputError, match=r":3: 'a.txt' is by 'Bo' here, but by 'Ann' on line 2"):
        authors.of(Path("a.txt"))
