"""A plan applied to one size of frame: bands, launch sizes and memory."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from .stages import ceil_div, round_up
from .steps import Plan, Step
from .variants import Traits

GATE_BLOCKS = 64
JOBS_PER_WORKER = 6
MIN_JOB_ROWS = 64
MIN_BAND_ROWS = 8


class FrameValues(NamedTuple):
    """The kernels' `frame` argument. Row y of a frame is row `source_y + y * row_step` of its memory."""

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
    band_top: int = 0
    band_rows: int = 0
    out_top: int = 0
    out_rows: int = 0
    strips: int = 1
    job_rows: int = 0
    sharpness: float = 0.0
    depth_gain: float = 1.0
    depth_offset: float = 0.0

    def pack(self) -> bytes:
        return _LAYOUT.pack(*self)


FRAME_FIELDS = {name: kind.__name__ for name, kind in FrameValues.__annotations__.items()}
_LAYOUT = struct.Struct("".join(kind[0] for kind in FRAME_FIELDS.values()))


class Launch(NamedTuple):
    step: int
    groups: tuple[int, int]


class Band(NamedTuple):
    """Launches that share their `frame` argument. They complete `values.out_rows` rows of the output."""

    values: FrameValues
    launches: tuple[Launch, ...]


@dataclass(frozen=True)
class Schedule:
    bands: tuple[Band, ...]
    map_bytes: int
    gate_bytes: int


def make_schedule(
    plan: Plan, frame: FrameValues, largest: FrameValues, traits: Traits, banded_target: bool = False
) -> Schedule:
    """Its memory suffices for `largest` too. With `banded_target`, a band's output must also fit in a buffer."""
    own, roomy = (_schedule(plan, values, traits, banded_target) for values in (frame, largest))
    return Schedule(own.bands, max(own.map_bytes, roomy.map_bytes), max(own.gate_bytes, roomy.gate_bytes))


def _schedule(plan: Plan, frame: FrameValues, traits: Traits, banded_target: bool) -> Schedule:
    frame = frame._replace(strips=ceil_div(frame.width, plan.strip_step) if plan.strip_step else 1)
    # Resampling reads two of the larger pixels to each side, and one more for sharpening.
    overlap = round_up(ceil_div(4 * frame.height, frame.out_height) + 3, 2) if plan.request.resample else 0
    target_row = banded_target * plan.request.pixels.target_bytes * frame.out_width * frame.out_height / frame.height

    def map_bytes(rows: int) -> int:
        rows = round_up(min(rows + 2 * overlap, frame.height), 2)
        cells = (round_up(frame.width, 2) + 2 * plan.apron) * (rows + 2 * plan.apron) // 4
        return cells * plan.cell_bytes + frame.strips * (rows // 2 + plan.spill_apron) * plan.spill_bytes

    rows, count = round_up(frame.height, 2), 1
    while rows > MIN_BAND_ROWS and max(map_bytes(rows), rows * target_row) > traits.buffer_limit:
        count += 1
        rows = round_up(ceil_div(frame.height, count), 2)
    tops = range(0, frame.height, rows)
    bands = [_band_values(frame, top, min(top + rows, frame.height), overlap, traits) for top in tops]

    def band(values: FrameValues, steps: list[int]) -> Band:
        return Band(values, tuple(Launch(index, _groups(plan.steps[index], values, traits)) for index in steps))

    everything = list(range(len(plan.steps)))
    gate = next((index for index in everything if plan.steps[index].grid == "single"), None)
    passes = []
    if gate is not None and len(bands) > 1:  # the gate needs every band's sums before any band can finish
        passes = [band(values._replace(out_rows=0), everything[:gate]) for values in bands]
        passes.append(band(frame, [gate]))
        everything.remove(gate)
    passes += [band(values, everything) for values in bands if values.out_rows]
    gate_bytes = 16 * (GATE_BLOCKS + frame.height * frame.strips * plan.gate_blocks)
    # A smaller frame in fewer bands may come closer to the limit, and must find its memory there already.
    reserve = min(map_bytes(frame.height), traits.buffer_limit)
    return Schedule(tuple(passes), max(map_bytes(rows), reserve), gate_bytes)


def _band_values(frame: FrameValues, top: int, bottom: int, overlap: int, traits: Traits) -> FrameValues:
    out_top, out_bottom = (row * frame.out_height // frame.height for row in (top, bottom))
    top, bottom = max(top - overlap, 0), min(bottom + overlap, frame.height)
    # Short jobs keep every core busy to the end, but each repeats a few rows to fill its rings.
    chunks = ceil_div(JOBS_PER_WORKER * traits.workers, frame.strips) if traits.workers > 1 else 1
    job_rows = round_up(max(ceil_div(bottom - top, chunks), MIN_JOB_ROWS), 4)
    return frame._replace(
        band_top=top, band_rows=bottom - top, out_top=out_top, out_rows=out_bottom - out_top, job_rows=job_rows
    )


def _groups(step: Step, values: FrameValues, traits: Traits) -> tuple[int, int]:
    match step.grid:
        case "tile":
            width, height = (round_up(side, 2) + 2 * step.apron for side in (values.width, values.band_rows))
        case "output":
            width, height = (side + 2 * step.apron for side in (values.out_width, values.out_rows))
        case "row":
            return 1, values.band_rows
        case "worker":
            return traits.workers, 1
        case _:
            return 1, 1
    return ceil_div(width, step.tile[0]), ceil_div(height, step.tile[1])
