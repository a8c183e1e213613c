"""Which stages share a launch of the tile kernels, and on what size of tile."""

from collections.abc import Collection, Sequence
from functools import cached_property

from .arena import place_maps
from .stages import SOURCES, Stage, ceil_div, find_margins, find_reads, find_stored, round_up, with_sources
from .variants import Traits, Variant

# A GPU does about this many multiply-adds in the time that it moves a byte, or takes one block through a small stage.
BYTE_COST = 12
BLOCK_COST = 40
# Each starts a launch. The gate needs the whole frame's mean first. Resampling cuts its tiles from another grid.
CUTS = ("se_gate", "resample")
ALONE = ("thumbnail",)  # each has a launch to itself
GEMM_TILE = (16, 8)


class Group:
    """Stages that share a launch. Sizes are in elements of four channels."""

    def __init__(self, stages: Sequence[Stage], needed_later: Collection[Stage], tile: tuple[int, int]) -> None:
        self.stages, self.tile, self.grid = stages, tile, stages[-1].grid
        self.exported = [stage for stage in stages if stage in needed_later]
        self.margins = find_margins(stages)
        self.imported = [stage for stage in self.margins if stage not in stages]
        self.stored = find_stored(stages, self.exported)

    def region(self, stage: Stage) -> tuple[int, int]:
        columns, rows = (side * stage.scale2 // 2 + 2 * self.margins[stage] for side in self.tile)
        return columns, rows

    @property
    def moved(self) -> float:
        """To and from device memory, for each place of the grid."""
        return sum(stage.elements_per_quad for stage in (*self.imported, *self.exported)) / 4

    @cached_property
    def pool(self) -> tuple[dict[Stage, int], int]:
        """Offsets in local memory, and its size."""
        reads, lives = find_reads(self.stages, self.stored), {}
        for first, stage in enumerate(self.stages):
            if readers := [time for time, reader in enumerate(self.stages) if stage in reads[reader]]:
                columns, rows = self.region(stage)
                lives[stage] = (stage.blocks * columns * rows, first, max(readers))
        return place_maps(lives)


def element_bytes(variant: Variant) -> int:
    return 16 if variant.precision == "float" else 8


def group_size(traits: Traits, variant: Variant) -> int:
    return min(variant.group_size, 1 << traits.group_size.bit_length() - 1)


def item_rows(region: tuple[int, int], items: int, most: int) -> tuple[float, int]:
    """(pixels' worth of time, rows for each item). More rows share more weights, but leave more items idle."""

    def cost(rows: int) -> float:
        busy = region[0] * ceil_div(region[1], rows)
        return (round_up(busy, 32) + round_up(busy, items)) / 2 * (rows + 0.7)

    return min((cost(rows), rows) for rows in range(1, most + 1))


def layered_groups(stages: Sequence[Stage]) -> list[Group]:
    tiles = ((2 * GEMM_TILE[0] // stage.scale2, 2 * GEMM_TILE[1] // stage.scale2) for stage in stages)
    return [Group([stage], stages[:-1], tile) for stage, tile in zip(stages, tiles, strict=True)]


def fused_groups(stages: Sequence[Stage], traits: Traits, variant: Variant) -> list[Group]:
    """The cheapest way to cut the stages into launches: fusing saves memory traffic, but repeats work on margins."""
    stages = [stage for stage in stages if stage.op not in SOURCES]
    budget = min(traits.local_memory - 256, variant.local_memory) // element_bytes(variant)  # drivers keep a little
    width, height = variant.tile
    tiles = [(width, height), (width // 2, height), (width // 2, height // 2), (width // 4, height // 2)]
    best: list[tuple[float, list[Group]]] = [(0, [])]
    for end in range(1, len(stages) + 1):
        choices = []
        later = {read for stage in stages[end:] for read in stage.inputs if read.op not in SOURCES}
        for start in reversed(range(end)):
            groups = (Group(with_sources(stages[start:end]), later, tile) for tile in tiles)
            fitting = [group for group in groups if group.pool[1] <= budget]
            choices += [(best[start][0] + _cost(group, traits, variant), [*best[start][1], group]) for group in fitting]
            if not fitting or stages[start].op in CUTS + ALONE or stages[start - 1].op in ALONE:
                break
        best.append(min(choices, key=lambda choice: choice[0]))
    return best[-1][1]


def _cost(group: Group, traits: Traits, variant: Variant) -> float:
    """In multiply-adds for each place of the grid."""
    work = 0.0
    for stage in group.stages:
        columns, rows = group.region(stage)
        if stage.op == "conv":
            pixels, _ = item_rows((columns, rows), group_size(traits, variant), variant.item_rows)
            work += pixels * stage.macs * 4 / stage.scale2**2
        else:
            work += columns * rows * (stage.macs * 4 / stage.scale2**2 + stage.blocks * BLOCK_COST)
    return work / (group.tile[0] * group.tile[1]) + group.moved * element_bytes(variant) * BYTE_COST
