"""A study's JSON files, and its cache of weights and figures."""

import hashlib
import inspect
import io
import json
import re
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from onps import automata, empirical, formal
from onps.automata.errors import InputError
from onps.automata.files import PathLike, read_text, write_atomically
from onps.empirical.predictors import Predictor, Stream

VERSION = 1

_Stored = TypeVar("_Stored")
_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")


def load(path: PathLike, schema: type[_Stored]) -> _Stored:
    text = read_text(path)
    try:
        stored = msgspec.json.decode(text, type=schema)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from None
    if (found := getattr(stored, "version", VERSION)) != VERSION:
        raise InputError(f"{path}: this release reads version {VERSION}, not {found}")
    return stored


def save(path: PathLike, stored: object) -> None:
    text = json.dumps(msgspec.to_builtins(stored), indent=1, allow_nan=False)
    text = _NUMBERS.sub(lambda match: " ".join(match[0].split()), text)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text + "\n")


def rounded(value: Any) -> Any:
    """JSON values with each float at seven significant digits. Only a zero becomes 0."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value


def digest(streams: Sequence[Stream]) -> str:
    """A fingerprint of exactly what a predictor is given."""
    state = hashlib.sha256()
    for stream in streams:
        numbers = np.concatenate([[len(stream)], stream.symbols, stream.words])
        state.update(numbers.astype("<i8").tobytes())
    return state.hexdigest()[:16]


def _sources() -> list[Path]:
    """The code that a study's weights and figures may depend on."""
    layers = (Path(inspect.getfile(layer)).parent for layer in (automata, formal, empirical))
    return [path for layer in layers for path in sorted(layer.rglob("*.py"))]


class Cache:
    """Fits and measures once for the same settings, documents and code, so a study resumes."""

    def __init__(self, folder: PathLike, report: Callable[[str], None]) -> None:
        self.folder, self.report = Path(folder), report
        self._code = hashlib.sha256(b"".join(map(Path.read_bytes, _sources()))).digest()

    def _path(self, key: str, suffix: str) -> Path:
        return self.folder / (hashlib.sha256(self._code + key.encode()).hexdigest()[:24] + suffix)

    def figures(self, key: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if not (path := self._path(key, ".json")).exists():
            save(path, compute())
        return load(path, dict[str, Any])

    def fit(self, predictor: Predictor, streams: Sequence[Stream]) -> Predictor:
        path = self._path(f"{predictor!r} {predictor.targets!r} {digest(streams)}", ".npz")
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
                predictor.weights = dict(stored)
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            start = time.process_time()
            predictor.fit(streams)
            self.report(f"fitted {predictor!r} in {time.process_time() - start:.0f} s")
            content = io.BytesIO()
            np.savez(content, **predictor.weights)  # type: ignore[arg-type]
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content.getvalue())
        return predictor
