"""Pictures of machines and of matrices."""

from onps.automata.drawing.graphs import draw, machine_dot, machine_svg
from onps.automata.drawing.heat_maps import heat_map_svg

__all__ = ["draw", "heat_map_svg", "machine_dot", "machine_svg"]
