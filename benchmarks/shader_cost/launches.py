"""The launches of one frame, and how to count a whole launch."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from rsr_runtime.model import Model
from rsr_runtime.model.temporal import CONSTANTS
from rsr_runtime.plan import Picture, PixelFormat, Request, Step, Traits, Variant, make_plan
from rsr_runtime.plan.frame import Constants, Geometry
from rsr_runtime.plan.request import resampling
from rsr_runtime.plan.schedule import Schedule, make_schedule
from rsr_runtime.plan.source import glsl_source, opencl_source
from rsr_runtime.plan.steps import picture_traffic

from .wave import Tally

CACHE_LINE = 64  # bytes
PLANES = {
    "depth": Picture("depth", "FLOAT32", 1),
    "motion": Picture("motion", "FLOAT16", 2),
    "reactive": Picture("reactive", "UINT8", 1),
}
Size = tuple[int, int]


class Launch(NamedTuple):
    name: str
    glsl: str
    opencl: str
    frame: bytes
    groups: tuple[int, int]
    group_size: int
    traffic: float  # bytes that must pass device memory


class Cost(NamedTuple):
    tally: Tally
    registers: int
    scratch: int
    shared_bytes: int
    waves: int


class Frame(NamedTuple):
    """What a game hands over: RGBA8 or RGBA16F textures, within the limits that an export assumes."""

    size: Size = (960, 540)
    display: Size = (1920, 1080)
    sharpness: float = 0
    hdr: bool = False
    alpha: bool = False
    planes: tuple[str, ...] = ("depth", "motion")  # of a temporal model


def frame_schedule(model: Model, variant: Variant, frame: Frame) -> Schedule:
    raw = model.task == "isp"
    channels = 4 if raw or frame.alpha else 3
    request = Request(
        PixelFormat("FLOAT16" if frame.hdr else "UINT8", channels, hdr=frame.hdr, raw=raw, rgba_target=True),
        planes=tuple(PLANES[name] for name in frame.planes if model.temporal),
        sharpen=frame.sharpness > 0,
        resample=resampling(model, frame.size, frame.display),
        shows_kept=model.temporal,
    )
    return make_schedule(make_plan(model, request, Traits(), variant), Geometry(*frame.size, *frame.display))


def frame_launches(model: Model, variant: Variant, frame: Frame) -> list[Launch]:
    schedule = frame_schedule(model, variant, frame)
    plan, launches = schedule.plan, []
    sources = [(glsl_source(plan, step, "450"), opencl_source(plan, step)) for step in plan.steps]
    for band in schedule.bands:
        uniforms = band.geometry.pack() + Constants(frame.sharpness).pack()
        share = band.geometry.band_rows / plan.grid.down(1).at(band.geometry)
        for index, groups in band.launches:
            step = plan.steps[index]
            traffic = share * _traffic(model, schedule, step)
            launches.append(Launch(step.name, *sources[index], uniforms, groups, step.group_size, traffic))
    return launches


def _traffic(model: Model, schedule: Schedule, step: Step) -> float:
    """A plan reckons with pictures at the model's own factor. Here they have their true sizes, and four channels."""
    if step.only_if == "HDR":
        return CONSTANTS.meter_side**2 * CACHE_LINE
    grid, geometry = schedule.plan.grid, schedule.geometry
    places = grid.across(0, 1).at(geometry) * grid.down(1).at(geometry)
    pictures = [each for each in step.resources if each.is_picture]
    stored = sum(each.bytes_at(geometry) * (4 / 3 if each.channels == 3 else 1) for each in pictures)
    return (step.traffic - picture_traffic(pictures, model.scale)) * places + stored


def count_launch(launch: Launch, wave_size: int, run_wave: Callable[[Size, int], Tally]) -> Tally:
    """Only the last group of a row is cut short, so one in the middle stands for the others. Likewise for the rows."""
    columns, rows = launch.groups

    @cache
    def count_row(down: int) -> Tally:
        total = Tally()
        for across, times in (((columns - 1) // 2, columns - 1), (columns - 1, 1)):
            for first_thread in range(0, launch.group_size * bool(times), wave_size):
                total = total.plus(run_wave((across, down), first_thread), times)
        return total

    def count_rows(first: int, last: int) -> Tally:
        """A launch may have rows to spare at its end, so halve the run until its ends agree."""
        if math.isclose(count_row(first).vector, count_row(last).vector, rel_tol=0.01):
            return Tally().plus(count_row(last), last - first + 1)
        middle = (first + last) // 2
        return count_rows(first, middle).plus(count_rows(middle + 1, last))

    return count_row(rows - 1).plus(count_rows(0, rows - 2)) if rows > 1 else count_row(0)
