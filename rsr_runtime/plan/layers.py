"""Reading the nodes' results back out of the layered plan's memory."""

import numpy as np

from ..errors import InputError
from .schedule import Schedule
from .stages import ceil_div


def unpack_maps(schedule: Schedule, memory: bytes) -> dict[str, np.ndarray]:
    """HxWxC arrays from a copy of the `maps` buffer."""
    if len(schedule.bands) > 1:
        raise InputError("the frame went in bands, so its layers were not kept; use a smaller one")
    plan, geometry = schedule.plan, schedule.bands[0].geometry
    grid, halo = plan.grid, plan.band_halo
    elements = np.frombuffer(memory, np.float32 if plan.variant.precision == "float" else np.float16).reshape(-1, 4)
    columns, rows = grid.across(halo, 2).at(geometry), grid.down_band(halo, 2).at(geometry)
    sides = grid.down(1).at(geometry), grid.across(0, 1).at(geometry)
    maps = {}
    for name, place in plan.places.items():
        shape = (ceil_div(place.channels, 4), rows * place.scale2, columns * place.scale2, 4)
        blocks = elements[place.at * columns * rows :][: np.prod(shape[:3])].reshape(shape)
        edge = halo * place.scale2 // 2
        down, across = (slice(edge, edge + ceil_div(side * place.scale2, 2)) for side in sides)
        maps[name] = np.concatenate(blocks[:, down, across], axis=-1)[..., : place.channels]
    return maps
