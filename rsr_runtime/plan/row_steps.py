"""Writing the steps that run the kernels in kernels/rows."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model import Model
from . import weights as layouts
from .cell_source import cell_defines
from .request import Request
from .resources import DISPLAY, ONE, Count, Extent, Resource, weights_buffer
from .row_cells import CELL_OPS, DEALT_VECTORS, PATCH_FLOATS, buffer_traffic, cell_libraries, layer_defines
from .stages import CONVOLUTIONS, FILLERS, SOURCES, Stage, ceil_div, find_halos, find_stored, grid_halo, round_up
from .steps import Section, Step, WeightTable, picture_traffic, stage_defines, step_name
from .variants import Traits, Variant

SINKS = ("pack", "enlarge", "save", "cell", "blend", "sharpen")
WINOGRAD_FROM = 24  # input times output channels; below it the transforms cost more than they save
# Workers count their jobs in it, and leave it at zero.
TICKET = Resource("ticket", "storage", "scratch", "INT32", 1, (Extent(4),), content=bytes(4))


class Strips(NamedTuple):
    """How every launch of a plan cuts the frame. Halos count places of the network's grid."""

    width: int  # floats in a vector
    vectors: int  # across a strip
    rows: int  # of the network's grid, at each step down a strip
    halo: int  # on each side of a strip
    spill_halo: int  # above and below a band, of the maps that wait for the gate
    spills: Mapping[str, int]  # where each such map starts in a pair of rows, in vectors
    spill_pitch: int

    @property
    def step(self) -> int:
        """The columns that a strip yields."""
        return 4 * self.width * self.vectors - 2 * self.halo

    @property
    def most_sums(self) -> int:
        """Three quarters of AVX-512's or AVX2's registers."""
        return 24 if self.width == 16 else 12


@dataclass(frozen=True)
class RowSteps:
    model: Model
    request: Request
    traits: Traits
    variant: Variant
    strips: Strips
    resources: Mapping[str, Resource]

    def steps(self, launches: Sequence[list[Stage]]) -> list[Step]:
        """The launches take turns at one buffer of rings, which is as large as the hungriest needs."""
        last = launches[-1]
        steps = [self._step(launch, 0 if launch is last else self.strips.spill_halo) for launch in launches]
        size = 4 * self.traits.workers * max(int(step.defines["RINGS_SIZE"]) for step in steps)
        own = Resource("rings", "storage", "scratch", "FLOAT32", 1, (Extent(size),)), TICKET
        return [dataclasses.replace(step, reads=step.reads + own, writes=step.writes + own) for step in steps]

    def _step(self, stages: list[Stage], launch_halo: int) -> Step:
        halos, stored = find_halos(stages), find_stored(stages, [s for s in stages if s.op in SOURCES])
        table, strips = WeightTable(1), self.strips
        ring_rows = _ring_rows(stages, halos, stored, strips.rows)
        lanes = strips.width * strips.vectors
        accessors: dict[Stage, str] = {}
        sections, runs = [], []
        ring_at = strips.width  # loads reach a lane before a ring
        staging = 3 * 16 * lanes + 8  # packing stages a whole row
        for number, stage in enumerate(stages):
            defines = stage_defines(stage, number, accessors) | {"HALO": halos[stage]}
            files = [stage.op]
            if stage.op in CONVOLUTIONS:
                files, more, needed = self._convolution(stage, table)
                defines, staging = defines | more, max(staging, needed)
            elif stage.op in ("add", "qcu"):
                defines["WEIGHTS_AT"] = table.add(layouts.per_channel(stage, "bias", stage.channels))
            elif stage.op in ("save", "restore"):
                defines |= {"SPILL_AT": strips.spills[stage.label], "SUMMED": int("gate" in stage.writes)}
                files.insert(0, "spill")
            elif stage.op == "enlarge":
                taps, rows = _canvas_shape(self.model.scale)
                defines |= {"SHARPENS": int(self.request.sharpen), "TAPS": taps, "CANVAS_ROWS": rows}
                staging = max(staging, 8 * 2 * stage.scale2 * (lanes + 3 * round_up(lanes, 8)) + 8)
                sections.append(Section(("tiles/filter.cl",), {}))
            elif stage.op in CELL_OPS:
                defines["CACHE_AT"] = ring_at
                if stage.op == "cell":
                    defines |= layer_defines(self.model, table, strips.most_sums // self.variant.batch)
                ring_at += strips.width + 4 * 4 * lanes * DEALT_VECTORS
                controls = self.model.shapes[self.model.nodes[-1].name].channels * (4 * lanes + strips.width)
                staging = max(staging, PATCH_FLOATS + max(8 * self._line_pitch, controls))
            elif "maps" in stage.writes:
                defines |= {"MAPS": "maps", "MAP_AT": 0, "BAND_HALO": 0}
            if stage in stored:
                phase_pitch = lanes + strips.width * apron(stage)
                pitch = 2 * stage.scale2 * phase_pitch + strips.width
                defines |= {"RING_AT": ring_at, "RING_ROWS": ring_rows[stage]}
                defines |= {"PHASE_PITCH": phase_pitch, "CHANNEL_PITCH": pitch}
                ring_at += ring_rows[stage] * stage.channels * pitch
                files = ["ring", *files, *([] if stage.op in (*FILLERS, *SOURCES) else ["each_pixel"])]
            if stage in stored or stage.op in SINKS:
                runs.append(f"run{number}(ARGUMENTS 0);")
            accessors[stage] = f"read{number}" if stage in stored else f"value{number}"
            sections.append(Section(tuple(f"rows/{file}.cl" for file in files), defines))
        reads = tuple(dict.fromkeys(self.resources[name] for stage in stages for name in stage.reads))
        writes = tuple(dict.fromkeys(self.resources[name] for stage in stages for name in stage.writes))
        libraries, ring_at = self._libraries(stages[-1], reads + writes, ring_at)
        lead = 2 * max(grid_halo(stage, halo) for stage, halo in halos.items())
        launch_defines: dict[str, int | str] = {
            "ZERO_BORDER": int(self.model.border == "zero"),
            "STRIP_GRID": stages[0].grid.name,
            "WIDTH": strips.width,
            "VECTORS": strips.vectors,
            "STRIP_HALO": strips.halo,
            "BATCH": self.variant.batch,
            "SPILL_PITCH": strips.spill_pitch,
            "SPILL_HALO": strips.spill_halo,
            "LAUNCH_HALO": launch_halo,
            "STEP_ROWS": strips.rows,
            "LEAD": round_up(lead, strips.rows),
            "STAGING_AT": ring_at,
            "RINGS_SIZE": round_up(ring_at + staging, 1024),
            "STAGES": " ".join(runs),
        }
        if self.model.temporal:
            launch_defines |= cell_defines(self.model)
        weights = table.array()
        spilling = [stage for stage in stages if stage.op in ("save", "restore")]
        spilled_bytes = sum(stage.channels * stage.scale2**2 for stage in spilling)
        return Step(
            name=step_name([stage for stage in stages if stage not in spilling] or stages),
            shape="rows",
            defines=launch_defines,
            sections=(*libraries, *sections),
            reads=(*reads, weights_buffer(weights, "storage", 1)) if weights.size else reads,
            writes=writes,
            groups=(Count(add=self.traits.workers), ONE),
            macs=self.model.macs_per_pixel if stages[-1].op == "cell" else sum(stage.macs for stage in stages),
            traffic=spilled_bytes + picture_traffic(reads + writes, self.model.scale) + buffer_traffic(reads + writes),
        )

    def _libraries(self, last: Stage, resources: Sequence[Resource], free_at: int) -> tuple[list[Section], int]:
        """What a launch's stages build on, and where the rings' memory is free after what those keep there."""
        sections = [Section(("rows/phases.cl", "rows/spectrum.cl"), {})]
        if any(resource.is_picture for resource in resources):
            sections.append(Section(("rows/eights.cl",), {}))
        if self.model.temporal:
            sections.append(cell_libraries(last.op, self._line_pitch))
        elif "target" in last.writes:
            pitch = 4 * self.strips.width * self.strips.vectors + 24
            defines = {"FOOTPRINTS_AT": free_at, "FOOTPRINT_PITCH": pitch}
            sections.append(Section(("pixels/highlights.cl", "rows/finish.cl"), defines))
            free_at += round_up(8 + 2 * 7 * pitch, self.strips.width) if "source" in last.reads else 0
        return sections, free_at

    @property
    def _line_pitch(self) -> int:
        """Room for the samples that a strip's cells read in one render row."""
        return (4 if self.request.resample == "shrink" else 2) * 4 * self.strips.width * self.strips.vectors + 48

    def _convolution(self, stage: Stage, table: WeightTable) -> tuple[list[str], dict[str, int | str], int]:
        """Its file, its defines, and the floats of staging that it needs."""
        width, sums = self.strips.width, self.strips.most_sums
        if self.variant.winograd and winograd_products(stage) >= WINOGRAD_FROM:
            return self._winograd(stage, table, sums // self.variant.batch)
        if stage.op == "conv":
            span = min(2 * stage.scale2, 4 if width == 16 else 2)
            block = layouts.register_block(stage.channels, (sums + 3 - max(stage.kernel_size, 3)) // span)
        else:
            span, block = sums // 6, layouts.register_block(stage.channels, 3)
        padded = round_up(stage.channels, block)
        at = table.add(layouts.bias_and_slope(stage, padded), layouts.row_kernel(stage, block))
        return [stage.op], {"SPAN": span, "BLOCK": block, "PADDED": padded, "WEIGHTS_AT": at}, 0

    def _winograd(self, stage: Stage, table: WeightTable, most: int) -> tuple[list[str], dict[str, int | str], int]:
        """Output channels go in groups of at most `most`, whose sizes differ by one at most."""
        channels, rows = stage.channels, self.strips.rows
        groups = ceil_div(channels, most)
        block = ceil_div(channels, groups)
        narrow = groups * block - channels
        at = table.add(layouts.bias_and_slope(stage, channels), layouts.winograd_kernel(stage, groups, rows))
        slot = (max(stage.inputs[0].channels, channels) * self.variant.batch + 1) * self.strips.width
        defines: dict[str, int | str] = {"BLOCK": block, "WIDE_GROUPS": groups - narrow, "NARROW_GROUPS": narrow}
        return ["winograd"], defines | {"PADDED": channels, "WEIGHTS_AT": at}, (6 * (rows + 2) + 1) * slot


def winograd_products(stage: Stage) -> int:
    """Input times output channels, or 0 for a stage that Winograd's kernel cannot run."""
    plain_3x3 = stage.op == "conv" and stage.kernel_size == 3 and stage.scale2 == 2
    return stage.inputs[0].channels * stage.channels if plain_3x3 else 0


def apron(stage: Stage) -> int:
    """The columns that a stage keeps past each side of a strip. They spare every later stage as much halo."""
    return int(stage.op == "unpack")


def canvas_buffer(scale: int, workers: int) -> Resource:
    """The rows at the output's width that kernels/rows/enlarge.cl works in."""
    _, rows = _canvas_shape(scale)
    size = Extent(4 * 8 * rows * workers, Count(DISPLAY.width, add=25, per=8))
    return Resource("canvas", "storage", "scratch", "FLOAT32", 1, (size,), DISPLAY.follows)


def _canvas_shape(scale: int) -> tuple[int, int]:
    """The filter's taps at their most, and the rows that each worker needs."""
    taps = 4 * scale
    return taps, 1 + taps + 3 * (taps + 8) + 3 * 3


def _ring_rows(
    stages: Sequence[Stage], halos: Mapping[Stage, int], stored: Sequence[Stage], step_rows: int
) -> dict[Stage, int]:
    """A ring spans from the oldest row that a reader needs to the newest that the writer makes."""
    oldest: dict[Stage, int] = {}
    for stage in reversed(stages):
        start = halos[stage] if stage in stored or stage.op in SINKS else oldest[stage]
        for read in stage.inputs:
            oldest[read] = min(oldest.get(read, halos[read]), -stage.input_halo(-start))
    return {stage: step_rows * stage.scale2 // 2 + halos[stage] - oldest[stage] for stage in stored}
