"""What a temporal model adds to a plan: the stages around its network, and its state."""

import dataclasses
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..model import Model
from ..model.temporal import STATE
from .request import ELEMENT_BYTES, Request
from .resources import CELLS, Extent, Resource
from .stages import Stage
from .steps import Pass, Step
from .variants import Traits

TEMPORAL_OPS = ("meter", "cell", "describe", "blend", "sharpen")  # each has a launch to itself
ONLY_IF = {"meter": "HDR", "sharpen": "SHARPENED"}
TILE_COLUMNS, TILE_CELLS = 16, 128


def is_chain(model: Model) -> bool:
    """Whether each cell's thread can run the whole network by itself."""
    sources = ["features", *(node.name for node in model.nodes)]
    return all(
        node.op == "conv" and node.kernel_size == 1 and node.activation != "prelu" and node.inputs == (source,)
        for node, source in zip(model.nodes, sources, strict=False)
    )


def takes_one_launch(model: Model, traits: Traits) -> bool:
    """Its weights must fit a uniform block, as halves."""
    blocks = sum((shape[1] + 1) * -(-shape[0] // 4) for shape in _kernel_shapes(model)) if is_chain(model) else 0
    return 0 < 8 * blocks <= traits.constant_memory


def _kernel_shapes(model: Model) -> list[tuple[int, ...]]:
    return [node.weights["weight"].shape for node in model.nodes]


def keeps_hidden(model: Model) -> bool:
    return any("hidden" in name for name in model.features)


def meter_stages(request: Request) -> list[Stage]:
    reads = ("source", *(picture.name for picture in request.planes if picture.name == "exposure"), "metering")
    return [Stage("meter", "meter", (), 0, 2, None, CELLS, reads, ("metering",))] * request.pixels.hdr


def describe_stage(model: Model, request: Request) -> Stage:
    return Stage("describe", "describe", (), model.shapes["features"].channels, 2, None, CELLS, _reads(model, request))


def cell_stage(model: Model, request: Request) -> Stage:
    """Describing, the network and blending at once."""
    return Stage("cells", "cell", (), 0, 2, None, CELLS, _reads(model, request), _writes(model, request))


def blend_stages(model: Model, request: Request, controls: Stage, traits: Traits) -> list[Stage]:
    """A device that cannot bind the controls' buffer beside all the images blends twice, once for the output alone."""
    writes = _writes(model, request)
    parts = [writes] if len(writes) < traits.step_outputs else [writes[:-1], writes[-1:]]
    return [Stage("blend", "blend", (controls,), 0, 2, None, CELLS, _reads(model, request), part) for part in parts]


def sharpen_stages(request: Request) -> list[Stage]:
    reads = ("new_history", *["gains"] * request.pixels.hdr)
    return [Stage("sharpen", "sharpen", (), 0, 2, None, CELLS, reads, ("target",))] * request.sharpen


def _state_names(model: Model) -> list[str]:
    return [name for name in STATE if name != "hidden" or keeps_hidden(model)]


def _reads(model: Model, request: Request) -> tuple[str, ...]:
    planes = (picture.name for picture in request.planes if picture.name != "exposure")
    return ("source", *planes, *_state_names(model), *["gains"] * request.pixels.hdr)


def _writes(model: Model, request: Request) -> tuple[str, ...]:
    shows = request.open_options or not request.sharpen
    return (*(f"next_{name}" for name in _state_names(model)), *["kept"] * request.shows_kept, *["target"] * shows)


def state_resources() -> dict[str, Resource]:
    """All that the stages above may name. kernels/tiles/meter.cl gives the layout of `metering`."""

    def image(name: str, element: str, channels: int, side: int) -> Resource:
        across, down = (count._replace(times=CELLS.side // side) for count in (CELLS.across(0, 1), CELLS.down(1)))
        size = Extent(channels * ELEMENT_BYTES[element], across, down)
        return Resource(name, "image", "persistent", element, channels, (size,), CELLS.follows)

    found = {"kept": image("kept", "UINT8", 1, CELLS.side)}
    for name, state in STATE.items():
        written = dataclasses.replace(image(f"next_{name}", state.element, 4, state.side), swaps_with=name)
        found[written.name] = written
        found[name] = dataclasses.replace(written, name=name, kind="texture", swaps_with=written.name, filter="linear")
    found["new_history"] = _view(found["next_history"], "new_history", "texture")
    found["metering"] = Resource("metering", "storage", "persistent", "FLOAT32", 4, (Extent(16),))
    return found | {"gains": _view(found["metering"], "gains", "uniform")}


def _view(resource: Resource, name: str, kind: str) -> Resource:
    return dataclasses.replace(resource, name=name, kind=kind, swaps_with="", view_of=resource.name)


def temporal_passes(steps: Sequence[Step]) -> tuple[Pass, ...]:
    """Only the steps that share scratch go in bands."""

    def is_banded(number: int) -> bool:
        return any(resource.lifetime == "scratch" for resource in steps[number].resources)

    return tuple(Pass(tuple(numbers), banded) for banded, numbers in groupby(range(len(steps)), is_banded))


def cell_tile(most_threads: int) -> tuple[int, int]:
    return TILE_COLUMNS, min(most_threads, TILE_CELLS) // TILE_COLUMNS


def window_size(tile: tuple[int, int]) -> tuple[int, int]:
    """The most samples that a tile's cells read, which is when the render is as large as the display."""
    return 2 * tile[0] + 3, 2 * tile[1] + 3


def state_traffic(resources: Iterable[Resource]) -> int:
    """Bytes for each cell."""
    sizes = (each.size[0] for each in resources if each.has_texels and not each.is_picture)
    return sum(size.bytes * size.across.times * size.down.times for size in sizes)
