"""Mutates grammars, DTDs, and Mata and Timbuk files: `python tests/fuzz/machine_files.py SECONDS`.

Each must load or be refused with an `OnpsError`, within `PATIENCE`. Any other input is printed, and
belongs in `tests/regressions/examples.toml`. A second argument is the seed.
"""

import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import onps

PATIENCE = 2.0  # seconds of CPU time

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


def mutated(text, draw):
    pieces = re.findall(rb"\w+|.", text.encode(), re.S)
    for _ in range(draw.randint(1, 4)):
        start = draw.randrange(len(pieces) + 1)
        other = draw.randrange(len(pieces) + 1)
        run = pieces[other : other + draw.choice([1, 1, 3, 12])]
        new = draw.choice([[], run, run, run * 40, [draw.randbytes(1)], ["\u2028é".encode()]])
        pieces[start : start + draw.choice([0, 1, 1, 5])] = new
    return b"".join(pieces)


def fuzz(seconds, seed):
    draw, outcomes = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.ent").write_text("<!ELEMENT d EMPTY>")
        for name, text in SAMPLES.items():
            Path(folder, name).write_text(text)
            onps.load(Path(folder, name))
        end = time.process_time() + seconds
        while (start := time.process_time()) < end:
            name = draw.choice([*SAMPLES])
            Path(folder, name).write_bytes(data := mutated(SAMPLES[name], draw))
            try:
                onps.load(Path(folder, name))
                outcome = "loaded"
            except onps.OnpsError:
                outcome = "refused"
            except Exception:
                traceback.print_exc()
                outcome = "failed"
            if outcome == "failed" or time.process_time() - start > PATIENCE:
                outcome = "failed"
                print(name, data)
            outcomes[outcome] += 1
    return outcomes


if __name__ == "__main__":
    found = fuzz(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
    print(dict(found))
    sys.exit(found["failed"] > 0)
