"""`python -m paper.notebooks [NAME...]` executes the notebooks into build/paper/notebooks."""

import argparse
import sys

from nbclient.exceptions import CellExecutionError

from paper import BUILD
from paper.notebooks import SOURCES, execute

parser = argparse.ArgumentParser("python -m paper.notebooks", description="Execute the notebooks.")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SOURCES))
names = parser.parse_args().names or list(SOURCES)
if unknown := [name for name in names if name not in SOURCES]:
    parser.error(f"there is no notebook {unknown[0]!r}; choose from {', '.join(SOURCES)}")
for name in names:
    try:
        execute(SOURCES[name], BUILD / "notebooks")
    except CellExecutionError as error:
        sys.exit(f"{name} failed: {error}")
    print(BUILD / "notebooks" / f"{name}.ipynb")
