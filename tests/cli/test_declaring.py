from typing import Annotated, Literal

import pytest
from click import UsageError

from onps.cli.declaring import Argument, Commands, Option


@Commands().command()
def example(
    path: Annotated[str, Argument(metavar="PATH", help="")],
    more: Annotated[list[str] | None, Argument(metavar="[MORE...]", help="")] = None,
    sizes: Annotated[list[int] | None, Option("-B", "--slots", help="")] = None,
    the_rate: Annotated[float, Option(min=0, max=1, help="")] = 0.5,
    method: Annotated[Literal["a", "b"], Option(help="")] = "a",
    values: Annotated[bool, Option(help="")] = True,
    json: Annotated[bool, Option("--json", help="")] = False,
    plain: Annotated[bool | None, Option("--plain/--nested", help="")] = None,
):
    pass


def parsed(line):
    return example.make_context("example", line.split()).params


DEFAULTS = {"path": "p", "more": None, "sizes": None, "the_rate": 0.5, "method": "a"}
DEFAULTS |= {"values": True, "json": False, "plain": None}


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("p", {}),
        ("p q --json r", {"more": ["q", "r"], "json": True}),
        ("p -B 1 --slots=2", {"sizes": [1, 2]}),
        ("p --the-rate 1 --method b", {"the_rate": 1.0, "method": "b"}),
        ("p --no-values --nested", {"values": False, "plain": False}),
    ],
)
def test_annotations_declare_the_parameters(line, changed):
    assert parsed(line) == DEFAULTS | changed


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("", "PATH"),
        ("p -B x", "--slots"),
        ("p --the-rate 2", "--the-rate"),
        ("p --the-rate nan", "--the-rate"),
        ("p --method c", "--method"),
    ],
)
def test_a_bad_value_is_refused_with_its_place(line, place):
    with pytest.raises(UsageError) as refusal:
        parsed(line)
    assert place in refusal.value.format_message()
