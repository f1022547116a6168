"""Writes the evidence for an answer in the form that `onps.automata.checker` reads."""

from collections.abc import Callable, Iterable
from random import Random
from typing import TYPE_CHECKING, Any

from onps.automata import checker
from onps.automata.algebra.bounds import Finite, Infinite
from onps.automata.algebra.closure import Closure
from onps.automata.algebra.engine import Cell, Entries, Rows
from onps.automata.algebra.matrices import exact_field, to_polynomials
from onps.automata.algebra.scalars import Image, Quotient, Scalar, random_image, scalars_of
from onps.automata.algebra.spans import Hankel, Summaries, WordRule, prune
from onps.automata.core.machine import Machine
from onps.automata.formats.native import to_document
from onps.automata.programs import Program
from onps.automata.weights import BOOLEAN, RationalFunctions, Weight

if TYPE_CHECKING:
    from onps.automata.antichains.driver import Antichains

JsonObject = dict[str, Any]
_CellKey = Callable[[Cell], list[Any]]


def is_about(certificate: JsonObject, machine: Machine) -> bool:
    """Whether a valid certificate holds this very machine: its names, order, weights and field."""
    is_boolean = machine.semiring.is_boolean
    document = _language(machine) if is_boolean else _Writer(machine).machine(machine)
    # Version 1 recorded no reading. Only a comparison over all words can turn on one.
    unrecorded = {key: part for key, part in document.items() if key != "reading"} | {"version": 1}
    for each in certificate.get("certificates", [certificate]):
        held = each.get("machines", [each.get("machine")])
        matters = each["kind"] in ("equal", "included", "not-included") and (
            machine.reading.unknown or machine.reading.normalised
        )
        if document in held or (unrecorded in held and not matters):
            return True
    return False


def finite_rank(machine: Machine, kind: str, length: int | None, proof: Finite) -> JsonObject:
    writer, exact, depths = _Writer(machine), proof.exact, proof.depths
    upper: JsonObject = dict.fromkeys(["summaries", "depths", "forward", "backward", "pairing"])

    def configuration(cell: Cell) -> list[Any]:
        state, stack = (proof.configurations or [])[cell[1]]
        return [0, state, *stack]

    key: _CellKey = list if proof.configurations is None else configuration
    if exact is not None:
        if exact.needs_summaries:
            upper["summaries"] = writer.summaries(exact.summaries)
        if "forward" in proof.parts and not exact.is_context:
            upper["forward"] = writer.span(exact.forward.layers, key)
        if "backward" in proof.parts:
            upper["backward"] = writer.span(exact.backward.layers, key)
        if "pairing" in proof.parts:
            upper["pairing"] = writer.span([(0, exact.pairing)])
    if depths is not None:
        upper["summaries"] = writer.summaries(depths.summaries)
        upper["depths"] = [writer.span(ideal.layers) for ideal in depths.chain]
    return _certificate(
        "rank",
        matrix=kind,
        length=length,
        rank=proof.rank,
        machine=writer.machine(machine),
        lower={"image": _image(proof.image), **_words(proof.found, kind)},
        upper=upper,
    )


def infinite_rank(machine: Machine, proof: Infinite) -> JsonObject:
    rules = proof.depths.deep_word(len(machine.states) ** 2)
    witness = _witness(rules, len(rules) - 1, proof.image)
    return _certificate("infinite-rank", machine=_Writer(machine).machine(machine), witness=witness)


def equal(machines: tuple[Machine, Machine], summaries: Summaries) -> JsonObject:
    writer = _Writer(machines[0])
    documents = list(map(writer.machine, machines))
    return _certificate("equal", machines=documents, summaries=writer.summaries(summaries))


def different(
    machines: tuple[Machine, Machine], rules: list[WordRule], word: int, image: Image | None
) -> JsonObject:
    documents = list(map(_Writer(machines[0]).machine, machines))
    return _certificate("different", machines=documents, witness=_witness(rules, word, image))


def included(machines: tuple[Machine, Machine], proofs: list["Antichains"]) -> JsonObject:
    """With a second proof, for the other way, the two languages are equal."""
    records = [
        {
            "sets": [[[*summary] for summary in each] for each in proof.sets],
            "contexts": [
                {"left": state, "right": entered, "items": [[*item] for item in items]}
                for state, entered, items in proof.contexts
            ],
        }
        for proof in proofs
    ]
    return _certificate("included", machines=[*map(_language, machines)], antichains=records)


def not_included(machines: tuple[Machine, Machine], word: Program) -> JsonObject:
    witness = _witness([*word.rules], len(word.rules) - 1, None)
    return _certificate("not-included", machines=[*map(_language, machines)], witness=witness)


def _language(machine: Machine) -> JsonObject:
    """A Boolean machine's file, with every weight written."""
    document = to_document(machine.expand().over(BOOLEAN))
    for part in ("initial", "final"):
        document[part] = dict.fromkeys(document[part], "1")
    for entry in document["transitions"]:
        entry["weight"] = "1"
    return document


def _certificate(kind: str, **body: Any) -> JsonObject:
    """Its version is the latest of its machines'."""
    version = max(each["version"] for each in body.get("machines") or [body["machine"]])
    return {"format": checker.FORMAT, "version": version, "kind": kind, **body}


def _image(image: Image | None) -> JsonObject | None:
    return None if image is None else {"prime": str(image.prime), "point": [*map(str, image.point)]}


def _witness(rules: list[WordRule], word: int, image: Image | None) -> JsonObject:
    """The word's first factors stay out of the program: they need a vector and no matrix."""
    factors = []
    while len(rules[word]) == 2:
        word, last = rules[word]
        factors.append(last)
    factors.append(word)
    program, new = prune(rules, factors)
    return {"image": _image(image), "program": program, "word": [new[k] for k in factors[::-1]]}


def _words(found: Hankel, kind: str) -> JsonObject:
    """The rows and columns of a block of full rank, each as one step from an earlier one."""
    rules = found.summaries.rules

    def tree(span: Closure) -> list[list[Any]]:
        return [[element.parent, *element.step] for element in span.basis[1:]]

    rows: list[list[Any]]
    columns = tree(found.backward)
    if found.is_context:
        rows = [[0, "right", word] for word in found.summaries.words[1:]]
    else:
        rows = tree(found.forward)
    named = [step for step in rows + columns if step[1] != "nest"]
    program, new = prune(rules, () if kind == "flat" else (step[2] for step in named))
    for step in named:
        step[1:] = ("symbol", *rules[step[2]]) if kind == "flat" else (step[1], new[step[2]])
    return {"program": program, "rows": rows, "columns": columns}


class _Writer:
    """Turns the numbers of one field into text."""

    def __init__(self, machine: Machine) -> None:
        self.field = exact_field(machine.semiring, "a certificate")
        self.scalars = scalars_of(self.field)
        self.random = Random(0)

    def machine(self, machine: Machine) -> JsonObject:
        """A machine file with every weight written, and in the one form that the checker reads."""
        document = to_document(machine)
        for part, vector in (("initial", machine.initial), ("final", machine.final)):
            document[part] = {state: self._weight(weight) for state, weight in vector.items()}
        for entry, move in zip(document["transitions"], machine.transitions, strict=True):
            entry["weight"] = self._weight(move.weight)
        self.random.seed(checker.fingerprint(document))
        return document

    def _weight(self, weight: Weight) -> str:
        if not isinstance(self.field, RationalFunctions):
            return self.field.format(weight)
        top, bottom = (self._polynomial(x.terms()) for x in to_polynomials(weight, self.field))
        return top if bottom == "1" else f"({top})/({bottom})"

    def _polynomial(self, terms: Iterable[tuple[Any, Any]]) -> str:
        names = self.field.header["parameters"]
        return " + ".join(
            "*".join([str(c), *(f"{x}^{k}" for x, k in zip(names, powers, strict=True) if k)])
            for powers, c in terms
        )

    def _whole(self, value: Scalar) -> str:
        if isinstance(value, Quotient):
            return self._polynomial(value.top.terms())
        if self.field.characteristic:
            return self.field.format(self.scalars.lower(value))
        return str(value)

    def _vector(self, entries: Entries, key: _CellKey) -> list[list[Any]]:
        return [[*key(cell), self._whole(value)] for cell, value in entries.items()]

    def span(self, layers: list[tuple[int, Rows]], key: _CellKey = list) -> list[JsonObject]:
        """Each row begins with its pivot."""
        return [
            {"length": length, "rows": [self._vector({p: r[p]} | r, key) for p, r in rows.items()]}
            for length, rows in layers
            if rows
        ]

    def summaries(self, summaries: Summaries) -> JsonObject:
        span = self.span(summaries.span.layers, lambda cell: [summaries.rows[cell[0]], cell[1]])
        generators = None
        if summaries.whole and summaries.nests and summaries.span.length is None:
            matrices = []
            for operator in summaries.operators:
                entries = summaries.view.engine.entries(operator.value)
                entries = {cell: self.scalars.one * x for cell, x in entries.items()}
                scale = self.scalars.denominator(entries.values())
                matrices.append(self._vector({c: x * scale for c, x in entries.items()}, list))
            finite = self.field.characteristic
            image = None if finite else random_image(self.random, self.scalars.parameters, 61)
            generators = {"image": _image(image), "matrices": matrices}
        return {"whole": summaries.whole, "span": span, "generators": generators}
