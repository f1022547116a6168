"""Printing the answer to a question that a word can refute."""

from typing import TYPE_CHECKING

import typer

from onps.cli.options import NO
from onps.cli.output import emit, say

if TYPE_CHECKING:
    from onps.automata.programs import Program


def answer(key: str, witness: "Program | None", yes: str, no: str, json: bool) -> None:
    """Say `yes`, or say `no` with the witness and exit. A long witness is left as its program."""
    from onps.automata.programs import MAX_WORD_LENGTH
    from onps.automata.words import show

    if witness is None:
        emit({key: True, "witness": None}) if json else say(yes)
        return
    word = witness.word() if witness.length <= MAX_WORD_LENGTH else None
    if json:
        # Readers of JSON refuse, or round, an integer of thousands of digits.
        length = witness.length if witness.length.bit_length() <= 1000 else None
        emit({key: False, "witness": word, "length": length, "program": witness.to_json()})
    else:
        say(no)
        say(f"{witness!r}, too long to print; --json has the rules" if word is None else show(word))
    raise typer.Exit(NO)
