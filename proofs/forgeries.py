"""The mutants of a certificate: the same proof, offered for a statement that is false."""

from collections.abc import Iterator, Mapping
from typing import Any

CertificateJson = Mapping[str, Any]

_MANY_BITS = {"times": "1000", "of": [], "given": []}


def forgeries(document: CertificateJson) -> Iterator[tuple[str, CertificateJson]]:
    """Each change in words, with the certificate that the checker must then reject."""
    match document["kind"]:
        case "bundle":
            for member in document["certificates"]:
                for change, forged in forgeries(member):
                    yield change, {**document, "certificates": [forged]}
        case "rank":
            yield "a higher rank", {**document, "rank": document["rank"] + 1}
            yield "a lower rank", {**document, "rank": document["rank"] - 1}
        case "infinite-rank":
            yield "no final state", {**document, "machine": _without_end(document["machine"])}
        case "equal":
            first, second = document["machines"]
            if first["final"]:
                yield "no final state", {**document, "machines": [_without_end(first), second]}
        case "shannon-proof":
            claim = document["claim"]
            side = "left" if claim["relation"] == "<=" else "right"
            raised = {**claim, side: [*claim[side], _MANY_BITS]}
            yield "bits added to the lesser side", {**document, "claim": raised}


def _without_end(machine: CertificateJson) -> CertificateJson:
    """The machine that gives every word the weight zero."""
    return {**machine, "final": type(machine["final"])()}
