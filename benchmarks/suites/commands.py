"""Every command and every top-level function, as whole processes, on public data.

Times are by the wall clock, with Python's bytecode and the kernels cached. A small job aims at
3× `python -c "import numpy"`. A large one stands beside a peer where there is one, and otherwise
beside its floor: a process that imports NumPy and parses the same files with the standard library.
A floor leaves out the mathematics, so no row can reach it; it shows what reading does not explain.
A check aims at three times the search that wrote its certificate. A refusal is a job that the
default budget stops, with status 3. The inputs are in the folder that `ONPS_SHARED` names.
`onps study run` trains neural models, and is left out. `convert` removes a machine's epsilon arcs
exactly, which its peer `fstcompile` does not do.

| name | is |
|---|---|
| `tomita.dot`, `sums.dot` | AALpy's third Tomita DFA, and its VPA of arithmetic |
| `bakery.mata.gz`, `bakery2.mata.gz` | two NFAs from model checking, the first within the second |
| `trees.timbuk` | a tree automaton from libvata's tests |
| `jats.dtd`, `jats2.dtd` | the JATS Publishing DTDs 1.0 and 1.1 |
| `wotw.att` | OpenFst's 5-gram model of *The War of the Worlds*, with 144,367 states |
| `packages.jsonl`, `osv.jsonl.gz` | 335 entries of a lock file, and 4,291 Go vulnerabilities |
| `article.xml.gz`, `plos` | one PLOS article, and all of them |
| `story.conllu`, `gum` | one document of GUM, and all of them |
| `packages.json`, `osv.json`, `plos.json` | the models that `fit` learns from those inputs |
"""

import gzip
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Row, agree
from benchmarks.processes import ONPS

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("ONPS_SHARED", ROOT.parent / "shared")).resolve() / "data"
CACHE = ROOT / "build" / "commands"

_BAKERY = "inclusion/words/true-Bakery4pBinEnc-FbOneOne-Nondet-Partial-A-3-{}.mata.gz"
INPUTS = {
    "tomita.dot": "aalpy/tomita/tomita_3.dot",
    "sums.dot": "aalpy/arithmetics.dot",
    "bakery.mata.gz": _BAKERY.format("lhs"),
    "bakery2.mata.gz": _BAKERY.format("rhs"),
    "trees.timbuk": "inclusion/trees/A0053.timbuk",
    "1.0": "jats/1.0",
    "1.1": "jats/1.1",
    "wotw.syms": "openfst/examples/wotw.syms",
    "wotw.txt": "openfst/examples/wotw/wotw.txt",
    "packages.jsonl": "records/packages.jsonl",
    "osv.jsonl.gz": "records/osv.jsonl.gz",
    "article.xml.gz": "records/plos/journal.pmed.0020402.xml.gz",
    "plos": "records/plos",
    "story.conllu": "gum/dep/GUM_bio_byron.conllu",
    "gum": "gum/dep",
}
WRITTEN = {
    "lists.grammar": "%brackets '[' ']'\nL -> '[' L ']' L [1/4] | 'x' L [1/4] | [1/2]\n",
    "lists.txt": "[ x ]\n[ ]\nε\n",
}
DTDS = {
    "jats.dtd": "1.0/JATS-journalpublishing1.dtd#article",
    "jats2.dtd": "1.1/JATS-journalpublishing1.dtd#article",
}

NUMPY = "import numpy"
FLOOR = """
import gzip, json, pathlib, sys, numpy, xml.parsers.expat
for path in (pathlib.Path(name.partition("#")[0]) for name in sys.argv[1:]):
    path = path.parent if path.suffix == ".dtd" else path
    for file in filter(pathlib.Path.is_file, [path, *path.rglob("*")]):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        if ".xml" in file.suffixes:
            xml.parsers.expat.ParserCreate().Parse(data, True)
        elif ".json" in file.suffixes:
            json.loads(data)
        else:
            for line in data.splitlines():
                json.loads(line) if ".jsonl" in file.suffixes else line.split()
"""


class Job(NamedTuple):
    """A command line after `onps`, or a Python expression in the names that `onps` exports."""

    text: str
    peer: str = ""
    """A shell command that does the same, or for a check the job that wrote the certificate."""
    status: int = 0


SMALL = [
    Job("--version"),
    Job("--help"),
    Job("dyck 2 -o dyck.json"),
    Job("convert sums.dot -o sums.json"),
    Job("draw sums.dot -o sums.svg"),
    Job("empty sums.dot", status=1),
    Job("subset sums.dot sums.json"),
    Job("equiv sums.dot sums.json --certificate same.json"),
    Job("rank dyck.json --length 3 --certificate rank.json"),
    Job("check rank.json"),
    Job("reduce tomita.dot -o reduced.json"),
    Job("fit packages.jsonl -o packages.json"),
    Job("run packages.json packages.jsonl"),
    Job("scan packages.json packages.jsonl --rate 0.05", status=1),
    Job("run lists.grammar lists.txt"),
    Job("fit article.xml.gz -o article.json"),
    Job("run article.json article.xml.gz"),
    Job("canon story.conllu"),
    Job("profile story.conllu"),
    Job("train lists.grammar lists.txt -o trained.grammar"),
    Job("mass lists.grammar"),
    Job("next lists.grammar [ x"),
    Job("sample lists.grammar -n 10 --seed 0"),
    Job("best lists.grammar -n 3"),
    Job("expect lists.grammar"),
    Job("series lists.grammar"),
    Job("distance lists.grammar trained.grammar"),
    Job("shannon 'I(X;Y|Z) <= H(X)'"),
    Job("orbits -B 3"),
    Job("verify 6.5"),
    Job("memory held-out --model product --seeds 1"),
    Job("save(load('sums.dot'), 'saved.json')"),
    Job("draw(load('tomita.dot'), 'tomita.svg')"),
    Job("repeat(nest('(', option(word('ab') @ one_of('cd')), ')'), 1, 3)"),
    Job("cut(dyck(2, weights=semiring('gf(7)')), 3)"),
    Job("grammar(open('lists.grammar').read())"),
    Job("rank(load('tomita.dot').over('rational'))"),
    Job("reduce(load('tomita.dot'))"),
    Job("realise(hankel_block(dyck(1, depth=2), 'flat', 3))"),
    Job("check(equivalent(dyck(2), dyck(2)).certificate())"),
    Job("included(load('sums.dot'), load('sums.json'))"),
    Job("learn(dyck(2).weight, dyck(2).alphabet, teacher=dyck(2))"),
    Job("learn_spectral(len, Alphabet(internals='ab'))"),
    Job("mass(load('lists.grammar'))"),
    Job("Predictor(load('lists.grammar')).feed('[x').next()"),
    Job("Mask(load('sums.dot')).allowed()"),
    Job("list(sample(load('lists.grammar'), 10, seed=0))"),
    Job("best_run(load('lists.grammar')), list(best_runs(load('lists.grammar'), 3))"),
    Job("expect(load('lists.grammar'))"),
    Job("series(dyck(1))"),
    Job("distance(load('lists.grammar'), load('trained.grammar'))"),
    Job("train(load('lists.grammar'), 'lists.txt')"),
    Job("list(score(fit('packages.jsonl'), 'packages.jsonl'))"),
    Job("list(scan(load('packages.json'), 'packages.jsonl'))"),
    Job("list(sample_documents(load('packages.json'), 3, seed=0))"),
    Job("list(symbols_of(load('packages.json'), 'packages.jsonl'))"),
    Job("profile(read('story.conllu'))"),
    Job("list(canonicalize(next(read('story.conllu')), 8))"),
    Job("to_document('<p .text >p'.split())"),
    Job("check_laws('viterbi', ['1/2', '2/3', 3])"),
    Job("prove_discipline('fifo', 2)"),
    Job("verify('6.5')"),
]

_SEARCHES = [
    "subset bakery.mata.gz bakery2.mata.gz --certificate bakery.json",
    "subset jats.dtd jats2.dtd --certificate jats.json",
    "rank dyck.json --length 11 --certificate deep.json",
]
_COMPILE = "fstcompile --isymbols=wotw.syms --osymbols=wotw.syms wotw.att wotw.fst"
LARGE = [
    Job("fit osv.jsonl.gz -o osv.json"),
    Job("run osv.json osv.jsonl.gz"),
    Job("scan osv.json osv.jsonl.gz", status=1),
    Job("fit plos -o plos.json"),
    Job("run plos.json plos"),
    Job("scan plos.json plos"),
    Job("run jats.dtd plos"),
    Job("canon gum"),
    Job("profile gum"),
    Job("study split study stories gum --format conllu --per-group 1"),
    Job("dyck 2 --depth 14 -o cut.json"),
    Job("convert wotw.att --semiring tropical -o wotw.json", _COMPILE),
    Job("convert jats.dtd -o jats-machine.json"),
    Job("draw trees.timbuk -o trees.dot"),
    Job("empty jats.dtd", status=1),
    Job("equiv jats.dtd jats2.dtd", status=1),
    *map(Job, _SEARCHES),
    *(Job(f"check {search.split()[-1]}", search) for search in _SEARCHES),
    Job("reduce bakery.mata.gz -o reduced-bakery.json"),
    Job("reduce jats.dtd -o small.json"),
    Job("convert osv.json -o osv.att"),
    Job("mass jats.dtd"),
    Job("mass osv.json"),
    Job("next plos.json '<article'"),
    Job("next jats.dtd --mask '<article'"),
    Job("sample osv.json -n 1000 --seed 0"),
    Job("best osv.json -n 100"),
    Job("expect osv.json"),
    Job("fit wotw.txt --chars -o letters.json"),
    Job("fit wotw.txt --chars --method spectral -o spectral.json"),
    Job("run spectral.json wotw.txt"),
    Job("train article.json article.xml.gz --rounds 5 -o trained.json"),
    Job("distance article.json trained.json"),
    Job("series reduced-bakery.json"),
    Job("shannon 'I(A;B,C,D,E,F,G,H) >= I(A;B) + I(A;C,D|B)'"),
    Job("orbits -B 500 --types 4"),
    Job("save(load('jats.dtd'), 'saved.json')"),
    Job("list(score(fit('plos'), 'plos'))"),
    Job("[list(canonicalize(document, 8)) for document in read('gum')]"),
    Job("prove_discipline('lru', 8)"),
]

REFUSED = [
    Job("dyck 2 --depth 40 -o never.json", status=3),
    Job("rank dyck.json --length 40", status=3),
    Job("rank jats.dtd --field rational", status=3),
    Job("rank bakery.mata.gz --field rational", status=3),
    Job("series trees.timbuk", status=3),
    Job("sample osv.json --length 100000", status=3),
    Job("rank jats.dtd --kind context --field rational", status=3),
    Job("operations.complement(load('trees.timbuk'))", status=3),
    Job("repeat(load('jats.dtd'), 100)", status=3),
    Job("distance plos.json plos.json", status=3),
    Job("cut(load('jats.dtd'), 8)", status=3),
]

_CALL = """
import sys, onps
class Names(dict):
    def __missing__(self, name):
        if name in onps.__all__:
            return getattr(onps, name)
        raise KeyError(name)
try:
    exec(sys.argv[1], Names())
except onps.LimitError:
    sys.exit(3)
"""


def _is_python(text: str) -> bool:
    return "(" in text.split()[0]


def _expanded(text: str) -> str:
    for name, path in DTDS.items():
        text = text.replace(name, path)
    return text


def _command(text: str) -> list[str]:
    if _is_python(text):
        return [sys.executable, "-P", "-c", _CALL, _expanded(text)]
    return [sys.executable, "-P", "-c", ONPS, *shlex.split(_expanded(text))]


def _seconds(command: list[str], folder: Path, status: int = 0) -> float:
    """The best of three runs, or of fewer if they are long. A run that fills a cache is void."""
    caches = {
        "NUMBA_CACHE_DIR": str(CACHE / "kernels"),
        "PYTHONPYCACHEPREFIX": str(CACHE / "python"),
    }
    environment = os.environ | caches | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        shutil.rmtree(folder / "study", ignore_errors=True)  # since a split is made only once
        cached, start = _cached_files(), time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=False
        )
        seconds = time.perf_counter() - start
        agree(done.returncode == status, f"the status of {command[4:]}: {done.stderr[-300:]!r}")
        if _cached_files() == cached:
            times.append(seconds)
    return min(times)


def _cached_files() -> int:
    return sum(len(files) for _, _, files in os.walk(CACHE))


def _title(job: Job) -> str:
    return f"`{'' if _is_python(job.text) else 'onps '}{job.text}`"


def _lay_out(folder: Path) -> None:
    for name, path in INPUTS.items():
        (folder / name).symlink_to(DATA / path)
    for name, text in WRITTEN.items():
        (folder / name).write_text(text, "utf-8")
    packed = (DATA / "openfst/examples/wotw.lm.gz").read_bytes()
    (folder / "wotw.att").write_bytes(gzip.decompress(packed))


def _floor(job: Job, folder: Path) -> float:
    words = shlex.split(_expanded(job.text).translate(str.maketrans("(),[]", "     ")))
    pairs = zip(["", *words], words, strict=False)
    read = [word for before, word in pairs if before not in ("-o", "--certificate")]
    files = [word for word in read if (folder / word.partition("#")[0]).exists()]
    return _seconds([sys.executable, "-c", FLOOR, *files], folder)


def run() -> Iterator[Row]:
    if not all((DATA / path).exists() for path in INPUTS.values()):
        print("commands: skipped, as it needs the public data in ONPS_SHARED")
        return
    with tempfile.TemporaryDirectory() as name:
        _lay_out(folder := Path(name))
        start_up = min(_seconds([sys.executable, "-c", NUMPY], folder) for _ in range(3))
        for job in SMALL:
            if ".svg" not in job.text or shutil.which("dot"):
                seconds = _seconds(_command(job.text), folder, job.status)
                yield Row(f"small: {_title(job)}", seconds, f"`{NUMPY}`", start_up, 1 / 3)
        times: dict[str, float] = {}
        for job in LARGE:
            seconds = times[job.text] = _seconds(_command(job.text), folder, job.status)
            work = f"large: {_title(job)}"
            if job.peer in times:
                yield Row(work, seconds, "its search", times[job.peer], 1 / 3)
            elif job.peer and shutil.which(tool := job.peer.split()[0]):
                yield Row(work, seconds, tool, _seconds(["sh", "-c", job.peer], folder))
            else:
                yield Row(work, seconds, "floor", _floor(job, folder))
        for job in REFUSED:
            seconds = _seconds(_command(job.text), folder, job.status)
            yield Row(f"refusal: {_title(job)}", seconds, limit=5)
