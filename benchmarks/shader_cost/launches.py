"""The launches of one frame, from this checkout or from the release, and how to count a whole launch."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rsr_runtime.model import Model
from rsr_runtime.plan import PixelFormat, Request, Traits, Variant, make_plan
from rsr_runtime.plan.frame import Constants, Geometry
from rsr_runtime.plan.request import resampling
from rsr_runtime.plan.schedule import make_schedule
from rsr_runtime.plan.source import glsl_source, opencl_source

from .wave import Tally

RELEASE = "deda52a"  # 0.1.0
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
    local_bytes: int
    waves: int


def frame_launches(model: Model, variant: Variant, size: Size, display: Size, sharpness: float = 0) -> list[Launch]:
    """For an opaque RGBA8 texture, within the limits that an export assumes."""
    raw = model.task == "isp"
    request = Request(
        PixelFormat(channels=3 + raw, raw=raw, rgba_target=True),
        sharpen=sharpness > 0,
        resample=resampling(model, size, display),
    )
    plan = make_plan(model, request, Traits(), variant)
    sources = [(glsl_source(plan, step, "450"), opencl_source(plan, step)) for step in plan.steps]
    launches = []
    for band in make_schedule(plan, Geometry(*size, *display)).bands:
        frame = band.geometry.pack() + Constants(sharpness).pack()
        for index, groups in band.launches:
            step = plan.steps[index]
            rows = band.geometry.band_rows if step.groups[1].of != "out_height" else plan.grid.down(1).at(band.geometry)
            places = plan.grid.across(0, 1).at(band.geometry) * rows
            launches.append(Launch(step.name, *sources[index], frame, groups, step.group_size, step.traffic * places))
    return launches


def release_launches(name: str, size: Size, display: Size, folder: Path, sharpness: float = 0) -> list[Launch]:
    """The release's own planner makes them, from its files in this repository's history."""
    package = folder / "rsr_runtime"
    if not package.exists():
        root = Path(__file__).parents[2]
        archive = subprocess.run(["git", "archive", RELEASE], cwd=root, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for part in ("kernels", "shaders", "weights"):
            (folder / part).rename(package / part)
    script = Path(__file__).with_name("in_release.py.txt").read_text(encoding="utf-8")
    command = [sys.executable, "-c", script, name, *map(str, (sharpness, *size, *display))]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    listed = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return [Launch(**entry | {"frame": bytes.fromhex(entry["frame"])}) for entry in json.loads(listed)]


def count_launch(launch: Launch, wave_size: int, run_wave: Callable[[Size, int], Tally]) -> Tally:
    """Only the last group of a row is cut short, so one in the middle stands for the others. Likewise for the rows."""
    columns, rows = launch.groups

    @cache
    def count_row(down: int) -> Tally:
        total = Tally()
        for across, times in (((columns - 1) // 2, columns - 1), (columns - 1, 1)):
            for first_item in range(0, launch.group_size * bool(times), wave_size):
                total = total.plus(run_wave((across, down), first_item), times)
        return total

    def count_rows(first: int, last: int) -> Tally:
        """A launch may have rows to spare at its end, so halve the run until its ends agree."""
        if math.isclose(count_row(first).vector, count_row(last).vector, rel_tol=0.01):
            return Tally().plus(count_row(last), last - first + 1)
        middle = (first + last) // 2
        return count_rows(first, middle).plus(count_rows(middle + 1, last))

    return count_row(rows - 1).plus(count_rows(0, rows - 2)) if rows > 1 else count_row(0)
