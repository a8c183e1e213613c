"""What a plan's steps read and write, and how large each thing is."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .frame import FRAME_BYTES, Geometry
from .request import ELEMENT_BYTES, Picture


class Count(NamedTuple):
    """(the geometry's field `of` + `add`) / `per`, rounded up, then by `times`. With no field, that counts as 0."""

    of: str = ""
    add: int = 0
    per: int = 1
    times: int = 1

    def at(self, geometry: Geometry) -> int:
        return -(-((getattr(geometry, self.of) if self.of else 0) + self.add) // self.per) * self.times


ONE = Count(add=1)


class Extent(NamedTuple):
    """A part of a resource: `bytes` for each place of a table."""

    bytes: int
    across: Count = ONE
    down: Count = ONE


class Grid(NamedTuple):
    """Pixels that maps and launches are laid out on. kernels/grids.cl says the same to the kernels."""

    name: str
    follows: str  # "render" or "display"
    width: str
    height: str
    band_rows: str
    side: int = 1  # of one of its places, in pixels

    def across(self, halo: int, per: int) -> Count:
        """Runs of `per` places across the frame and a halo on each side."""
        return Count(self.width, 2 * halo * self.side, per * self.side)

    def down(self, per: int) -> Count:
        return Count(self.height, 0, per * self.side)

    def down_band(self, halo: int, per: int) -> Count:
        return Count(self.band_rows, 2 * halo, per)


RENDER = Grid("RENDER", "render", "width", "height", "band_rows")
DISPLAY = Grid("DISPLAY", "display", "out_width", "out_height", "out_rows")
CELLS = Grid("CELLS", "display", "out_width", "out_height", "band_rows", side=2)  # where temporal networks run


@dataclass(frozen=True)
class Resource:
    """Kernels know it by its name. Each step has `weights` of its own; any other name is one thing in a plan."""

    name: str
    kind: str  # "uniform" or "storage" for a buffer; "texture" to read or "image" to write for a picture
    lifetime: str  # "input", "output", "constant", "scratch" (within a frame) or "persistent" (from frame to frame)
    format: str
    channels: int
    size: tuple[Extent, ...]
    grid: str = "none"
    content: bytes | None = field(default=None, repr=False)  # what it holds before the first frame
    swaps_with: str = ""  # the two trade their memory after each frame
    view_of: str = ""  # it has no memory of its own, and reads what an earlier step of the frame wrote under that name
    filter: str = "nearest"  # "linear" for a texture that needs a bilinear sampler, which clamps to the edge

    @property
    def has_texels(self) -> bool:
        return self.kind in ("texture", "image")

    @property
    def is_picture(self) -> bool:
        """Whether it is one of the caller's."""
        return self.has_texels and self.lifetime in ("input", "output")

    @property
    def key(self) -> object:
        """Plans share a buffer by its name, unless it comes with content."""
        return (self.view_of or self.name) if self.content is None else self

    def bytes_at(self, geometry: Geometry) -> int:
        return sum(part.bytes * part.across.at(geometry) * part.down.at(geometry) for part in self.size)


FRAME = Resource("frame", "uniform", "input", "FRAME", 1, (Extent(FRAME_BYTES),))


def input_picture(picture: Picture, grid: Grid | None = RENDER) -> Resource:
    """With no grid, it is one pixel."""
    size = Extent(picture.bytes, grid.across(0, 1), grid.down(1)) if grid else Extent(picture.bytes)
    follows = grid.follows if grid else "none"
    return Resource(picture.name, "texture", "input", picture.element, picture.channels, (size,), follows)


def output_picture(picture: Picture) -> Resource:
    size = Extent(picture.bytes, DISPLAY.across(0, 1), DISPLAY.down(1))
    return Resource(picture.name, "image", "output", picture.element, picture.channels, (size,), DISPLAY.follows)


def weights_buffer(weights: np.ndarray, kind: str, channels: int) -> Resource:
    element = f"FLOAT{8 * weights.itemsize}"
    return Resource(
        "weights", kind, "constant", element, channels, (Extent(weights.nbytes),), "none", weights.tobytes()
    )


def maps_buffer(grid: Grid, element: str, elements_per_quad: int, halo: int) -> Resource:
    """Holds a band of each map that outlives its launch. A quad is 2x2 places of the grid."""
    size = Extent(elements_per_quad * 4 * ELEMENT_BYTES[element], grid.across(halo, 2), grid.down_band(halo, 2))
    name = "display_" * (grid == DISPLAY) + ("picture" if element == "UINT16" else "maps")
    return Resource(name, "storage", "scratch", element, 4, (size,), grid.follows)


GATE_BLOCKS = 64  # as in kernels/formulas.cl


def gate_buffer(blocks: int, strip_step: int) -> Resource:
    """The gate's own values, then a sum for each row of each strip."""
    sums = Extent(16 * blocks, RENDER.across(0, strip_step), RENDER.down(1))
    return Resource("gate", "storage", "scratch", "FLOAT32", 4, (Extent(16 * GATE_BLOCKS), sums), RENDER.follows)
