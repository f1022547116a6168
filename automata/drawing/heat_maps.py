"""A matrix of weights as a labelled heat map, in plain SVG."""

import math
from collections.abc import Callable, Sequence
from html import escape

from onps.automata.drawing.captions import printable, weight_caption
from onps.automata.weights import Semiring, Weight

MAX_HEAT_MAP_SIDE = 128
"""Of a larger matrix, the top left corner of this size is shown, and the picture says so."""

_LARGEST_WITH_VALUES = 24
_LABEL_WIDTH = 32
_VALUE_WIDTH = 9
_MARGIN = 6
_GLYPH = 0.62  # the width of a monospace character, as a share of the font size
_BLUE, _ORANGE = (0, 90, 160), (196, 78, 0)


def heat_map_svg(
    row_labels: Sequence[str],
    column_labels: Sequence[str],
    entries: Sequence[Sequence[Weight]],
    semiring: Semiring,
) -> str:
    """Zero is white, positive weights are blue and negative ones orange.

    The shade follows the logarithm of the size, where weights have one. A small matrix has its
    values written in the cells, and every cell that is not zero shows its value on hovering.

    >>> from onps.automata.weights import RATIONAL
    >>> heat_map_svg(["ε", "<a"], ["ε"], [[1], [0]], RATIONAL).count("&lt;a")
    1
    """
    side = MAX_HEAT_MAP_SIDE
    rows, columns = (
        [printable(label, _LABEL_WIDTH) for label in labels[:side]]
        for labels in (row_labels, column_labels)
    )
    cells = {
        (i, j): weight
        for i, row in enumerate(entries[:side])
        for j, weight in enumerate(row[:side])
        if not semiring.is_zero(weight)
    }
    roomy = max(len(rows), len(columns)) <= _LARGEST_WITH_VALUES
    values = {at: weight_caption(semiring, w, _VALUE_WIDTH) for at, w in cells.items() if roomy}
    font, high = (12, 24) if roomy else (8, 10)
    wide = max(high, _extent(list(values.values()), font))
    upright = _extent(columns, font) <= wide
    left = _extent(rows, font) + _MARGIN
    top = (2 * font if upright else _extent(columns, font)) + _MARGIN
    right, bottom = left + wide * len(columns), top + high * len(rows)

    parts = [_text(x, left - _MARGIN, top + (i + 0.5) * high, "end") for i, x in enumerate(rows)]
    for j, label in enumerate(columns):
        x = left + (j + 0.5) * wide
        turned = _text(label, x, top - _MARGIN, "start", f"rotate(-90 {x} {top - _MARGIN})")
        parts.append(_text(label, x, top - font, "middle") if upright else turned)
    shade = _shading(semiring, list(cells.values()))
    for (i, j), weight in cells.items():
        x, y, strength = left + j * wide, top + i * high, shade(weight)
        tip = escape(f"{rows[i]} | {columns[j]}: {printable(semiring.format(weight), 80)}")
        parts.append(
            f'<rect x="{x}" y="{y}" width="{wide}" height="{high}" fill="{_colour(strength)}">'
            f"<title>{tip}</title></rect>"
        )
        if roomy:
            ink = "white" if abs(strength) > 0.65 else "black"
            parts.append(_text(values[i, j], x + wide / 2, y + high / 2, "middle", ink=ink))
    grid = [f"M{left} {y}H{right}" for y in range(top, bottom + 1, high)]
    grid += [f"M{x} {top}V{bottom}" for x in range(left, right + 1, wide)]
    parts.append(f'<path d="{"".join(grid)}" stroke="#d8d8d8" stroke-width="0.5"/>')
    if (len(rows), len(columns)) != (len(row_labels), len(column_labels)):
        whole = f"{len(row_labels):,} × {len(column_labels):,}"
        note = f"the first {len(rows)} × {len(columns)} of {whole}"
        parts.append(_text(note, left, bottom + font, "start"))
        right, bottom = max(right, left + _extent([note], font)), bottom + 2 * font
    return _page(parts, right + _MARGIN, bottom + _MARGIN, font)


def _page(parts: list[str], width: int, height: int, font: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="{font}">'
        f'<rect width="{width}" height="{height}" fill="white"/>{"".join(parts)}</svg>'
    )


def _extent(texts: Sequence[str], font: int) -> int:
    return math.ceil(max(map(len, texts), default=0) * font * _GLYPH) + _MARGIN


def _text(text: str, x: float, y: float, anchor: str, turn: str = "", ink: str = "black") -> str:
    transform = f' transform="{turn}"' if turn else ""
    return (
        f'<text x="{x}" y="{y}" dy="0.35em" text-anchor="{anchor}" fill="{ink}"{transform} '
        f'pointer-events="none">{escape(text)}</text>'
    )


def _shading(ring: Semiring, weights: Sequence[Weight]) -> Callable[[Weight], float]:
    """From a weight that is not zero to a strength between −1 and 1."""
    if not ring.has_logarithm:
        return lambda weight: 0.8
    logs = [ring.signed_log(weight)[1] for weight in weights]
    least, most = min(logs, default=0.0), max(logs, default=0.0)

    def strength(weight: Weight) -> float:
        sign, log = ring.signed_log(weight)
        return sign * (0.2 + 0.8 * (log - least) / (most - least) if most > least else 0.8)

    return strength


def _colour(strength: float) -> str:
    full = _BLUE if strength > 0 else _ORANGE
    return "#" + "".join(f"{round(255 - abs(strength) * (255 - part)):02x}" for part in full)
