"""Plans for the kernels in kernels/rows: the fused plan of a CPU."""

import dataclasses

from ..model import Model
from .fusion import fused_groups, layered_groups
from .request import Request
from .resources import CELLS, DISPLAY, Extent, Resource, gate_buffer, maps_buffer
from .row_cells import state_buffers
from .row_steps import RowSteps, Strips, apron, canvas_buffer, winograd_products
from .stages import SOURCES, Stage, ceil_div, find_halos, grid_halo, round_up, with_sources
from .steps import Pass, Plan, order_passes, picture_resources
from .tile_steps import StoredMap, TileSteps
from .tiles import launch_halos, store_maps
from .variants import Traits, Variant

TALL_STEPS_FROM = 1024  # input times output channels; from there on, Winograd's taller tile repays its transforms
# With no rings to keep in the cache, strips are wide. Sums of three threads by four outputs just fill AVX2's registers.
ONE_LAUNCH = Variant("rows", strip_width=384, batch=3)


def plan_rows(stages: list[Stage], model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    """One launch, or one on each side of the gate. Shrinking leaves the strips' grid, and follows as tile launches."""
    if model.temporal:
        return _plan_cells(stages, model, request, traits, variant)
    resources = picture_resources(request)
    if request.resample == "enlarge" and model.scale > 1:
        stages = _enlarging_in_strips(stages, model.scale, request.sharpen)
        resources["canvas"] = canvas_buffer(model.scale, traits.workers)
    finish = [stage for stage in stages if stage.grid == DISPLAY]
    stages = [stage for stage in stages if stage not in finish]
    picture = stages[-1]
    groups = fused_groups(finish, traits, Variant())
    halos = launch_halos(groups)
    stored = store_maps(groups, halos, Variant())
    if finish:
        resources["maps"] = maps_buffer(picture.grid, "FLOAT32", picture.elements_per_quad, 0)
        stored[picture] = StoredMap(resources["maps"], 0, 0)
        stages.append(Stage("store", "pack", (picture,), 3, picture.scale2, writes=("maps",)))

    gate = next((stage for stage in stages if stage.op == "se_gate"), None)
    launches = _split(stages, gate) if gate else [stages]
    strips = _lay_out_strips(launches, traits, variant)
    if gate:
        resources |= {"gate": gate_buffer(gate.blocks, strips.step), "spills": _spills_buffer(strips, gate)}

    rows = RowSteps(model, request, traits, variant, strips, resources)
    tiles = TileSteps(model, traits, Variant(), stored, resources, request)
    steps = rows.steps(launches)
    if gate:
        steps.insert(1, tiles.excite(gate, strips.step))
    steps += [tiles.step(group, halo) for group, halo in zip(groups, halos, strict=True)]
    return Plan(
        steps=tuple(steps),
        passes=order_passes(steps, 1 if gate else None),
        request=request,
        variant=variant,
        grid=picture.grid,
        scratch_limit=traits.buffer_limit,
        output_limit=traits.buffer_limit,
    )


def _plan_cells(stages: list[Stage], model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    """A temporal frame is one launch, with metering before it and sharpening after. Nothing goes in bands."""
    traits = dataclasses.replace(traits, vector_width=max(traits.vector_width, 8))  # the state is read eight at a time
    resources = picture_resources(request) | state_buffers()
    tiles = TileSteps(model, traits, Variant(), {}, resources, request)
    meters, sharpens = ([stage for stage in stages if stage.op == op] for op in ("meter", "sharpen"))
    launches = [[stage for stage in stages if stage not in meters + sharpens], *([stage] for stage in sharpens)]
    shaped = ONE_LAUNCH if launches[0][0].op == "cell" else variant
    rows = RowSteps(model, request, traits, shaped, _lay_out_strips(launches, traits, shaped), resources)
    steps = [tiles.step(group, 0) for group in layered_groups(meters, traits, Variant())] + rows.steps(launches)
    return Plan(
        steps=tuple(steps),
        passes=(Pass(tuple(range(len(steps))), banded=False),),
        request=request,
        variant=variant,
        grid=CELLS,
        scratch_limit=traits.largest_buffer,
        output_limit=traits.largest_buffer,
    )


def _enlarging_in_strips(stages: list[Stage], scale: int, sharpen: bool) -> list[Stage]:
    """One stage resamples, sharpens and packs."""
    network, pack = [stage for stage in stages if stage.grid != DISPLAY], stages[-1]
    picture, writes = network[-1], (*pack.writes, "canvas")
    halo = (3 if sharpen else 2) * scale  # in output pixels, each as large as an input pixel at most
    return [
        *network,
        Stage("pack", "enlarge", (picture,), 3, 2 * scale, None, picture.grid, pack.reads, writes, halo),
    ]


def _lay_out_strips(launches: list[list[Stage]], traits: Traits, variant: Variant) -> Strips:
    halos = [{s: grid_halo(s, m - apron(s)) for s, m in find_halos(launch).items()} for launch in launches]
    spill_halo = max((halo for stage, halo in halos[-1].items() if stage.op == "restore"), default=0)
    first, last = max(halos[0].values()), max(halos[-1].values())
    halo, width = max(first + spill_halo, last), traits.vector_width
    vectors = round_up(ceil_div(max(variant.strip_width, 8 * halo), 4 * width), variant.batch)
    spills, pitch = {}, 0
    for stage in launches[0]:
        if stage.op == "save":
            spills[stage.label] = pitch
            pitch += 2 * stage.scale2**2 * stage.channels * vectors
    return Strips(width, vectors, _step_rows(launches, variant), halo, spill_halo, spills, pitch)


def _step_rows(launches: list[list[Stage]], variant: Variant) -> int:
    stages = [stage for launch in launches for stage in launch]
    wide = variant.winograd and max(map(winograd_products, stages)) >= TALL_STEPS_FROM
    enlarges = any(stage.op == "enlarge" for stage in stages)  # what that keeps is laid out for steps of four rows
    return 6 if wide and not enlarges else 4


def _spills_buffer(strips: Strips, gate: Stage) -> Resource:
    across, pairs_of_rows = gate.grid.across(0, strips.step), gate.grid.down_band(strips.spill_halo, 2)
    size = Extent(4 * strips.width * strips.spill_pitch, across, pairs_of_rows)
    return Resource("spills", "storage", "scratch", "FLOAT32", 1, (size,), gate.grid.follows)


def _split(stages: list[Stage], gate: Stage) -> list[list[Stage]]:
    """Maps that cross the gate are saved before it and restored after it."""
    before, after = stages[: stages.index(gate)], stages[stages.index(gate) :]
    read_later = {read for stage in after for read in stage.inputs}
    saves, renewed = [], {}
    for number, stage in enumerate(before):
        summed = stage in gate.inputs
        read_again = stage.op in SOURCES and not summed  # from the frame, which costs less than a copy
        if stage in read_later and not read_again:
            spilled = dataclasses.replace(stage, label=f"map {number}", reads=())
            writes = ("spills", "gate") if summed else ("spills",)
            saves.append(dataclasses.replace(spilled, op="save", inputs=(stage,), writes=writes))
            renewed[stage] = dataclasses.replace(spilled, op="restore", inputs=(), reads=("spills",))
    for stage in after:
        renewed[stage] = dataclasses.replace(stage, inputs=tuple(renewed.get(read, read) for read in stage.inputs))
    return [with_sources(before + saves), with_sources(list(renewed.values()))]
