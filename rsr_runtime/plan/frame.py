"""The kernels' `frame` argument: a band's geometry, then the frame's constants, as 32-bit numbers end to end."""

import struct
from typing import NamedTuple


class Geometry(NamedTuple):
    """What changes only with a frame's shape. Row y, from the top, is row `source_y + y * row_step` of its memory."""

    width: int
    height: int
    out_width: int
    out_height: int
    source_x: int = 0
    source_y: int = 0
    source_pitch: int = 0
    target_x: int = 0
    target_y: int = 0
    target_pitch: int = 0
    row_step: int = 1
    band_top: int = 0  # in rows of the network's grid
    band_rows: int = 0
    out_top: int = 0  # the rows of the output that the band completes
    out_rows: int = 0
    display_motion: int = 0  # 1 if the motion picture is a whole one of the output's size, and not like the colour

    def pack(self) -> bytes:
        return _GEOMETRY.pack(*self)


class Constants(NamedTuple):
    """What may change with every frame, at no cost. Directions are the kernels' own: x is right and y is down."""

    sharpness: float = 0.0
    depth_gain: float = 1.0
    depth_offset: float = 0.0
    reset: float = 0.0
    jitter_x: float = 0.0
    jitter_y: float = 0.0
    motion_scale_x: float = 1.0
    motion_scale_y: float = 1.0
    motion_offset_x: float = 0.0  # added to each scaled vector, in the motion picture's pixels
    motion_offset_y: float = 0.0
    pre_exposure: float = 1.0
    exposure: float = 0.0  # with 0 it comes from the picture `exposure`, and failing that from metering
    # A point was at (last_x, last_y) / last_w in the last frame's clip space. Each is a sum over this frame's clip x
    # and y, the value that `nearness` starts from (1 - depth, depth, or 1 / depth, by its kind), and 1.
    last_x_by_x: float = 1.0
    last_x_by_y: float = 0.0
    last_x_by_depth: float = 0.0
    last_x_by_one: float = 0.0
    last_y_by_x: float = 0.0
    last_y_by_y: float = 1.0
    last_y_by_depth: float = 0.0
    last_y_by_one: float = 0.0
    last_w_by_x: float = 0.0
    last_w_by_y: float = 0.0
    last_w_by_depth: float = 0.0
    last_w_by_one: float = 1.0

    def pack(self) -> bytes:
        return _CONSTANTS.pack(*self)


FRAME_FIELDS = dict.fromkeys(Geometry._fields, "int") | dict.fromkeys(Constants._fields, "float")
FRAME_BYTES = -(-4 * len(FRAME_FIELDS) // 16) * 16  # a uniform block is a whole number of vectors
_GEOMETRY = struct.Struct(f"={len(Geometry._fields)}i")
_CONSTANTS = struct.Struct(f"={len(Constants._fields)}f")
