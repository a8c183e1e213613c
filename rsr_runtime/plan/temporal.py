"""What a temporal model adds to a plan: the stages around its network, and their buffers.

kernels/temporal/state.cl gives each buffer's layout.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ..model import Model
from .frame import Geometry
from .request import Request
from .resources import CELLS, RENDER, Count, Extent, Resource
from .stages import Stage
from .steps import Section

TEXEL_BYTES = 8
TEXELS = {"history": 5, "warped": 6, "samples": 2}  # for each cell of the state, and for each render pixel
FILTER_ROWS = 5  # of cells, that cover the render rows which filters and jitter reach past both ends of a band
AGEING, AGE_LEVELS = 1 / 8, 2047  # as in kernels/temporal/state.cl
LIBRARIES = {  # the files of kernels/temporal that each stage builds on
    "warp": ("state", "warp"),
    "compare": ("state", "compare"),
    "describe": ("state", "gather", "describe"),
    "blend": ("state", "gather", "blend"),
}


def stages_before(model: Model, request: Request) -> list[Stage]:
    """The last is the network's input."""
    planes = tuple(picture.name for picture in request.planes)
    return [
        Stage("warp", "warp", (), 0, 2, grid=CELLS, reads=(*planes, "history"), writes=("warped",)),
        Stage("compare", "compare", (), 0, 2, grid=RENDER, reads=("source", "warped"), writes=("samples",)),
        Stage(
            "describe", "describe", (), model.shapes["features"].channels, 2, grid=CELLS, reads=("samples", "warped")
        ),
    ]


def stages_after(controls: Stage, request: Request, packs: bool) -> list[Stage]:
    """With `packs`, blending writes the output itself when nothing else is left to do."""
    channels, reads = 4 if request.pixels.has_alpha else 3, ("samples", "warped")
    if packs and not request.sharpen:
        return [Stage("blend", "blend", (controls,), channels, 4, None, CELLS, reads, ("history", "target"))]
    stages = [Stage("blend", "blend", (controls,), channels, 4, None, CELLS, reads, ("history",))]
    if request.sharpen:
        stages.append(Stage("cas", "cas", (stages[-1],), channels, 4, grid=CELLS))
    return [*stages, Stage("pack", "pack", (stages[-1],), channels, 4, grid=CELLS, writes=("target",))]


def library_sections(stages: Sequence[Stage]) -> list[Section]:
    files = dict.fromkeys(f"temporal/{name}.cl" for stage in stages for name in LIBRARIES.get(stage.op, ()))
    return [Section(tuple(files), {})] if files else []


def sample_rows(request: Request, margin: int, per: int) -> Count:
    """Runs of `per` pairs of render rows that a band reads. A cell spans two at most, unless the frame shrinks."""
    return RENDER.down(2 * per) if request.resample == "shrink" else CELLS.down_band(margin + FILTER_ROWS, per)


def temporal_buffers(request: Request, margin: int) -> dict[str, Resource]:
    """`margin` is how many cells past a band read the samples.

    The state is double-buffered without ever swapping: warping copies it one way, and blending copies it back.
    """

    def state(name: str) -> Resource:
        size = Extent(TEXELS[name] * TEXEL_BYTES, CELLS.across(0, 1), CELLS.down(1))
        return Resource(name, "storage", "persistent", "UINT16", 4, (size,), CELLS.follows)

    size = Extent(2 * TEXELS["samples"] * TEXEL_BYTES, RENDER.across(0, 1), sample_rows(request, margin, 1))
    samples = Resource("samples", "storage", "scratch", "UINT16", 4, (size,), RENDER.follows)
    return {"history": state("history"), "warped": state("warped"), "samples": samples}


def state_traffic(resources: Iterable[Resource]) -> int:
    """Bytes for each cell, at a ratio of 2."""
    return sum(TEXELS.get(resource.name, 0) * TEXEL_BYTES for resource in resources)


def kept_share(geometry: Geometry, history: bytes, warped: bytes) -> np.ndarray:
    """How much of its history each cell kept in the last frame. It shows in what became of the cell's age."""
    rows, columns = CELLS.down(1).at(geometry), CELLS.across(0, 1).at(geometry)

    def ages(memory: bytes) -> np.ndarray:
        texels = np.frombuffer(memory, np.uint16, 5 * rows * columns * 4).reshape(5, rows, columns, 4)
        return (texels[4, ..., 2] & AGE_LEVELS) / np.float32(AGE_LEVELS)

    before = ages(warped)
    return np.minimum(ages(history) / (before + AGEING * (1 - before)), 1)
