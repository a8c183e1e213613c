"""Writing the steps that run the kernels in kernels/tiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..model import Model
from . import weights as layouts
from .cell_source import cell_defines, layer_sections, network_defines
from .fusion import Ending, Group, element_bytes, find_ending, group_size, takes_winograd, thread_rows
from .request import ELEMENT_BYTES, Request
from .resources import ONE, RENDER, Count, Grid, Resource, weights_buffer
from .stages import CONVOLUTIONS, Stage, ceil_div, round_up
from .steps import Section, Step, WeightTable, picture_traffic, stage_defines, step_name
from .temporal import ONLY_IF, TEMPORAL_OPS, state_traffic, window_size
from .variants import Traits, Variant

MAX_THREAD_BLOCKS = 4
GEMM_CHUNK = 4
ROOMY_SHARED_MEMORY = 48 << 10
CROWDED_BLOCKS, WAITING_BLOCKS = 7, 10  # from a first layer so wide, a cell puts so much aside in shared memory
LONGEST_LOOP = 1400  # instructions; two or three such loops fit in an instruction cache of 32 KB
# The files of kernels/temporal, and then of kernels/tiles, that each stage builds on.
TEMPORAL_FILES = {
    "meter": ((), ()),
    "cell": (("lanes", "light", "cell"), ("cell_pixels", "cell_loads", "cell_stores")),
    "describe": (("lanes", "light", "cell"), ("store", "cell_pixels", "cell_loads")),
    "blend": (("lanes", "light", "cell"), ("cell_pixels", "cell_loads", "cell_stores")),
    "sharpen": (("lanes", "light", "sharpen"), ("cell_pixels",)),
}
WHOLE_ROW = 1 << 20


class StoredMap(NamedTuple):
    buffer: Resource
    at: int  # in elements for each quad
    band_halo: int

    @property
    def fixed_point(self) -> bool:
        return self.buffer.format == "UINT16"

    def defines(self) -> dict[str, int | str]:
        place: dict[str, int | str] = {"MAPS": self.buffer.name, "MAP_AT": self.at, "BAND_HALO": self.band_halo}
        return place | {"FIXED_POINT": int(self.fixed_point)}


@dataclass(frozen=True)
class _Convolution:
    file: str
    defines: dict[str, int | str]
    kernel: np.ndarray
    padded_blocks: int
    group_size: int = 0  # where it needs one of its own
    staging: int = 1


@dataclass(kw_only=True)
class _Draft:
    """A step while its stages are added."""

    threads: int
    grid: Grid
    tile: tuple[int, int]
    halo: int = 0
    shared: int = 1
    staging: int = 1
    only_if: str = ""
    half_weights: bool = False  # even for float arithmetic, so that they fit a uniform block
    defines: dict[str, int | str] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)  # the numbers of the stages that have a RUN
    reads: list[Resource] = field(default_factory=list)
    writes: list[Resource] = field(default_factory=list)
    table: WeightTable = field(default_factory=lambda: WeightTable(4))

    def add(self, files: Sequence[str], defines: Mapping[str, int | str]) -> None:
        self.sections.append(Section(tuple(f"tiles/{file}.cl" for file in files), defines))


def _most_slices(stage: Stage, products: int) -> int:
    """The largest share of a convolution's slices that makes a loop no longer than allowed.

    In each slice, every input lane has `products` with a block of weights, which take two packed instructions each.
    """
    source = stage.inputs[0]
    fitting = max(LONGEST_LOOP // (2 * products * min(source.channels, 4)), 1)
    return max(count for count in range(1, fitting + 1) if source.blocks * stage.kernel_size % count == 0)


def _raw_accessors(read: str, prefix: str = "") -> dict[str, int | str]:
    """Where a kept map's pixel lies, and what is held there, in the precision of the arithmetic."""
    return {f"{prefix}PLACE": f"{read}_place", f"{prefix}HELD": f"{read}_held"}


@dataclass(frozen=True)
class TileSteps:
    model: Model
    traits: Traits
    variant: Variant
    stored: Mapping[Stage, StoredMap]
    resources: Mapping[str, Resource]
    request: Request

    @property
    def _threads(self) -> int:
        return group_size(self.traits, self.variant)

    def step(self, group: Group, halo: int) -> Step:
        offsets, shared = group.shared
        tile = (1, 1) if group.stages[0].op == "thumbnail" else group.tile
        draft = _Draft(threads=group.threads, grid=group.grid, tile=tile, halo=halo, shared=max(shared, 1))
        accessors = {stage: self._load(draft, stage, number) for number, stage in enumerate(group.imported)}
        ending = find_ending(group) if self.model.border == "clamp" else None
        for number, stage in enumerate(group.stages):
            defines = stage_defines(stage, number, accessors)
            defines |= {"HALO": group.halos[stage], "SHARED_AT": offsets.get(stage, -1), "HOLD": f"hold{number}"}
            defines |= _raw_accessors(f"read{number}") | {"READ_OUTSIDE": int(group.is_read_outside(stage))}
            if stage.op in (*CONVOLUTIONS, "stretch", "cas"):
                defines |= _raw_accessors(accessors[stage.inputs[0]], "IN_")
            if stage.op == "cas":
                picture = stage.inputs[0]
                defines["IN_FIXED_POINT"] = int(picture in group.imported and self.stored[picture].fixed_point)
            if stage in group.exported:
                defines |= self.stored[stage].defines()
                draft.writes.append(self.stored[stage].buffer)
            draft.reads += [self.resources[name] for name in stage.reads]
            draft.writes += [self.resources[name] for name in stage.writes]
            if ending and stage is ending.picture:
                defines |= {"IN0": accessors[ending.shuffled], "IN1": accessors[ending.enlarged]}
                self._add_ending(draft, ending, defines)
                draft.runs.append(number)
            elif stage.op in TEMPORAL_OPS:
                self._add_temporal(draft, stage, defines)
                draft.runs.append(number)
            elif not (ending and stage is ending.pack):
                self._add_stage(draft, stage, group, defines)
                if stage in group.stored or stage.writes:
                    draft.runs.append(number)
            accessors[stage] = f"read{number}" if stage in group.stored else f"value{number}"
        if any("tiles/conv_tensor.cl" in section.files for section in draft.sections):
            draft.sections.insert(0, Section(("tiles/mma.cl",), {}))
        groups = group.grid.across(halo, tile[0]), group.grid.down_band(halo, tile[1])
        first = group.stages[0].op
        if first == "meter":
            groups = ONE, ONE
        macs = self.model.macs_per_pixel if first == "cell" else sum(stage.macs for stage in group.stages)
        maps = (*group.imported, *group.exported)
        moved = sum(stage.elements_per_quad * ELEMENT_BYTES[self.stored[stage].buffer.format] for stage in maps)
        return self._finish(draft, step_name(group.stages), groups, macs, moved)

    def squeeze(self, gate: Stage) -> Step:
        draft = _Draft(threads=self._threads, grid=RENDER, tile=(WHOLE_ROW, 1), staging=self._threads, runs=[0])
        source = self._load(draft, gate.inputs[0], 0)
        draft.add(["group_sum", "squeeze"], {"CHANNELS": gate.channels, "RUN": "run0", "IN0": source})
        draft.writes.append(self.resources["gate"])
        moved = gate.blocks * element_bytes(self.variant)
        return self._finish(draft, f"{gate.label} sums", (ONE, RENDER.down_band(0, 1)), moved=moved)

    def excite(self, gate: Stage, strip_step: int) -> Step:
        layers = layouts.gate_layers(gate)
        hidden = len(layers[0]) // 4
        draft = _Draft(
            threads=self._threads, grid=RENDER, tile=(1, 1), staging=self._threads + gate.blocks + hidden, runs=[0]
        )
        sizes = {"CHANNELS": gate.channels, "HIDDEN_BLOCKS": hidden, "STRIP_STEP": strip_step}
        draft.add(["group_sum", "excite"], {"RUN": "run0", "WEIGHTS_AT": draft.table.add(*layers), **sizes})
        draft.reads.append(self.resources["gate"])
        draft.writes.append(self.resources["gate"])
        return self._finish(draft, f"{gate.label} gate", (ONE, ONE))

    def _load(self, draft: _Draft, stage: Stage, number: int) -> str:
        name, stored = f"load{number}", self.stored[stage]
        names = {"READ": name, **_raw_accessors(name)}
        draft.add(["load"], {**names, "SCALE2": stage.scale2, "GRID": stage.grid.name, **stored.defines()})
        draft.reads.append(stored.buffer)
        return name

    def _add_stage(self, draft: _Draft, stage: Stage, group: Group, defines: dict[str, int | str]) -> None:
        files = ["store", stage.op, "each_pixel"] if stage in group.stored else [stage.op]
        if stage.op in CONVOLUTIONS:
            conv = self._convolution(stage, group)
            files = ["store", conv.file] if stage in group.stored else [conv.file]
            draft.threads, draft.staging = conv.group_size or draft.threads, conv.staging
            at = draft.table.add(layouts.bias_and_slope(stage, 4 * conv.padded_blocks), conv.kernel)
            defines |= conv.defines | {"PADDED": conv.padded_blocks, "WEIGHTS_AT": at}
        elif stage.op in ("add", "qcu"):
            defines["WEIGHTS_AT"] = draft.table.add(layouts.per_channel(stage, "bias", 4 * stage.blocks))
        elif stage.op == "stretch":
            files, defines["SOURCE_ROWS"] = ["store", "filter", "stretch"], group.source_rows(stage)
        elif stage.op == "resample":
            files.insert(0, "filter")
        elif stage.op == "thumbnail":
            files, draft.staging = ["store", "group_sum", "filter", "thumbnail"], draft.threads
        draft.add(files, defines)

    def _add_temporal(self, draft: _Draft, stage: Stage, defines: dict[str, int | str]) -> None:
        draft.defines, draft.only_if = cell_defines(self.model), ONLY_IF.get(stage.op, "")
        libraries, helpers = TEMPORAL_FILES[stage.op]
        draft.sections.append(Section(tuple(f"temporal/{name}.cl" for name in libraries), {}))
        if stage.op == "meter":
            draft.staging = draft.threads
        elif stage.op != "sharpen":
            columns, rows = window_size(draft.tile)
            draft.shared, defines["WINDOW_PITCH"] = columns * rows, columns
        if stage.op == "cell":
            draft.defines |= network_defines(self.model)
            draft.sections.insert(0, Section(("tiles/cell_network.cl",), {}))
            draft.sections += layer_sections(self.model, draft.table)
            crowded = int(draft.defines["FIRST_BLOCKS"]) >= CROWDED_BLOCKS
            # In float any network is short of registers, but waiting takes twice the shared memory.
            if crowded if self.variant.precision == "half" else self.traits.shared_memory >= ROOMY_SHARED_MEMORY:
                defines["WAITING_AT"], draft.shared = draft.shared, draft.shared + WAITING_BLOCKS * draft.threads
            draft.half_weights = draft.table.array().nbytes > self.traits.constant_memory
        draft.add([*helpers, stage.op], defines)

    def _add_ending(self, draft: _Draft, ending: Ending, defines: dict[str, int | str]) -> None:
        bias = draft.table.add(layouts.per_channel(ending.picture, "bias", 4))
        draft.add(["store", "subpixels"], defines | {"WEIGHTS_AT": bias, "PACKS": int(ending.pack is not None)})

    def _convolution(self, stage: Stage, group: Group) -> _Convolution:
        blocks = layouts.register_block(stage.blocks, MAX_THREAD_BLOCKS)
        if stage.op == "conv_transpose":
            return _Convolution(stage.op, {}, layouts.thread_kernel(stage, stage.blocks, 1), stage.blocks)
        if self.variant.shape == "layered":
            teams = min(ceil_div(stage.blocks, blocks), max(self._threads // 32, 1))
            padded, staging = round_up(stage.blocks, teams * blocks), GEMM_CHUNK * (128 + 4 * teams * blocks)
            defines: dict[str, int | str] = {"THREAD_BLOCKS": blocks, "CHUNK": GEMM_CHUNK}
            return _Convolution("gemm", defines, layouts.tile_kernel(stage, padded), padded, 32 * teams, staging)
        if self.variant.precision == "tensor":
            blocks = 4 * layouts.register_block(ceil_div(stage.blocks, 4), 4)
            padded = round_up(stage.blocks, blocks)
            return _Convolution("conv_tensor", {"THREAD_BLOCKS": blocks}, layouts.tensor_kernel(stage, padded), padded)
        winograd = takes_winograd(stage, self.variant)
        _, rows = thread_rows(group.region(stage), group.threads, self.variant.thread_rows)
        if rows <= 2 and not winograd:  # there are registers to spare
            blocks = layouts.register_block(stage.blocks, MAX_THREAD_BLOCKS + 2)
        padded = round_up(stage.blocks, blocks)
        products = blocks * (4 if winograd else rows * stage.kernel_size)
        defines = {"THREAD_BLOCKS": blocks, "THREAD_ROWS": rows, "MOST_SLICES": _most_slices(stage, products)}
        kernel = layouts.thread_kernel(stage, padded, blocks, winograd)
        return _Convolution("conv_winograd" if winograd else "conv", defines, kernel, padded)

    def _weights(self, table: WeightTable, halves: bool) -> list[Resource]:
        precision = self.variant.precision
        weights = table.array().astype(np.float16 if halves else np.float32)
        weights = layouts.padded(weights, round_up(weights.size, 16 // weights.itemsize))
        # Constant memory is fast only while all threads read the same address.
        broadcast = precision != "tensor" and self.variant.shape != "layered"
        kind = "uniform" if broadcast and weights.nbytes <= self.traits.constant_memory else "storage"
        return [weights_buffer(weights, kind, 4)] if weights.size else []

    def _finish(self, draft: _Draft, name: str, groups: tuple[Count, Count], macs: float = 0, moved: float = 0) -> Step:
        half_weights = draft.half_weights or self.variant.precision == "half"
        defines: dict[str, int | str] = {
            "HALF_WEIGHTS": int(half_weights),
            "ZERO_BORDER": int(self.model.border == "zero"),
            "HALF_MAPS": int(self.variant.precision != "float"),
            "HALF_MATH": int(self.variant.precision == "half"),
            "GROUP_SIZE": draft.threads,
            "TILE_GRID": draft.grid.name,
            "TILE_WIDTH": draft.tile[0],
            "TILE_HEIGHT": draft.tile[1],
            "LAUNCH_HALO": draft.halo,
            "SHARED_SIZE": draft.shared,
            "STAGING_SIZE": draft.staging,
            "STAGES": " BARRIER; ".join(f"run{number}(ARGUMENTS thread);" for number in draft.runs),
        }
        reads = tuple(dict.fromkeys(draft.reads + self._weights(draft.table, half_weights)))
        writes = tuple(dict.fromkeys(draft.writes))
        outside = picture_traffic(reads + writes, self.model.scale) + state_traffic(reads + writes)
        return Step(
            name=name,
            shape="tiles",
            defines=defines | draft.defines,
            sections=tuple(draft.sections),
            reads=reads,
            writes=writes,
            groups=groups,
            group_size=draft.threads,
            shared_bytes=draft.shared * element_bytes(self.variant) + draft.staging * 16,
            macs=macs,
            traffic=moved + outside,
            only_if=draft.only_if,
        )
