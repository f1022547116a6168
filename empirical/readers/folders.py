"""Which files of a folder are documents. Whatever is left out is counted."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from onps.automata.errors import InputError
from onps.automata.files import read_start
from onps.automata.packing import SUFFIXES, unpacked

_OWN_FILE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"onps-')
_START_BYTES = 256


def split_name(path: str) -> tuple[str, str]:
    """A path's stem and its extension in lower case, both less any packing suffix.

    This and the walk work on strings, since `pathlib` takes longer than reading a small file does.
    """
    stem, suffix = os.path.splitext(path)  # noqa: PTH122
    if suffix.lower() in SUFFIXES:
        stem, suffix = os.path.splitext(stem)  # noqa: PTH122
    return stem, suffix.lower()


def files_in(
    folder: str, extensions: Collection[str], exclude: Iterable[str], notes: Counter[str]
) -> list[str]:
    """The files under a folder that have one of these extensions, in sorted order."""
    files = {file: split_name(file) for file in _walk(folder, exclude, notes)}
    annotated = {stem for stem, suffix in files.values() if suffix == ".ann"}
    kept = []
    for file, (stem, suffix) in files.items():
        if suffix == ".txt" and stem in annotated and ".ann" in extensions:
            continue  # the text beside a LitBank annotation is read with it
        if suffix not in extensions:
            notes["other_files"] += 1
        elif file.lower().endswith(SUFFIXES) and file.rpartition(".")[0] in files:
            notes["packed_copies"] += 1  # `gzip --keep` leaves both
        elif suffix == ".json" and is_our_own(file):
            notes["onps_files"] += 1
        else:
            kept.append(file)
    return kept


def is_our_own(file: str) -> bool:
    """Whether it starts as the models, machines and other files that onps writes do."""
    if not file.lower().endswith(SUFFIXES):
        return bool(_OWN_FILE.match(read_start(file, _START_BYTES) or b""))
    try:
        with Path(file).open("rb") as stream:
            return bool(_OWN_FILE.match(unpacked(stream, file).read(_START_BYTES)))
    except (InputError, OSError):
        return False  # its reader will say what is wrong, when its turn comes


def _walk(folder: str, exclude: Iterable[str], notes: Counter[str]) -> list[str]:
    """The regular files under a folder. A folder that is left out counts as one file."""
    patterns = [Path(glob).parts for glob in exclude]
    files: dict[tuple[str, ...], str] = {}  # by the names that lead from the folder to each
    pending: list[tuple[tuple[str, ...], str]] = [((), str(Path(folder)))]
    while pending:
        above, parent = pending.pop()
        try:
            for entry in list(os.scandir(parent)):
                names, path = (*above, entry.name), entry.path.removeprefix(os.curdir + os.sep)
                if any(_matches(names, globs) for globs in patterns):
                    notes["excluded_files"] += 1
                elif entry.name.startswith("."):
                    notes["hidden_files"] += 1
                elif entry.is_dir(follow_symlinks=False):
                    pending.append((names, path))
                elif Path(path).is_file() if entry.is_symlink() else entry.is_file():
                    files[names] = path
                else:
                    notes["special_files"] += 1
        except OSError as error:
            raise InputError(f"{error.filename}: cannot read it: {error.strerror}") from None
    return [files[names] for names in sorted(files)]


def _matches(names: tuple[str, ...], globs: tuple[str, ...]) -> bool:
    return 0 < len(globs) <= len(names) and all(map(fnmatchcase, names[::-1], globs[::-1]))
