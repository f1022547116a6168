"""Notebooks in Jupytext's percent format, and the code that executes them.

A cell that begins `# %% claim="7.1a"` draws a figure for that claim in the report. The Markdown
cell after it is the caption, as plain text.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import jupytext
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

from onps.automata.files import write_atomically

FOLDER = Path(__file__).parent
SOURCES = {path.stem: path for path in sorted(FOLDER.glob("[0-9]*.py"))}

MAX_CELL_SECONDS = 600


class Figure(NamedTuple):
    claim: str
    svg: str
    caption: str


def execute(source: Path, output: Path) -> Any:
    """Run a notebook in a fresh kernel, and write it with its results into the output folder."""
    notebook = jupytext.read(source)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=MAX_CELL_SECONDS,
        resources={"metadata": {"path": FOLDER}},  # where Matplotlib finds `matplotlibrc`
    )
    # With no registered kernels to choose from, Jupyter starts this very interpreter.
    manager = client.create_kernel_manager()
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    manager.transport_encryption = "auto"
    client.execute(cleanup_kc=True)
    output.mkdir(parents=True, exist_ok=True)
    write_atomically(output / f"{source.stem}.ipynb", nbformat.writes(notebook))
    return notebook


def figures(notebook: Any) -> Iterator[Figure]:
    """The figures that an executed notebook gives to the report."""
    for cell, caption in pairwise(notebook.cells):
        if "claim" in cell.metadata:
            pictures = (output.get("data", {}).get("image/svg+xml") for output in cell.outputs)
            (svg,) = filter(None, pictures)
            yield Figure(cell.metadata["claim"], svg, " ".join(caption.source.split()))
