"""A plan: names, numbers and weights, but no device object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError
from .request import Request
from .stages import Stage, ceil_div, round_up
from .variants import Variant

Defines = Mapping[str, int | str]


@dataclass(frozen=True)
class Section:
    """Files of kernels/ that are compiled under the same defines: one stage, or one map's accessor."""

    files: tuple[str, ...]
    defines: Defines


@dataclass(frozen=True, eq=False)
class Step:
    """One kernel launch."""

    name: str
    grid: str  # a group for each: "tile" of the input, "output" tile, "row", "worker"; or a "single" one
    defines: Defines
    sections: tuple[Section, ...]
    weights: np.ndarray
    group_size: int = 1
    tile: tuple[int, int] = (1, 1)
    apron: int = 0
    local_bytes: int = 0
    scratch_bytes: int = 0  # for each worker
    macs: float = 0  # for each input pixel
    traffic: float = 0  # bytes that must pass device memory, for each input pixel


@dataclass(frozen=True)
class MapPlace:
    """Where a node's result lies in the `maps` buffer."""

    cell: int
    channels: int
    scale2: int


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...]
    request: Request
    variant: Variant
    scale: int
    cell_bytes: int = 0  # of `maps`, for each 2x2 input pixels
    apron: int = 0  # input pixels that `maps` holds around a band
    strip_step: int = 0  # columns that a strip yields
    spill_bytes: int = 0  # of `maps`, for each strip and pair of rows
    spill_apron: int = 0
    gate_blocks: int = 0
    places: Mapping[str, MapPlace] = field(default_factory=dict)

    @property
    def reads_depth(self) -> bool:
        return any(
            name.endswith("depth.cl") for step in self.steps for section in step.sections for name in section.files
        )

    def unpack_maps(self, memory: bytes, width: int, height: int) -> dict[str, np.ndarray]:
        """HxWxC arrays from a copy of `maps`, after a frame of one band."""
        elements = np.frombuffer(memory, np.float32 if self.variant.precision == "float" else np.float16).reshape(-1, 4)
        columns, rows = ((round_up(side, 2) + 2 * self.apron) // 2 for side in (width, height))
        if len(memory) < columns * rows * self.cell_bytes:
            raise InputError("the frame went in bands, so its layers were not kept; use a smaller one")
        maps = {}
        for name, place in self.places.items():
            shape = (ceil_div(place.channels, 4), rows * place.scale2, columns * place.scale2, 4)
            blocks = elements[place.cell * columns * rows :][: np.prod(shape[:3])].reshape(shape)
            edge = self.apron * place.scale2 // 2
            down, across = (slice(edge, edge + ceil_div(side * place.scale2, 2)) for side in (height, width))
            maps[name] = np.concatenate(blocks[:, down, across], axis=-1)[..., : place.channels]
        return maps


class WeightTable:
    """One step's weights, end to end."""

    def __init__(self, unit: int) -> None:
        self._unit = unit
        self._parts: list[np.ndarray] = []

    def add(self, *arrays: np.ndarray) -> int:
        """Returns where the first begins, in units of `unit` floats."""
        start = sum(part.size for part in self._parts) // self._unit
        self._parts += [array.astype(np.float32).ravel() for array in arrays]
        return start

    def array(self) -> np.ndarray:
        return np.concatenate(self._parts) if self._parts else np.zeros(4, np.float32)


def stage_defines(stage: Stage, number: int, accessors: Mapping[Stage, str]) -> dict[str, int | str]:
    """What both kernel shapes tell a stage. Only numbers and names of our own reach the source."""
    defines: dict[str, int | str] = {"CHANNELS": stage.channels, "SCALE2": stage.scale2}
    defines |= {role: f"{role.lower()}{number}" for role in ("VALUE", "READ", "WRITE", "PLACE", "RUN")}
    defines |= {f"IN{index}": accessors[read] for index, read in enumerate(stage.inputs)}
    if stage.inputs:
        defines |= {"IN_CHANNELS": stage.inputs[0].channels, "IN_SCALE2": stage.inputs[0].scale2}
    if stage.op == "resize":
        defines["FACTOR_BITS"] = stage.factor.bit_length() - 1
    if stage.node and stage.op == "conv":
        defines |= {"SIZE": stage.kernel_size, "ACTIVATION": stage.node.activation.upper()}
    return defines


def step_name(stages: Sequence[Stage]) -> str:
    return stages[0].label if len(stages) == 1 else f"{stages[0].label} .. {stages[-1].label}"


def frame_traffic(stages: Sequence[Stage], request: Request, scale: int) -> float:
    sizes = {"unpack": request.pixels.source_bytes, "depth": 4, "pack": request.pixels.target_bytes * scale**2}
    return sum(sizes.get(stage.op, 0) for stage in stages)
