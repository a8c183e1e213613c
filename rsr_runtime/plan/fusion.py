"""Which stages share a launch of the tile kernels, and on what size of tile."""

import copy
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .arena import place_maps
from .stages import SOURCES, Stage, ceil_div, find_halos, find_reads, find_stored, round_up, with_sources
from .temporal import TEMPORAL_OPS, cell_tile
from .variants import Traits, Variant

# A GPU issues about this many instructions in the time that it moves a byte, or takes one block through a small stage.
BYTE_COST = 12
BLOCK_COST = 40
LAUNCH_COST = 200  # for each place of a frame of 540p, while a large GPU drains and fills again
STRETCH_COSTS = (600, 270)  # for a thread across, and for one down
WINOGRAD_SHARE = 0.8  # of the direct multiply-adds, with its transforms and loads
WAVE = 64  # threads that run in step, on the GPUs where that is most
# With more shared memory for each thread, too few waves fit to hide one another's waiting. This much leaves 8 waves
# of 32 on each SIMD of a Steam Deck, and half of Ampere's.
SHARED_BYTES_PER_THREAD = 128
# Each starts a launch. The gate needs the whole frame's mean first. Resampling cuts its tiles from another grid.
CUTS = ("se_gate", "resample", "stretch")
ALONE = ("thumbnail", *TEMPORAL_OPS)  # each has a launch to itself
TILED = ("conv", "stretch")  # tiles are cut to suit these
GEMM_TILE = (16, 8)


class Group:
    """Stages that share a launch. Sizes are in elements of four channels."""

    def __init__(self, stages: Sequence[Stage], needed_later: Collection[Stage]) -> None:
        self.stages, self.grid = stages, stages[-1].grid
        self.tile, self.threads = (0, 0), 0
        self.exported = [stage for stage in stages if stage in needed_later]
        self.halos = find_halos(stages)
        self.imported = [stage for stage in self.halos if stage not in stages]
        self.stored = find_stored(stages, self.exported)
        reads = find_reads(stages, self.stored)
        self._last_reads = {read: time for time, stage in enumerate(stages) for read in reads[stage]}

    def shaped(self, tile: tuple[int, int], threads: int) -> "Group":
        group = copy.copy(self)
        group.tile, group.threads = tile, threads
        return group

    def region(self, stage: Stage) -> tuple[int, int]:
        columns, rows = (side * stage.scale2 // 2 + 2 * self.halos[stage] for side in self.tile)
        return columns, rows

    def source_rows(self, stretch: Stage) -> int:
        """The most rows of the picture that a tile's filter reads. That is when the output has the input's size."""
        return (self.region(stretch)[1] + 4) * stretch.inputs[0].scale2 // 2

    def is_read_outside(self, stage: Stage) -> bool:
        """Whether what its map holds outside the frame may reach a pixel inside."""
        readers = (reader for reader in self.stages if stage in reader.inputs)
        return stage in self.exported or any(reader.kernel_size > 1 for reader in readers)

    @property
    def moved(self) -> float:
        """To and from device memory, for each place of the grid."""
        return sum(stage.elements_per_quad for stage in (*self.imported, *self.exported)) / 4

    @property
    def shared(self) -> tuple[dict[Stage, int], int]:
        """Offsets in shared memory, and its size."""
        lives = {}
        for first, stage in enumerate(self.stages):
            if stage in self._last_reads or stage.op == "stretch":
                columns, rows = self.region(stage)
                rows += self.source_rows(stage) if stage.op == "stretch" else 0
                lives[stage] = (stage.blocks * columns * rows, first, self._last_reads.get(stage, first))
        return place_maps(lives)


class Ending(NamedTuple):
    """Stages that kernels/tiles/subpixels.cl computes at once."""

    picture: Stage
    shuffled: Stage
    enlarged: Stage
    pack: Stage | None  # where it follows directly


def find_ending(group: Group) -> Ending | None:
    for stage in group.stages:
        parts = {read.op: read for read in stage.inputs if read in group.stages and read not in group.stored}
        if stage.op == "add" and stage.channels == 3 and set(parts) == {"shuffle", "resize"}:
            last = group.stages[-1]
            pack = last if last.op == "pack" and last.inputs == (stage,) else None
            if parts["resize"].factor == 2 and stage.scale2 == 4 and (pack or stage in group.stored):
                return Ending(stage, parts["shuffle"].inputs[0], parts["resize"].inputs[0], pack)
    return None


def element_bytes(variant: Variant) -> int:
    return 16 if variant.precision == "float" else 8


def group_size(traits: Traits, variant: Variant) -> int:
    return min(variant.group_size, 1 << traits.group_size.bit_length() - 1)


def _occupied(pieces: int, threads: int) -> float:
    """Lanes' worth of time. A wave with no piece issues nothing, but it holds its place until the group is done."""
    return 0.85 * round_up(pieces, min(WAVE, threads)) + 0.15 * round_up(pieces, threads)


@cache
def thread_rows(region: tuple[int, int], threads: int, most: int) -> tuple[float, int]:
    """(pixels' worth of time, rows for each thread). More rows share more weights, but leave more threads idle."""
    columns, height = region
    return min(
        (_occupied(columns * ceil_div(height, rows), threads) * (rows + 0.35), rows) for rows in range(1, most + 1)
    )


def takes_winograd(stage: Stage, variant: Variant) -> bool:
    """Only halves leave registers enough for its terms. A frame's own colour would lose too much in its sums."""
    wide = stage.op == "conv" and stage.kernel_size == 3 and stage.inputs[0].blocks > 1
    return wide and variant.winograd and variant.precision == "half"


def layered_groups(stages: Sequence[Stage], traits: Traits, variant: Variant) -> list[Group]:
    read_later = {read for stage in stages for read in stage.inputs}
    threads = min(group_size(traits, variant), GEMM_TILE[0] * GEMM_TILE[1])

    def shaped(stage: Stage) -> Group:
        group = Group([stage], read_later)
        if stage.op in TEMPORAL_OPS:
            return _cell_group(group, traits, variant)
        return group.shaped((2 * GEMM_TILE[0] // stage.scale2, 2 * GEMM_TILE[1] // stage.scale2), threads)

    return [shaped(stage) for stage in stages]


def _cell_group(group: Group, traits: Traits, variant: Variant) -> Group:
    columns, rows = cell_tile(group_size(traits, variant))
    return group.shaped((columns, rows), columns * rows)


def fused_groups(stages: Sequence[Stage], traits: Traits, variant: Variant) -> list[Group]:
    """The cheapest way to cut the stages into launches: fusing saves memory traffic, but repeats work on halos."""
    stages = [stage for stage in stages if stage.op not in SOURCES]
    best: list[tuple[float, list[Group]]] = [(0, [])]
    for end in range(1, len(stages) + 1):
        choices = []
        later = {read for stage in stages[end:] for read in stage.inputs if read.op not in SOURCES}
        for start in reversed(range(end)):
            fitting = list(_shapes(Group(with_sources(stages[start:end]), later), traits, variant))
            choices += [(best[start][0] + cost, [*best[start][1], group]) for cost, group in fitting]
            if not fitting or stages[start].op in CUTS + ALONE or stages[start - 1].op in ALONE:
                break
        best.append(min(choices, key=lambda choice: choice[0]))
    return best[-1][1]


def _shapes(group: Group, traits: Traits, variant: Variant) -> Iterator[tuple[float, Group]]:
    """Each tile and number of threads that fits in shared memory, with its cost."""
    if group.stages[0].op in TEMPORAL_OPS:
        yield 0, _cell_group(group, traits, variant)
        return
    budget = min(traits.shared_memory - 256, variant.shared_memory)  # drivers keep a little
    most = group_size(traits, variant)
    for tile in _tiles(group, variant):
        shared_bytes = group.shaped(tile, most).shared[1] * element_bytes(variant)
        if shared_bytes <= budget:
            for threads in dict.fromkeys(max(most // part, min(most, WAVE)) for part in (1, 2, 4)):
                shaped = group.shaped(tile, threads)
                yield _cost(shaped, shared_bytes, variant), shaped


def _tiles(group: Group, variant: Variant) -> list[tuple[int, int]]:
    """Sizes that fill whole waves, and those that do so with the halo of one of the costly stages."""
    width, height = variant.tile
    whole = [(width // across, height // down) for across, down in ((1, 1), (1, 2), (1, 4), (2, 2), (2, 4), (4, 4))]
    halos = {0} | {group.halos[stage] for stage in group.stages if stage.op in TILED and stage.scale2 == 2}
    tiles = [(columns - 2 * halo, rows - 2 * halo) for halo in sorted(halos) for columns, rows in whole]
    return [tile for tile in tiles if min(tile) >= 2]


def _cost(group: Group, shared_bytes: int, variant: Variant) -> float:
    """In instructions for each place of the grid."""
    work = 0.0
    for stage in group.stages:
        columns, rows = group.region(stage)
        arithmetic = stage.macs * 4 / stage.scale2**2 / (2 if variant.precision == "half" else 1)
        if takes_winograd(stage, variant):
            work += _occupied(columns * ceil_div(rows, 2), group.threads) * 2 * WINOGRAD_SHARE * arithmetic
        elif stage.op == "conv":
            work += thread_rows((columns, rows), group.threads, variant.thread_rows)[0] * arithmetic
        elif stage.op == "stretch":
            across = _occupied(columns * ceil_div(group.source_rows(stage), 12), group.threads)  # at a usual ratio
            down = _occupied(ceil_div(columns, 4) * rows, group.threads)
            work += across * STRETCH_COSTS[0] + down * STRETCH_COSTS[1]
        elif stage in group.stored or stage.writes:
            work += _occupied(columns * rows, group.threads) * (arithmetic + stage.blocks * BLOCK_COST)
        else:  # its reader has found the pixel already
            work += _occupied(columns * rows, group.threads) * (arithmetic + stage.blocks * BLOCK_COST / 4)
    crowding = max(1, shared_bytes / (SHARED_BYTES_PER_THREAD * group.threads))
    traffic = group.moved * element_bytes(variant) * BYTE_COST
    return crowding * work / (group.tile[0] * group.tile[1]) + traffic + LAUNCH_COST
