"""Plants one fault in a real document. Plain counts decide what is a fault; no model is asked."""

import random
import string
from collections.abc import Container

ENOUGH = 30
"""How often a rule must have held, with no exception, for the data to fix it."""


def misspelt(name: str, taken: Container[str], generator: random.Random) -> str:
    """The name with one letter changed or added, so that it is none of those taken."""
    while True:
        at, letter = generator.randrange(len(name) + 1), generator.choice(string.ascii_lowercase)
        if (new := name[:at] + letter + name[at + 1 :]) != name and new not in taken:
            return new
