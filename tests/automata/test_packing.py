import bz2
import gzip
import io
import lzma
import random

import pytest

from onps.automata import InputError
from onps.automata.packing import unpacked

PACKERS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
CONTENT = random.Random(0).randbytes(70_000) + b"a" * 300_000


def content(data):
    return unpacked(io.BytesIO(data), "file").read()


@pytest.mark.parametrize("data", [b"", b"\x1f", b"BZh9 is plain text", CONTENT], ids=len)
def test_plain_data_is_unchanged(data):
    assert content(data) == data


@pytest.mark.parametrize("pack", PACKERS.values())
def test_members_are_joined(pack):
    assert content(pack(b"")) == b""
    assert content(pack(CONTENT) + pack(b"") + bytes(8) + pack(b"end")) == CONTENT + b"end"


@pytest.mark.parametrize("name", PACKERS)
def test_damage_is_never_taken_for_the_end(name):
    good = PACKERS[name](b"some words\n" * 50)
    flipped = good[:20] + bytes([good[20] ^ 0xFF]) + good[21:]
    for data in (good[:-1], flipped, good + flipped, good + good[:15], good + b"some plain text"):
        with pytest.raises(InputError, match=f"^file: its {name} data is (cut short|damaged)"):
            content(data)


@pytest.mark.parametrize(("name", "start"), [("zip", b"PK\3\4"), ("zstd", b"\x28\xb5\x2f\xfd")])
def test_other_packings_are_named(name, start):
    with pytest.raises(InputError, match=f"packed with {name}; unpack it"):
        content(start + b"rest")
