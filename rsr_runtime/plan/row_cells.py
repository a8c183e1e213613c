"""What the row kernels need for a temporal model: its state as buffers, its files, and its 1x1 layers."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from ..model import Model
from .resources import Extent, Resource
from .stages import ceil_div, round_up
from .steps import Section, WeightTable
from .temporal import state_resources
from .weights import padded, register_block

CELL_OPS = ("cell", "describe", "blend")  # each keeps render rows of its own
DEALT_VECTORS, PATCH_FLOATS = 25, 64  # as in kernels/rows/cell_loads.cl and state.cl
TEXEL_BYTES = 8


def state_buffers() -> dict[str, Resource]:
    """The images of `state_resources`, as kernels/rows/state.cl lays them out."""

    def buffer(image: Resource) -> Resource:
        if image.name == "kept":
            return dataclasses.replace(image, kind="storage")
        size = image.size[0]._replace(bytes=TEXEL_BYTES), Extent(TEXEL_BYTES)
        return dataclasses.replace(image, kind="storage", format="FLOAT16", size=size, filter="nearest")

    return {name: buffer(each) if each.has_texels else each for name, each in state_resources().items()}


def buffer_traffic(resources: Iterable[Resource]) -> int:
    """Bytes of state for each cell."""
    sizes = (each.size[0] for each in resources if each.lifetime == "persistent" and each.grid != "none")
    return sum(size.bytes * size.across.times * size.down.times for size in sizes)


def cell_libraries(last_op: str, line_pitch: int) -> Section:
    common = "rows/lanes.cl", "temporal/light.cl", "rows/state.cl"
    if last_op == "sharpen":
        return Section((*common, "temporal/sharpen.cl"), {})
    return Section(
        (*common, "temporal/cell.cl", "rows/cell_loads.cl", "rows/cell_stores.cl"), {"LINE_PITCH": line_pitch}
    )


def layer_defines(model: Model, table: WeightTable, most_block: int) -> dict[str, int | str]:
    """For kernels/rows/cell.cl."""
    calls, widest = [], 0
    for number, node in enumerate(model.nodes):
        weight = node.weights["weight"][:, :, 0, 0]
        outputs, inputs = weight.shape
        block = register_block(outputs, most_block)
        columns = padded(
            np.column_stack([node.weights.get("bias", np.zeros(outputs)), weight]), round_up(outputs, block)
        )
        at = table.add(columns.reshape(ceil_div(outputs, block), block, -1).swapaxes(1, 2))
        source = f"maps[{number % 2}].of[0], WIDEST" if number else "features->of, FEATURE_COUNT"
        maps = f"{source}, {inputs}, maps + {1 - number % 2}, {outputs}"
        calls.append(f"run_layer(weights + {at}, {maps}, {block}, {node.activation.upper()});")
        widest = max(widest, len(columns))
    return {"LAYERS": " ".join(calls), "WIDEST": widest, "LAST_MAP": len(model.nodes) % 2}
