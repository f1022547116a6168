"""`python -m onps.proofs.kernel` installs the pinned Lean, unless it is there already."""

import sys

from onps.automata import InputError
from onps.proofs.kernel.toolchain import install

if __name__ == "__main__":
    try:
        print(f"using {install()}")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
