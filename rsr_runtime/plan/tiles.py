"""Steps for the kernels in kernels/tiles: the layered plan, and the fused plan of a GPU."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Model
from . import weights as layouts
from .arena import place_maps
from .fusion import Group, element_bytes, group_size, item_rows
from .request import Request
from .stages import Stage, ceil_div, input_reach, round_up
from .steps import MapPlace, Plan, Section, Step, WeightTable, frame_traffic, stage_defines, step_name
from .variants import Traits, Variant

MAX_ITEM_BLOCKS = 4
GEMM_CHUNK = 4
WHOLE_ROW = 1 << 20


def plan_tiles(groups: Sequence[Group], model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    aprons = _aprons(groups)
    # The layered plan keeps every map of a band, so that each can be checked.
    last_reader = {
        stage: len(groups) if variant.shape == "layered" else time
        for time, group in enumerate(groups)
        for stage in group.imported
    }
    cells, total = place_maps(
        {s: (s.blocks * s.scale2**2, time, last_reader[s]) for time, group in enumerate(groups) for s in group.exported}
    )
    builder = TileSteps(model, request, traits, variant, cells, max(aprons))
    steps, gate_blocks, grid = [], 0, "tile"
    for group, apron in zip(groups, aprons, strict=True):
        for stage in group.stages:
            if stage.op == "se_gate":
                steps += [builder.squeeze(stage), builder.excite(stage)]
                gate_blocks = stage.blocks
            elif stage.op == "resample":
                grid = "output"
        steps.append(builder.step(group, apron, grid))
    places = {s.node.name: MapPlace(cell, s.channels, s.scale2) for s, cell in cells.items() if s.node}
    cell_bytes = total * element_bytes(variant)
    return Plan(
        tuple(steps), request, variant, model.scale, cell_bytes, max(aprons), gate_blocks=gate_blocks, places=places
    )


def _aprons(groups: Sequence[Group]) -> list[int]:
    """How far past the band each launch works, for the sake of later ones."""
    needed: dict[Stage, int] = {}
    aprons = []
    for group in reversed(groups):
        aprons.append(max((needed[stage] for stage in group.exported), default=0))
        for stage in group.imported:
            needed[stage] = max(needed.get(stage, 0), aprons[-1] + input_reach(stage, group.margins[stage]))
    return aprons[::-1]


@dataclass(frozen=True)
class _Convolution:
    files: tuple[str, ...]
    defines: dict[str, int | str]
    kernel: np.ndarray
    padded_blocks: int
    group_size: int = 0  # where it needs one of its own
    staging: int = 1


@dataclass(frozen=True)
class TileSteps:
    model: Model
    request: Request
    traits: Traits
    variant: Variant
    cells: Mapping[Stage, int]
    map_apron: int

    @property
    def _items(self) -> int:
        return group_size(self.traits, self.variant)

    def step(self, group: Group, apron: int, grid: str) -> Step:
        offsets, pool_size = group.pool
        table, items, staging = WeightTable(4), self._items, 1
        accessors = {stage: f"load{number}" for number, stage in enumerate(group.imported)}
        sections, runs = [self._load(stage, name) for stage, name in accessors.items()], []
        for number, stage in enumerate(group.stages):
            defines = stage_defines(stage, number, accessors)
            defines |= {"MARGIN": group.margins[stage], "POOL_AT": offsets.get(stage, -1)}
            defines["MAP_AT"] = self.cells[stage] if stage in group.exported else -1
            files: tuple[str, ...] = (stage.op,)
            if stage.op in ("conv", "conv_transpose"):
                conv = self._convolution(stage, group)
                files, items, staging = ("store", *conv.files), conv.group_size or items, conv.staging
                at = table.add(layouts.bias_and_slope(stage, 4 * conv.padded_blocks), conv.kernel)
                defines |= conv.defines | {"PADDED": conv.padded_blocks, "WEIGHTS_AT": at}
            elif stage in group.stored:
                files = ("store", stage.op, "each_pixel")
            if stage.op in ("add", "qcu"):
                defines["WEIGHTS_AT"] = table.add(layouts.per_channel(stage, "bias", 4 * stage.blocks))
            if stage in group.stored or stage.op == "pack":
                runs.append(f"run{number}(ARGUMENTS item);")
            accessors[stage] = f"read{number}" if stage in group.stored else f"value{number}"
            sections.append(Section(tuple(f"tiles/{file}.cl" for file in files), defines))
        if any("tiles/conv_tensor.cl" in section.files for section in sections):
            sections.insert(0, Section(("tiles/mma.cl",), {}))
        moved = sum(s.blocks * s.scale2**2 / 4 for s in (*group.imported, *group.exported)) * element_bytes(
            self.variant
        )
        return self._step(
            step_name(group.stages),
            grid,
            sections,
            runs,
            table,
            items,
            group.tile,
            apron,
            pool_size,
            staging,
            sum(stage.macs for stage in group.stages),
            moved + frame_traffic(group.stages, self.request, self.model.scale),
        )

    def squeeze(self, gate: Stage) -> Step:
        sections = [self._load(gate.inputs[0], "load0"), *self._reduction(gate, "squeeze", {"IN0": "load0"})]
        traffic = gate.blocks * element_bytes(self.variant)
        return self._step(
            f"{gate.label} sums",
            "row",
            sections,
            ["run0(ARGUMENTS item);"],
            WeightTable(4),
            self._items,
            (WHOLE_ROW, 1),
            staging=self._items,
            traffic=traffic,
        )

    def excite(self, gate: Stage) -> Step:
        layers, table = layouts.gate_layers(gate), WeightTable(4)
        hidden = len(layers[0]) // 4
        sections = self._reduction(gate, "excite", {"HIDDEN_BLOCKS": hidden, "WEIGHTS_AT": table.add(*layers)})
        return self._step(
            f"{gate.label} gate",
            "single",
            sections,
            ["run0(ARGUMENTS item);"],
            table,
            self._items,
            (1, 1),
            staging=self._items + gate.blocks + hidden,
        )

    def _reduction(self, gate: Stage, file: str, defines: dict[str, int | str]) -> list[Section]:
        return [
            Section(("tiles/group_sum.cl", f"tiles/{file}.cl"), {"CHANNELS": gate.channels, "RUN": "run0", **defines})
        ]

    def _load(self, stage: Stage, name: str) -> Section:
        return Section(("tiles/load.cl",), {"READ": name, "MAP_AT": self.cells[stage], "SCALE2": stage.scale2})

    def _convolution(self, stage: Stage, group: Group) -> _Convolution:
        blocks = layouts.register_block(stage.blocks, MAX_ITEM_BLOCKS)
        if stage.op == "conv_transpose":
            return _Convolution((stage.op,), {}, layouts.tile_kernel(stage, stage.blocks), stage.blocks)
        if self.variant.shape == "layered":
            teams = min(ceil_div(stage.blocks, blocks), max(self._items // 32, 1))
            padded, staging = round_up(stage.blocks, teams * blocks), GEMM_CHUNK * (128 + 4 * teams * blocks)
            defines: dict[str, int | str] = {"ITEM_BLOCKS": blocks, "CHUNK": GEMM_CHUNK}
            return _Convolution(("gemm",), defines, layouts.tile_kernel(stage, padded), padded, 32 * teams, staging)
        if self.variant.precision == "tensor":
            blocks = 4 * layouts.register_block(ceil_div(stage.blocks, 4), 4)
            padded = round_up(stage.blocks, blocks)
            return _Convolution(("conv_tensor",), {"ITEM_BLOCKS": blocks}, layouts.tensor_kernel(stage, padded), padded)
        _, rows = item_rows(group.region(stage), self._items, self.variant.item_rows)
        padded = round_up(stage.blocks, blocks)
        return _Convolution(
            ("conv",), {"ITEM_BLOCKS": blocks, "ITEM_ROWS": rows}, layouts.tile_kernel(stage, padded), padded
        )

    def _step(
        self,
        name: str,
        grid: str,
        sections: list[Section],
        runs: list[str],
        table: WeightTable,
        items: int,
        tile: tuple[int, int],
        apron: int = 0,
        pool: int = 0,
        staging: int = 1,
        macs: float = 0,
        traffic: float = 0,
    ) -> Step:
        precision = self.variant.precision
        weights = table.array().astype(np.float16 if precision == "half" else np.float32)
        defines: dict[str, int | str] = {
            "ZERO_BORDER": int(self.model.border == "zero"),
            "HALF_MAPS": int(precision != "float"),
            "HALF_MATH": int(precision == "half"),
            "GROUP_SIZE": items,
            "TILE_WIDTH": tile[0],
            "TILE_HEIGHT": tile[1],
            "APRON": apron,
            "MAP_APRON": self.map_apron,
            "OUTPUT_GRID": int(grid == "output"),
            "POOL_SIZE": max(pool, 1),
            "STAGING_SIZE": staging,
            "WEIGHT_COUNT": weights.size // 4,
            # Constant memory is fast only while all items read the same address.
            "UNIFORM_WEIGHTS": int(
                weights.nbytes <= self.traits.constant_memory
                and precision != "tensor"
                and self.variant.shape != "layered"
            ),
            "STAGES": " BARRIER; ".join(runs),
        }
        local_bytes = max(pool, 1) * element_bytes(self.variant) + staging * 16
        return Step(name, grid, defines, tuple(sections), weights, items, tile, apron, local_bytes, 0, macs, traffic)
