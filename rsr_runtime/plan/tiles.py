"""Plans for the kernels in kernels/tiles: the layered plan, and the fused plan of a GPU."""

from collections.abc import Sequence

from ..model import Model
from .arena import place_maps
from .fusion import Group
from .request import Request
from .resources import Grid, gate_buffer, maps_buffer
from .stages import Stage, grid_halo
from .steps import MapPlace, Plan, Step, order_passes, picture_resources
from .temporal import state_resources, temporal_passes
from .tile_steps import WHOLE_ROW, StoredMap, TileSteps
from .variants import GPU_SCRATCH, Traits, Variant


def plan_tiles(groups: Sequence[Group], model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    halos, layered = launch_halos(groups), variant.shape == "layered"
    stored = store_maps(groups, halos, variant)
    resources = picture_resources(request)
    gate = next((stage for group in groups for stage in group.stages if stage.op == "se_gate"), None)
    if gate:
        resources["gate"] = gate_buffer(gate.blocks, WHOLE_ROW)
    if model.temporal:
        resources |= state_resources()
    builder = TileSteps(model, traits, variant, stored, resources, request)
    steps: list[Step] = []
    gate_step = None
    for group, halo in zip(groups, halos, strict=True):
        if gate and gate in group.stages:
            steps += [builder.squeeze(gate), builder.excite(gate, WHOLE_ROW)]
            gate_step = len(steps) - 1
        steps.append(builder.step(group, halo))
    nodes = {stage.node.name: (stage, where) for stage, where in stored.items() if stage.node}
    return Plan(
        steps=tuple(steps),
        passes=temporal_passes(steps) if model.temporal else order_passes(steps, gate_step),
        request=request,
        variant=variant,
        grid=groups[0].grid,
        scratch_limit=traits.buffer_limit if layered else min(traits.buffer_limit, GPU_SCRATCH),
        output_limit=traits.buffer_limit,
        band_halo=max((where.band_halo for _, where in nodes.values()), default=0),
        places={name: MapPlace(where.at, stage.channels, stage.scale2) for name, (stage, where) in nodes.items()},
    )


def launch_halos(groups: Sequence[Group]) -> list[int]:
    """How far past the band each launch works, for the sake of later ones on its grid."""
    needed: dict[Stage, int] = {}
    halos = []
    for group in reversed(groups):
        own = max((needed[stage] for stage in group.exported), default=0)
        for stage in group.imported:
            wanted = own + grid_halo(stage, group.halos[stage]) if stage.grid == group.grid else 0
            needed[stage] = max(needed.get(stage, 0), wanted)
        halos.append(own)
    return halos[::-1]


def store_maps(groups: Sequence[Group], halos: Sequence[int], variant: Variant) -> dict[Stage, StoredMap]:
    """Gives each map that outlives its launch a place in its grid's buffer."""
    # The layered plan keeps every map of a band, so that each can be checked.
    keep_all = variant.shape == "layered"
    last_use = {
        stage: len(groups) if keep_all else time for time, group in enumerate(groups) for stage in group.imported
    }
    # These clamp their picture to 0..1, which 16 bits of fixed point hold more finely than halves would.
    clamping = [stage for group in groups for stage in group.stages if stage.op in ("stretch", "cas") and not keep_all]
    pictures = {stage.inputs[0] for stage in clamping}
    lives: dict[tuple[Grid, str], dict[Stage, tuple[int, int, int]]] = {}
    for time, group in enumerate(groups):
        for stage in group.exported:
            element = "UINT16" if stage in pictures else "FLOAT32" if variant.precision == "float" else "FLOAT16"
            lives.setdefault((stage.grid, element), {})[stage] = (stage.elements_per_quad, time, last_use[stage])
    stored: dict[Stage, StoredMap] = {}
    for (grid, element), on_grid in lives.items():
        offsets, total = place_maps(on_grid)
        band_halo = max(halo for group, halo in zip(groups, halos, strict=True) if group.grid == grid)
        buffer = maps_buffer(grid, element, total, band_halo)
        stored |= {stage: StoredMap(buffer, at, band_halo) for stage, at in offsets.items()}
    return stored
