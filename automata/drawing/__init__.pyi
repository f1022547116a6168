from .graphs import draw as draw, machine_dot as machine_dot, machine_svg as machine_svg
from .heat_maps import heat_map_svg as heat_map_svg
