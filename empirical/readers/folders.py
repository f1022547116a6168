"""Which files of a folder are documents. Whatever is left out is counted."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from onps.automata.errors import InputError
from onps.automata.files import open_input
from onps.automata.packing import plain_name, unpacked

_OWN_FILE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"onps-')


def extension(path: str | Path) -> str:
    """In lower case, with the dot, and from before any packing suffix."""
    return plain_name(path).suffix.lower()


def files_in(
    folder: str, extensions: Collection[str], exclude: Iterable[str], notes: Counter[str]
) -> list[Path]:
    """The files under a folder that have one of these extensions, in sorted order."""
    files = {file: plain_name(file) for file in _walk(folder, exclude, notes)}
    # The text beside a LitBank annotation is read with it, and is not a file of words.
    companions = {
        plain.with_suffix(".txt")
        for plain in files.values()
        if plain.suffix.lower() == ".ann" and ".ann" in extensions
    }
    kept: dict[Path, Path] = {}
    for file, plain in files.items():
        if plain in companions:
            continue
        if plain.suffix.lower() not in extensions:
            notes["other_files"] += 1
        elif plain in kept:  # `gzip --keep` leaves both, and the plain one sorts first
            notes["packed_copies"] += 1
        elif plain.suffix.lower() == ".json" and _is_our_own(file):
            notes["onps_files"] += 1
        else:
            kept[plain] = file
    return list(kept.values())


def _is_our_own(file: Path) -> bool:
    """Whether it starts as the models, machines and other files that onps writes do."""
    try:
        with open_input(file) as stream:
            return bool(_OWN_FILE.match(unpacked(stream, file).read(256)))
    except InputError:
        return False  # its reader will say what is wrong, when its turn comes


def _walk(folder: str, exclude: Iterable[str], notes: Counter[str]) -> list[Path]:
    """The regular files under a folder. A folder that is left out counts as one file."""
    patterns = [Path(glob).parts for glob in exclude]

    def is_kept(path: Path, is_folder: bool) -> bool:
        names = path.relative_to(folder).parts
        if any(
            0 < len(globs) <= len(names) and all(map(fnmatchcase, names[::-1], globs[::-1]))
            for globs in patterns
        ):
            notes["excluded_files"] += 1
        elif path.name.startswith("."):
            notes["hidden_files"] += 1
        elif path.is_symlink() if is_folder else not path.is_file():
            notes["special_files"] += 1
        else:
            return True
        return False

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}")

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if is_kept(Path(parent, name), is_folder=True)]
        files += (file for name in names if is_kept(file := Path(parent, name), is_folder=False))
    return sorted(files, key=lambda file: file.parts)
