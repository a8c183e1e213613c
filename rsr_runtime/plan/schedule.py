"""A plan applied to one shape of frame: bands, launch sizes and memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .frame import Geometry
from .resources import Resource
from .stages import ceil_div, round_up
from .steps import Plan

MIN_BAND_ROWS = 8
# Resampling reads past a band: by the filter's width in the larger of the two pixels, and by sharpening's.
RESAMPLE_MARGIN_ROWS = 3
RESAMPLE_MARGIN_OUT_ROWS = 5


class Launch(NamedTuple):
    step: int
    groups: tuple[int, int]


class Band(NamedTuple):
    """Launches that share their geometry."""

    geometry: Geometry
    launches: tuple[Launch, ...]
    completes: bool  # its rows of the output


@dataclass(frozen=True)
class Schedule:
    plan: Plan
    geometry: Geometry
    largest: Geometry  # the same frame without its viewport
    bands: tuple[Band, ...]
    sizes: Mapping[Resource, int]  # in bytes, enough for any viewport of the same pictures

    def total_bytes(self, lifetime: str) -> int:
        return sum(size for resource, size in self.sizes.items() if resource.lifetime == lifetime)


def make_schedule(plan: Plan, geometry: Geometry, largest: Geometry | None = None) -> Schedule:
    whole = _whole(plan, largest or geometry)
    # A temporal frame's bands are the display's, so a new render size need not change them.
    width = whole.width if plan.grid.follows == "display" else geometry.width
    cuts = _cut(plan, geometry, width)
    sizes = {resource: resource.bytes_at(whole) for resource in plan.resources if not resource.view_of}
    needs = {each: max(each.bytes_at(cut._replace(width=width)) for cut in cuts) for each in _scratch(plan)}
    for resource in needs:
        # A smaller viewport in fewer bands may come closer to the limit, and must find its memory there already.
        others = sum(need for each, need in needs.items() if each != resource)
        reserve = min(sizes[resource], plan.scratch_limit - others)
        sizes[resource] = needs[resource] = max(reserve, needs[resource])
    if len(cuts) == 1:
        return Schedule(plan, geometry, whole, (_band(plan, cuts[0], range(len(plan.steps))),), sizes)
    bands = [
        _band(plan, cut, steps)
        for steps, banded in plan.passes
        for cut in (cuts if banded else [_whole(plan, geometry)])
    ]
    return Schedule(plan, geometry, whole, tuple(band for band in bands if band.launches), sizes)


def _scratch(plan: Plan) -> list[Resource]:
    return [resource for resource in plan.resources if resource.lifetime == "scratch"]


def _whole(plan: Plan, geometry: Geometry) -> Geometry:
    return geometry._replace(band_rows=plan.grid.down(1).at(geometry), out_rows=geometry.out_height)


def _cut(plan: Plan, geometry: Geometry, width: int) -> list[Geometry]:
    """The fewest bands of equal height that keep within the plan's limits, for an input of this width."""
    height = plan.grid.down(1).at(geometry)
    halo = 0
    if plan.resamples:
        halo = round_up(RESAMPLE_MARGIN_ROWS + ceil_div(RESAMPLE_MARGIN_OUT_ROWS * height, geometry.out_height), 2)

    def fits(rows: int) -> bool:
        out_rows = ceil_div(rows * geometry.out_height, height)
        tallest = geometry._replace(width=width, band_rows=min(rows + 2 * halo, height), out_rows=out_rows)
        scratch = sum(resource.bytes_at(tallest) for resource in _scratch(plan))
        output = plan.request.pixels.target.bytes * geometry.out_width * out_rows
        return scratch <= plan.scratch_limit and output <= plan.output_limit

    rows, count = height, 1
    # Bands much thinner than their halos would repeat the work many times over, and save little.
    while rows > max(MIN_BAND_ROWS, halo) and not fits(rows):
        count += 1
        rows = round_up(ceil_div(height, count), 2)
    cuts = []
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        out_top, out_bottom = (ceil_div(row * geometry.out_height, height) for row in (top, bottom))
        top, bottom = max(top - halo, 0), min(bottom + halo, height)
        rows_of_band = {
            "band_top": top,
            "band_rows": bottom - top,
            "out_top": out_top,
            "out_rows": out_bottom - out_top,
        }
        cuts.append(geometry._replace(**rows_of_band))
    return cuts


def _band(plan: Plan, geometry: Geometry, steps: Iterable[int]) -> Band:
    launches = []
    for index in steps:
        across, down = plan.steps[index].groups
        launches.append(Launch(index, (across.at(geometry), down.at(geometry))))
    completes = launches[-1].step == len(plan.steps) - 1
    return Band(geometry, () if completes and not geometry.out_rows else tuple(launches), completes)
