"""Mutates grammars, DTDs, and Mata and Timbuk files: `python tests/fuzz/machine_files.py SECONDS`.

Each format gets so many seconds of CPU time. A file must be refused with an `OnpsError`, or give a
machine that can be saved and loaded again, within `PATIENCE`. Any other input is printed, and
belongs in `tests/regressions/examples.toml`. An input that takes a reader from one line to another
for the first time is kept, and mutated further. A second argument is the seed.
"""

import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import onps

PATIENCE = 5.0  # seconds of CPU time, with the tracing
LONGEST_KEPT = 1000  # bytes

READERS = re.compile(r"automata.(grammars|weights|formats.(declarations|dtd|foreign|mata|timbuk))")

SAMPLES = {
    "a.grammar": """%brackets '(' ')'  # sums
%start E
E -> E '+' T [1/3] | T [2/3]
T -> '(' E ')' [0.25] | ("x" | 'y' [1/2])+ U? \\
  | [1/8]
U -> 'u'* U [1/2] | ''
""",
    "b.grammar": "%weights gf(5)\n%trees\nS -> S S [2] | 'a' | A\nA -> S*\n",
    "a.dtd": """<?xml version="1.0" encoding="UTF-8"?>
<!ENTITY % in "b | p:c"> <!ENTITY % m SYSTEM "module.ent"> %m; <!-- note -->
<!NOTATION gif SYSTEM "gif"> <!ENTITY logo SYSTEM "a.gif" NDATA gif>
<![INCLUDE[ <!ELEMENT a ((%in;)+, d?, b*)> ]]> <![IGNORE[ <!ELEMENT a ANY> ]]>
<!ELEMENT b (#PCDATA | %in;)*> <!ELEMENT p:c ANY>
<!ATTLIST a xmlns:p CDATA #FIXED "urn:p" xmlns CDATA "urn:a" id ID #IMPLIED p:k (x|y) #REQUIRED>
""",
    "a.mata": '@NFA-explicit\n%Alphabet-enum a "b c"\n%Initial p\n%Final !p & !r\n'
    'p a q\nq "b c" \\\nr\n',
    "b.mata": "@NFA-bits\n# note\n%Initial p | q\n%Final q\np (a1 & !a2) q\nq (!a1 & a2) q\n",
    "a.timbuk": """Ops f:2 g:1 a:0
Automaton A
States p:0 q:0
Final States q
Transitions
a -> p
g(p) -> q
f(p, q) -> q
""",
}

# What each notation has and its samples lack.
WORDS = {
    ".grammar": "%trees\n~%start ~%brackets 'x' 'y'\n~%weights boolean\n~%weights tropical\n"
    "~%weights symbolic t\n~%weights float\n~%weights log\n~%weights integer\n~%weights gf(4)\n"
    "~[0]~[-1]~[1]~[1-t]~[1/0]~[1e400]~[1e-400]~[inf]~[nan]~[t^9]~' '~'ε'~'<a'~'%20'~ -> ~end",
    ".dtd": "EMPTY~ANY~#PCDATA~#REQUIRED~#IMPLIED~xml:lang~xmlns:~q:~IDREFS~NOTATION (gif)~PUBLIC"
    ' "p" ~&#37;~&#38;~&logo;~%m;~a.dtd~UTF-16~latin-1~<?pi x?>~<!ELEMENT e (a,(b|d)?)*>~""',
    ".mata": "%Initial ~%Final ~%States-enum ~%Alphabet-auto\n~%Epsilon ~\\true~\\false~@NFA-bits"
    '~""~" "~ε~%20~\\"~a10~!',
    ".timbuk": "Ops ~States ~Final States ~Transitions ~:0~:3~()~h(q,q,q) -> p\n~# note\n~%~<~ε~٣",
}
EVERYWHERE = "\0~\r~\r\n~\n~\t~ ~\x0c~\x1c~\x85~\xa0~\u2028~\ufeff~é"


def mutated(data, other, words, draw):
    """`data` with a few runs of its tokens replaced, some by those of `other`."""
    pieces, spare = (re.findall(rb"\w+|.", each, re.S) for each in (data, other))
    for _ in range(draw.choice([1, 1, 2, 4])):
        start, taken = draw.randrange(len(pieces) + 1), draw.randrange(len(spare) + 1)
        run = spare[taken : taken + draw.choice([1, 1, 3, 12])]
        word = [draw.choice(words).encode()]
        new = draw.choice([[], run, run, run * 40, word, word, [draw.randbytes(1)]])
        pieces[start : start + draw.choice([0, 1, 1, 5])] = new
    return b"".join(pieces)


def traced(jumps):
    """A function for `sys.settrace` that adds the readers' jumps between lines to a set."""

    def on_call(frame, *_):
        code, last = frame.f_code, None

        def on_line(frame, *_):
            nonlocal last
            jumps.add((code, last, last := frame.f_lineno))
            return on_line

        return on_line if READERS.search(code.co_filename) else None

    return on_call


def outcome_of(path, jumps):
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        sys.settrace(traced(jumps))
        try:
            machine = onps.load(path)
        except onps.OnpsError:
            return "refused"
        finally:
            sys.settrace(None)
        onps.save(machine, copy := path.with_name("copy.json"))
        again = onps.load(copy)
        assert again.alphabet == machine.alphabet
        assert len(again.transitions) == len(machine.transitions)
    except Exception:
        traceback.print_exc()
        print(path.name, path.read_bytes())
        return "failed"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "loaded"


def fuzz(path, seconds, draw):
    """How often each outcome came, for the format of this file."""
    kept = [text.encode() for name, text in SAMPLES.items() if name.endswith(path.suffix)]
    words, jumps, outcomes = f"{WORDS[path.suffix]}~{EVERYWHERE}".split("~"), set(), Counter()
    for data in kept:
        path.write_bytes(data)
        assert outcome_of(path, jumps) == "loaded"
    sound, end = kept.copy(), time.process_time() + seconds
    while time.process_time() < end:
        # Most inputs are refused early, so those that load are the likelier parents.
        parent = draw.choice(draw.choice([sound, sound, kept]))
        path.write_bytes(data := mutated(parent, draw.choice(kept), words, draw))
        known = len(jumps)
        outcomes[outcome := outcome_of(path, jumps)] += 1
        if len(jumps) > known and len(data) <= LONGEST_KEPT and outcome != "failed":
            kept.append(data)
            sound += [data] * (outcome == "loaded")
    print(path.suffix, dict(outcomes), f"{len(jumps)} jumps, {len(kept)} inputs kept", flush=True)
    return outcomes


def out_of_patience(*_):
    raise AssertionError(f"over {PATIENCE} s")


if __name__ == "__main__":
    signal.signal(signal.SIGVTALRM, out_of_patience)
    draw = random.Random(int(sys.argv[2]) if sys.argv[2:] else None)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.ent").write_text("<!ELEMENT d EMPTY>")
        found = [fuzz(Path(folder, "a" + suffix), float(sys.argv[1]), draw) for suffix in WORDS]
    sys.exit(any(outcomes["failed"] for outcomes in found))
