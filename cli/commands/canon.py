"""`onps canon`."""

from typing import TYPE_CHECKING

import typer

from onps.cli.inputs import Chars, Exclude, InputFormat, Inputs, Policy, Slots
from onps.cli.options import Json
from onps.cli.output import emit, say

if TYPE_CHECKING:
    from onps.formal.registers import CanonicalSymbol

app = typer.Typer()


@app.command()
def canon(
    inputs: Inputs,
    slots: Slots = 8,
    policy: Policy = "lru",
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    json: Json = False,
) -> None:
    """Print each event, with names replaced by register codes."""
    from onps.empirical.readers import read
    from onps.formal.registers.compiled import canonicalize

    for number, document in enumerate(read(inputs, format, exclude=exclude or (), chars=chars)):
        if number and not json:
            say()
        for symbol in canonicalize(document, slots, policy, source=document.path):
            if json:
                emit({**_record(symbol), "document": number})
            else:
                say(str(symbol))


def _record(symbol: "CanonicalSymbol") -> dict[str, object]:
    if symbol.code in ("call", "return", "symbol"):
        return {"code": symbol.code, "label": symbol.label}
    slot = {} if symbol.code == "overflow" else {"slot": symbol.slot}
    name = {"type": symbol.type, "pin": symbol.pin, "attributes": symbol.attributes}
    return {"code": symbol.code, **slot, **name}
