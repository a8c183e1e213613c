"""A plan: names, numbers and weights, but no device object."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .request import Request
from .resources import DISPLAY, FRAME, RENDER, Count, Grid, Resource, input_picture, output_picture
from .stages import Stage
from .variants import Variant

Defines = Mapping[str, int | str]


@dataclass(frozen=True)
class Section:
    """Files of kernels/ that are compiled under the same defines: one stage, or one map's accessor."""

    files: tuple[str, ...]
    defines: Defines


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """One kernel launch."""

    name: str
    shape: str  # "tiles" or "rows": the folder of kernels/ that has its entry point
    defines: Defines
    sections: tuple[Section, ...]
    reads: tuple[Resource, ...]
    writes: tuple[Resource, ...]
    groups: tuple[Count, Count]
    group_size: int = 1
    shared_bytes: int = 0
    macs: float = 0  # for each place of the network's grid
    traffic: float = 0  # bytes that must pass device memory, for each such place
    only_if: str = ""  # an option. A host that chooses the options itself leaves the step out where that is 0

    @cached_property
    def resources(self) -> tuple[Resource, ...]:
        """In the order of the kernel's parameters."""
        return tuple(dict.fromkeys((FRAME, *self.reads, *self.writes)))


class Pass(NamedTuple):
    """Steps that run in order: for each band in turn, or once for the whole frame."""

    steps: tuple[int, ...]
    banded: bool


class MapPlace(NamedTuple):
    """Where a node's result lies in the `maps` buffer."""

    at: int  # in elements for each quad
    channels: int
    scale2: int


class Binding(NamedTuple):
    opengl: int  # among resources of its kind
    vulkan: int  # among all, in set 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    steps: tuple[Step, ...]
    passes: tuple[Pass, ...]  # for a frame of several bands. One of a single band just runs every step
    request: Request
    variant: Variant
    grid: Grid  # the network's, which bands are cut from
    scratch_limit: int  # bands are as few as keep the scratch within this,
    output_limit: int  # and a band of the output within this
    band_halo: int = 0  # places that `maps` holds around a band
    places: Mapping[str, MapPlace] = field(default_factory=dict)

    @cached_property
    def resources(self) -> tuple[Resource, ...]:
        return tuple(dict.fromkeys(resource for step in self.steps for resource in step.resources))

    @property
    def resamples(self) -> bool:
        """A temporal network's grid follows the display, whatever the input's size."""
        return self.request.resample != "none" and self.grid.follows == "render"

    @cached_property
    def pictures(self) -> dict[str, Resource]:
        return {resource.name: resource for resource in self.resources if resource.is_picture}

    @cached_property
    def bindings(self) -> dict[Resource, Binding]:
        """Textures are in the request's order. Steps take turns at the binding of their weights."""
        names = (picture.name for picture in (self.request.pixels.source, *self.request.planes))
        inputs = [self.pictures[name] for name in names if name in self.pictures]
        slots = list(dict.fromkeys((resource.kind, resource.name) for resource in (FRAME, *inputs, *self.resources)))
        bindings = {}
        for resource in self.resources:
            place = slots.index((resource.kind, resource.name))
            bindings[resource] = Binding(sum(kind == resource.kind for kind, _ in slots[:place]), place)
        return bindings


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
        return np.concatenate(self._parts) if self._parts else np.zeros(0, np.float32)


def picture_resources(request: Request) -> dict[str, Resource]:
    grids = {"exposure": None, "motion": DISPLAY if request.display_motion else RENDER}
    pictures = (request.pixels.source, *request.planes)
    inputs = {picture.name: input_picture(picture, grids.get(picture.name, RENDER)) for picture in pictures}
    return inputs | {"target": output_picture(request.pixels.target)}


def order_passes(steps: Sequence[Step], gate: int | None) -> tuple[Pass, ...]:
    """`gate` is the step that needs every band's sums before any band can finish."""
    numbers = tuple(range(len(steps)))
    if gate is None:
        return (Pass(numbers, banded=True),)
    before, after = numbers[:gate], numbers[gate + 1 :]
    return Pass(before, banded=True), Pass((gate,), banded=False), Pass(before + after, banded=True)


def stage_defines(stage: Stage, number: int, accessors: Mapping[Stage, str]) -> dict[str, int | str]:
    """What both kernel shapes tell a stage. Only numbers and names of our own reach the source."""
    defines: dict[str, int | str] = {"CHANNELS": stage.channels, "SCALE2": stage.scale2, "GRID": stage.grid.name}
    defines |= {role: f"{role.lower()}{number}" for role in ("VALUE", "READ", "WRITE", "PLACE", "RUN")}
    defines |= {f"IN{index}": accessors[read] for index, read in enumerate(stage.inputs)}
    if stage.inputs:
        first = stage.inputs[0]
        defines |= {"IN_CHANNELS": first.channels, "IN_SCALE2": first.scale2, "IN_GRID": first.grid.name}
    if stage.op == "resize":
        defines["FACTOR_BITS"] = stage.factor.bit_length() - 1
    if stage.node and stage.op == "conv":
        defines |= {"SIZE": stage.kernel_size, "ACTIVATION": stage.node.activation.upper()}
    return defines


def step_name(stages: Sequence[Stage]) -> str:
    return stages[0].label if len(stages) == 1 else f"{stages[0].label} .. {stages[-1].label}"


def picture_traffic(resources: Iterable[Resource], scale: int) -> float:
    """Bytes of pictures for each input pixel, at the model's own factor."""
    pictures = (resource for resource in resources if resource.is_picture)
    return sum(picture.size[0].bytes * (scale**2 if picture.grid == "display" else 1) for picture in pictures)
