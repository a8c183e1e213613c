"""A frame's whole way as a list of stages, and what a run of stages needs of its surroundings."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..errors import ModelError
from ..model import Node
from .resources import RENDER, Grid

SOURCES = ("unpack", "depth")
CONVOLUTIONS = ("conv", "conv_transpose")
RESAMPLERS = ("resample", "stretch", "thumbnail")
NEIGHBOURHOODS = (*CONVOLUTIONS, *RESAMPLERS, "pool", "resize", "cas")
FILLERS = (*CONVOLUTIONS, "stretch", "describe")  # they fill a map, and have no function for one value
POINTWISE = ("add", "qcu", "concat", "se_gate", "pack", "save", "enlarge", "blend")


@dataclass(frozen=True, eq=False)
class Stage:
    """One operation. Its map has `scale2 / 2` pixels to each place of its grid."""

    label: str
    op: str
    inputs: tuple["Stage", ...]
    channels: int
    scale2: int
    node: Node | None = None
    grid: Grid = RENDER
    reads: tuple[str, ...] = ()  # resources, apart from its inputs' maps and its weights
    writes: tuple[str, ...] = ()
    halo: int = 0  # of its own map, for neighbours that it reads there itself

    @property
    def blocks(self) -> int:
        return ceil_div(self.channels, 4)

    @property
    def kernel_size(self) -> int:
        return self.node.kernel_size if self.node and self.op in CONVOLUTIONS else 1

    @property
    def factor(self) -> int:
        return self.scale2 // self.inputs[0].scale2

    @property
    def elements_per_quad(self) -> int:
        """Of four channels, for each 2x2 places of its grid."""
        return self.blocks * self.scale2**2

    @property
    def macs(self) -> float:
        """Multiply-adds for each place of its grid, as a direct convolution."""
        if self.op not in CONVOLUTIONS:
            return 0
        return self.channels * self.inputs[0].channels * self.kernel_size**2 * self.inputs[0].scale2 ** 2 / 4

    def input_halo(self, halo: int) -> int:
        """How far past a region its inputs are read, to compute `halo` pixels past it."""
        match self.op:
            case "conv":
                return halo + self.kernel_size // 2
            case "cas":
                return halo + 1
            case "pool":
                return 2 * halo + 1
            case "shuffle":
                return ceil_div(halo, 2)
            case "resize" | "conv_transpose":
                return ceil_div(halo, self.factor) + 1
            case op if op in RESAMPLERS:
                return 0  # it stays inside the picture, and each band has a halo for it
            case op if op in POINTWISE:
                return halo
        raise ModelError(f"the operation {self.op!r} is unknown to the planner")


def ceil_div(count: int, unit: int) -> int:
    return -(-count // unit)


def round_up(count: int, unit: int) -> int:
    return ceil_div(count, unit) * unit


def with_sources(stages: Sequence[Stage]) -> list[Stage]:
    """Reading the frame again costs less than keeping a copy of it between launches."""
    sources = dict.fromkeys(read for stage in stages for read in stage.inputs if read.op in SOURCES)
    return [*sources, *(stage for stage in stages if stage.op not in SOURCES)]


def find_halos(stages: Sequence[Stage]) -> dict[Stage, int]:
    """How far past its region each map is needed, in its own pixels. Maps of earlier launches are among them."""
    halos = {stage: stage.halo for stage in stages}
    for stage in reversed(stages):
        if stage.op == "conv_transpose":
            halos[stage] = round_up(halos[stage], 2)
        for read in stage.inputs:
            halos[read] = max(halos.get(read, 0), stage.input_halo(halos[stage]))
    return halos


def grid_halo(stage: Stage, halo: int) -> int:
    """A halo of the stage's map in places of its grid, made even so that half-size maps stay aligned."""
    return round_up(ceil_div(2 * halo, stage.scale2), 2)


def find_stored(stages: Sequence[Stage], exported: Collection[Stage] = ()) -> list[Stage]:
    """The stages whose maps are kept. Each of the others is computed by its one reader."""
    readers = Counter(read for stage in stages for read in stage.inputs)
    spread = {read for stage in stages if stage.op in NEIGHBOURHOODS for read in stage.inputs}
    return [s for s in stages if s.op in FILLERS or s in spread or s in exported or readers[s] > 1]


def find_reads(stages: Sequence[Stage], stored: Collection[Stage]) -> dict[Stage, set[Stage]]:
    """For each stage, the kept maps that it reads, itself or through stages that it computes."""
    reads: dict[Stage, set[Stage]] = {}
    for stage in stages:
        reads[stage] = set()
        for read in stage.inputs:
            computed_here = read in reads and read not in stored
            reads[stage] |= reads[read] if computed_here else {read}
    return reads
