"""Naming the formats that are known and not read, once a reader has refused a file."""

import re

FST_MAGIC = b"\xd6\xfd\xb2\x7e"
"""How a binary file of OpenFst starts."""

_HEAD_BYTES = 1 << 12

_UNREAD = {
    rb"(?ms:.*?^\\data\\\s*$)": (
        "an ARPA language model",
        "make an FST of it with OpenGrm's `ngramread --ARPA` or Kaldi's `arpa2fst`",
    ),
    rb"mmap lm ": ("a binary KenLM model", "make an FST of its ARPA file"),
    rb"##foma-net": ("foma's binary file", "use foma's `write att`"),
    rb"HFST3?\0": ("HFST's binary file", "use `hfst-fst2txt`"),
    rb"(?:#[^\n]*\n)*network\(": ("a network in Prolog form", "use foma's `write att`"),
    rb"\x5c\xf3\xb2\x7e|\x5c\x51\x56\x00": ("an OpenFst archive", "use `farextract`"),
    rb"[!-~]+ (?:\0B)?\xd6\xfd\xb2\x7e": ("a Kaldi archive", "take one FST out of it"),
    rb"\S+ *\r?\n\d+\s+\d+\s+\S+\s+(?:\S+\s+)?[-+.\de]+,[-+.\de]+": (
        "a Kaldi lattice",
        "use `lattice-to-fst`, and take one FST out of the archive",
    ),
    rb"(?:#[^\n]*\n)*VERSION=": ("an HTK lattice", "write it as AT&T text"),
    rb"HOA:": ("an ω-automaton in the HOA format", "machines here read finite words"),
    rb"I: \(state\)": ("a PAutomaC target machine", "write it as AT&T text"),
    rb"(?s:<.*?<structure>)": ("a JFLAP file", "write it as AT&T text"),
    rb"\x80[\x02-\x05]": ("a Python pickle", "loading one can run any code"),
    rb"version https://git-lfs": ("a Git LFS pointer", "fetch the file with `git lfs pull`"),
}


def other_format(data: bytes) -> str | None:
    """What the file is, and what to do about it, if its first bytes tell.

    >>> other_format(b"HOA: v1")
    'this is an ω-automaton in the HOA format, which onps does not read; machines here ...'
    """
    head = data[:_HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    for pattern, (name, remedy) in _UNREAD.items():
        if re.match(pattern, head):
            return f"this is {name}, which onps does not read; {remedy}"
    return None
