"""State diagrams, laid out by Graphviz.

An edge lists its moves: `a` is internal, `c ↓γ` pushes γ and `r ↑γ` pops it. A weight other than
one follows a slash, on edges, on the arrows into initial states and inside final states.
"""

import os
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import cast

from onps.automata.core.machine import Machine, takes_machines
from onps.automata.core.transitions import Transition
from onps.automata.drawing.captions import printable, weight_caption
from onps.automata.errors import InputError, LimitError
from onps.automata.files import PathLike, write_atomically
from onps.automata.weights import Weight
from onps.automata.words import Kind

MAX_DRAWN_STATES = 200
MAX_DRAWN_EDGES = 600
"""Moves of one kind between the same two states share an edge."""
MAX_LAYOUT_SECONDS = 60

PICTURE_FORMATS = ("dot", "svg", "png", "pdf")

_LINES_ON_AN_EDGE = 24
_CURVED_EDGES = 128
"""Past this many, edges are straight and placed roughly: curves through a tangle take minutes."""
_WIDTH = 40
_FONT = {"fontname": "Helvetica", "fontsize": "12"}
_COLOURS: dict[Kind | None, str] = {Kind.CALL: "#0072b2", Kind.RETURN: "#c44e00"}


def machine_dot(machine: Machine) -> str:
    """The diagram in Graphviz's language. It needs no program, and has no limit on its size.

    >>> from onps.automata import dyck
    >>> 'c1 ↓1' in machine_dot(dyck(1))
    True
    """
    import graphviz

    def label(*lines: str) -> str:
        # Graphviz reads `&lt;` as an entity and `\N` as the node's name, even between quotes.
        escaped = (graphviz.escape(line.replace("&", "&amp;")) for line in lines)
        return cast(str, graphviz.nohtml("\\n".join(escaped)))

    graph = graphviz.Digraph(
        graph_attr={"rankdir": "LR"}, node_attr=_FONT, edge_attr={**_FONT, "arrowsize": "0.7"}
    )
    for state, i in machine.index.items():
        final = _weight(machine, machine.final[state]) if state in machine.final else ""
        lines = printable(state, _WIDTH), *filter(None, [final])
        graph.node(
            f"s{i}",
            label(*lines),
            shape="circle" if max(map(len, lines)) <= 6 else "ellipse",
            peripheries="2" if state in machine.final else "1",
        )
    for state, weight in machine.initial.items():
        i = machine.index[state]
        graph.node(f"start{i}", "", shape="none", width="0", height="0")
        graph.edge(f"start{i}", f"s{i}", label(_weight(machine, weight)))
    for moves in _edges(machine):
        captions = [_caption(machine, move) for move in moves[:_LINES_ON_AN_EDGE]]
        if hidden := len(moves) - len(captions):
            captions.append(f"… and {hidden:,} more")
        ends = f"s{machine.index[moves[0].source]}", f"s{machine.index[moves[0].target]}"
        kinds = {machine.alphabet.kind(move.symbol) for move in moves}
        colour = _COLOURS.get(kinds.pop() if len(kinds) == 1 else None, "black")
        graph.edge(*ends, label(*captions), color=colour, fontcolor=colour)
    return str(graph.source)


def _edges(machine: Machine) -> list[list[Transition]]:
    edges = defaultdict(list)
    for move in machine.transitions:
        # Graphviz draws one loop through the label of another, so a state gets only one.
        kind = None if move.source == move.target else machine.alphabet.kind(move.symbol)
        edges[move.source, move.target, kind].append(move)
    return list(edges.values())


def _weight(machine: Machine, weight: Weight) -> str:
    ring = machine.semiring
    return "" if weight == ring.one else f"/ {weight_caption(ring, weight, _WIDTH)}"


def _caption(machine: Machine, move: Transition) -> str:
    arrow = "↓" if machine.alphabet.kind(move.symbol) is Kind.CALL else "↑"
    stack = "" if move.stack is None else arrow + printable(move.stack, _WIDTH)
    parts = printable(move.symbol, _WIDTH), stack, _weight(machine, move.weight)
    return " ".join(filter(None, parts))


def _render(machine: Machine, picture: str) -> bytes:
    edges = len(_edges(machine))
    if len(machine.states) > MAX_DRAWN_STATES or edges > MAX_DRAWN_EDGES:
        raise LimitError(
            f"{machine!r} is past the limit for a picture, of {MAX_DRAWN_STATES} states and "
            f"{MAX_DRAWN_EDGES} edges; a .dot file has no limit"
        )
    options = ["-Gdpi=144"] * (picture == "png")
    options += ["-Gsplines=line", "-Gnslimit=5"] * (edges > _CURVED_EDGES)
    # The graphviz library runs the same command, but cannot stop a layout that takes too long.
    command = ["dot", f"-T{picture}", *options]
    source = machine_dot(machine).encode()
    try:
        done = subprocess.run(
            command, input=source, capture_output=True, timeout=MAX_LAYOUT_SECONDS
        )
    except FileNotFoundError:
        raise InputError(
            "pictures need the program `dot`: install Graphviz (https://graphviz.org/download/), "
            "or write a .dot file"
        ) from None
    except subprocess.TimeoutExpired:
        raise LimitError(f"the layout passed the limit of {MAX_LAYOUT_SECONDS} seconds") from None
    if done.returncode:
        raise InputError(f"dot failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def machine_svg(machine: Machine) -> str:
    """The diagram as an `<svg>` element. It raises an `OnpsError` if it cannot be drawn."""
    document = _render(machine, "svg").decode()
    return document[document.index("<svg") :]


@takes_machines
def draw(machine: Machine, path: PathLike) -> None:
    """Write the diagram in the format that the extension names. Standard output gets dot."""
    picture = "dot" if os.fspath(path) == "-" else Path(path).suffix.lower().removeprefix(".")
    if picture not in (*PICTURE_FORMATS, "gv"):
        raise InputError(f"{path}: a picture's name ends in .{', .'.join(PICTURE_FORMATS)}")
    is_source = picture in ("dot", "gv")
    write_atomically(path, machine_dot(machine) if is_source else _render(machine, picture))
