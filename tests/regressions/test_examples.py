"""Replays every input of `examples.toml` through the command."""

import shlex
import tomllib
from pathlib import Path

import pytest

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=list(EXAMPLES))
def test_an_input_that_once_failed(example, onps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = bytes.fromhex(example["hex"]) if "hex" in example else example["text"].encode()
    Path("input").write_bytes(content)
    result = onps(*shlex.split(example["command"]))
    assert result.status == example["status"], result
    assert example["says"] in result.out + result.err
