"""The real documents that models are fitted on, and their split into training and held-out."""

import gzip
import os
import random
import sysconfig
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from onps.empirical.readers import sources

FOLDER = Path(os.environ.get("ONPS_SHARED", Path(__file__).parents[2] / "shared"), "data/records")
RECORDS = {
    "osv": "osv.jsonl.gz",
    "css": "css-properties.jsonl.gz",
    "packages": "packages.jsonl",
    "flights": "flights.jsonl.gz",
}
NAMES = (*RECORDS, "plos", "stdlib")

LIBRARY = sysconfig.get_path("stdlib")
NOT_LIBRARY = ("test", "site-packages")

_PEERS = ("genson", "jsonschema_rs", "lxml", "orjson", "pyppmd", "simdjson")
_Item = TypeVar("_Item")


def available(suite: str) -> bool:
    """Whether the data and the peers are here. If not, it says so."""
    if not (found := FOLDER.is_dir() and all(map(find_spec, _PEERS))):
        print(f"{suite}: skipped, as it needs the bench extra and the records in ONPS_SHARED")
    return found


def records(name: str) -> list[str]:
    """The lines of a JSON data set."""
    path = FOLDER / RECORDS[name]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n") for line in lines]


def articles() -> list[Path]:
    return sorted((FOLDER / "plos").glob("*.xml.gz"))


def library_files() -> list[Path]:
    return [source.file for source in sources(LIBRARY, "python", exclude=NOT_LIBRARY)]


def split(documents: Sequence[_Item], seed: int = 0) -> tuple[list[_Item], list[_Item]]:
    """A random two thirds, and the rest."""
    shuffled, cut = random.Random(seed).sample(documents, len(documents)), 2 * len(documents) // 3
    return shuffled[:cut], shuffled[cut:]


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path
