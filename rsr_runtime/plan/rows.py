"""Steps for the kernels in kernels/rows: the fused plan of a CPU."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..model import Model
from . import weights as layouts
from .fusion import Group
from .request import Request
from .stages import (
    CONVOLUTIONS,
    SOURCES,
    Stage,
    ceil_div,
    find_margins,
    find_stored,
    input_reach,
    round_up,
    with_sources,
)
from .steps import Plan, Section, Step, WeightTable, frame_traffic, stage_defines, step_name
from .tiles import TileSteps
from .variants import Traits, Variant

SINKS = ("pack", "save")
WINOGRAD_FROM = 24  # input times output channels; below it the transforms cost more than they save
FINISHING_TILE = (32, 16)


def plan_rows(stages: list[Stage], model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    """One launch, or one on each side of the gate. Resampling, which leaves the strips' grid, is a tile launch."""
    finish: list[Stage] = []
    if request.resample:
        cut = next(index for index, stage in enumerate(stages) if stage.op == "resample")
        stages, finish = [*stages[:cut], Stage("store", "pack", (stages[cut - 1],), 3, 2 * model.scale)], stages[cut:]
    gate = next((stage for stage in stages if stage.op == "se_gate"), None)
    launches = _split(stages, gate) if gate else [stages]
    margins = [find_margins(launch) for launch in launches]
    apron = max((input_reach(s, margin) for s, margin in margins[-1].items() if s.op == "restore"), default=0)
    reaches = [max(input_reach(stage, margin) for stage, margin in each.items()) for each in margins]
    halo, width = max(reaches[0] + apron, reaches[-1]), traits.vector_width
    vectors = round_up(ceil_div(max(variant.strip_width, 8 * halo), 4 * width), variant.batch)

    spills, pitch = {}, 0
    for stage in launches[0]:
        if stage.op == "save":
            spills[stage.label] = pitch
            pitch += 2 * stage.scale2**2 * stage.channels * vectors
    picture_cells = (2 * model.scale) ** 2 if finish else 0
    shared: dict[str, int | str] = {
        "ZERO_BORDER": int(model.border == "zero"),
        "WIDTH": width,
        "VECTORS": vectors,
        "HALO": halo,
        "BATCH": variant.batch,
        "MAP_AT": 0 if finish else -1,
        "MAP_APRON": 0,
        "SPILL_START": picture_cells,
        "SPILL_PITCH": pitch,
        "SPILL_APRON": apron,
    }
    builder = _RowSteps(model, request, variant, width, vectors, shared, spills, gate)
    tiles = TileSteps(model, request, traits, Variant(), {finish[0].inputs[0]: 0} if finish else {}, 0)
    steps = [builder.step(launches[0], reaches[0], apron)]
    if gate:
        steps += [tiles.excite(gate), builder.step(launches[1], reaches[1], 0)]
    if finish:
        steps.append(tiles.step(Group(finish, (), FINISHING_TILE), 0, "output"))
    return Plan(
        tuple(steps),
        request,
        variant,
        model.scale,
        16 * picture_cells,
        strip_step=4 * width * vectors - 2 * halo,
        spill_bytes=4 * width * pitch,
        spill_apron=apron,
        gate_blocks=gate.blocks if gate else 0,
    )


def _split(stages: list[Stage], gate: Stage) -> list[list[Stage]]:
    """Maps that cross the gate are saved before it and restored after it."""
    before, after = stages[: stages.index(gate)], stages[stages.index(gate) :]
    crossing = [
        s for s in before if s.op not in SOURCES or s in gate.inputs if any(s in later.inputs for later in after)
    ]
    saves = [
        dataclasses.replace(stage, label=_spill_name(before, stage), op="save", inputs=(stage,)) for stage in crossing
    ]
    renewed = {
        old: dataclasses.replace(save, op="restore", inputs=()) for old, save in zip(crossing, saves, strict=True)
    }
    for stage in after:
        renewed[stage] = dataclasses.replace(stage, inputs=tuple(renewed.get(read, read) for read in stage.inputs))
    return [with_sources(before + saves), with_sources(list(renewed.values()))]


def _spill_name(stages: list[Stage], stage: Stage) -> str:
    return f"map {stages.index(stage)}"


def _ring_rows(stages: Sequence[Stage], margins: Mapping[Stage, int], stored: Sequence[Stage]) -> dict[Stage, int]:
    """A ring spans from the oldest row that a reader needs to the newest that the writer makes."""
    oldest: dict[Stage, int] = {}
    for stage in reversed(stages):
        start = margins[stage] if stage in stored or stage.op in SINKS else oldest[stage]
        for read in stage.inputs:
            oldest[read] = min(oldest.get(read, margins[read]), -stage.input_margin(-start))
    return {stage: 2 * stage.scale2 + margins[stage] - oldest[stage] for stage in stored}


@dataclass(frozen=True)
class _RowSteps:
    model: Model
    request: Request
    variant: Variant
    width: int
    vectors: int
    shared: dict[str, int | str]
    spills: dict[str, int]
    gate: Stage | None

    def step(self, stages: list[Stage], reach: int, apron: int) -> Step:
        margins, stored = find_margins(stages), find_stored(stages, [s for s in stages if s.op in SOURCES])
        ring_rows, table, lanes = _ring_rows(stages, margins, stored), WeightTable(1), self.width * self.vectors
        accessors: dict[Stage, str] = {}
        sections, runs = [], []
        ring_at, staging = self.width, 3 * 16 * lanes  # loads reach a lane before a ring; packing stages a whole row
        for number, stage in enumerate(stages):
            defines = stage_defines(stage, number, accessors) | {"MARGIN": margins[stage]}
            files = [stage.op]
            if stage.op in CONVOLUTIONS:
                files, more, needed = self._convolution(stage, table)
                defines, staging = defines | more, max(staging, needed)
            elif stage.op in ("add", "qcu"):
                defines["WEIGHTS_AT"] = table.add(layouts.per_channel(stage, "bias", stage.channels))
            elif stage.op in ("save", "restore"):
                summed = self.gate is not None and stage.inputs == self.gate.inputs
                defines |= {"SPILL_AT": self.spills[stage.label], "SUMMED": int(summed)}
            if stage in stored:
                pitch = 2 * stage.scale2 * lanes + self.width
                defines |= {"RING_AT": ring_at, "RING_ROWS": ring_rows[stage], "CHANNEL_PITCH": pitch}
                ring_at += ring_rows[stage] * stage.channels * pitch
                files = ["ring", *files, *([] if stage.op in (*CONVOLUTIONS, *SOURCES) else ["each_pixel"])]
            if stage in stored or stage.op in SINKS:
                runs.append(f"run{number}(ARGUMENTS 0);")
            accessors[stage] = f"read{number}" if stage in stored else f"value{number}"
            sections.append(Section(tuple(f"rows/{file}.cl" for file in files), defines))
        size = round_up(ring_at + staging, 1024)
        own = {"APRON": apron, "LEAD": round_up(2 * reach, 4), "STAGING_AT": ring_at, "SCRATCH_SIZE": size}
        spilled = sum(stage.channels * stage.scale2**2 for stage in stages if stage.op in ("save", "restore"))
        return Step(
            step_name([stage for stage in stages if stage.op not in ("save", "restore")] or stages),
            "worker",
            self.shared | own | {"STAGES": " ".join(runs)},
            tuple(sections),
            table.array(),
            apron=apron,
            scratch_bytes=4 * size,
            macs=sum(stage.macs for stage in stages),
            traffic=spilled + frame_traffic(stages, self.request, self.model.scale),
        )

    def _convolution(self, stage: Stage, table: WeightTable) -> tuple[list[str], dict[str, int | str], int]:
        """Its file, its defines, and the floats of staging that it needs."""
        sums = 24 if self.width == 16 else 12  # three quarters of AVX-512's or AVX2's registers
        inputs, batch = stage.inputs[0].channels, self.variant.batch
        winograd = (stage.op, stage.kernel_size, stage.scale2) == (
            "conv",
            3,
            2,
        ) and inputs * stage.channels >= WINOGRAD_FROM
        if winograd and self.variant.winograd:
            file, span, block = "winograd", 0, layouts.register_block(stage.channels, sums // batch)
        elif stage.op == "conv":
            span = min(2 * stage.scale2, 4 if self.width == 16 else 2)
            file, block = "conv", layouts.register_block(stage.channels, (sums + 3 - max(stage.kernel_size, 3)) // span)
        else:
            file, span, block = "conv_transpose", sums // 12, layouts.register_block(stage.channels, 3)
        padded = round_up(stage.channels, block)
        kernel = (layouts.winograd_kernel if file == "winograd" else layouts.row_kernel)(stage, block)
        at = table.add(layouts.bias_and_slope(stage, padded), kernel)
        staging = 37 * (max(inputs, padded) * batch + 1) * self.width if file == "winograd" else 0
        return [file], {"SPAN": span, "BLOCK": block, "PADDED": padded, "WEIGHTS_AT": at}, staging
