"""What the array and texture upscalers have in common: their settings, their life, and a call's arguments."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..model import ModelSource, load_model
from ..plan.frame import Constants
from ..plan.resources import CELLS
from ..plan.schedule import Schedule
from .backend import Device
from .options import Options, Size, Viewport, checked_output_size, checked_sharpness, read_options, whole_numbers
from .pipeline import Framing, Pipeline
from .process import Turnstile
from .temporal import TEMPORAL_NAMES, Call, TemporalArguments, temporal_call
from .timings import Timings


class Frontend(ABC):
    device: Device
    backend: str
    __call__: Callable[..., Any]
    _pipeline: Pipeline
    _takes_textures: bool

    def __init__(self, model: ModelSource, options: Options) -> None:
        self.model = load_model(model)
        self._settings = settings = read_options(self.model, options)
        self.plan, self.precision, self.depth_convention = settings.plan, settings.precision, settings.depth_convention
        self._temporal, self._needs_depth = self.model.temporal, self.model.needs_depth
        self._output_size: Size | None = None
        self.sharpness = self.model.sharpness if (sharpness := options.get("sharpness")) is None else sharpness
        self.output_size = options.get("output_size")
        self._turnstile = Turnstile(self)

    @property
    def sharpness(self) -> float:
        """0 is off. It may change between frames."""
        return self._constants.sharpness

    @sharpness.setter
    def sharpness(self, value: float) -> None:
        self._constants = Constants(checked_sharpness(value), *self.depth_convention.nearness_terms)
        self._plain_call = Call({}, self._constants)
        self._usual_framing = self._framing(None, None)

    @property
    def output_size(self) -> Size | None:
        """(width, height), or None for the model's own factor. It may change between frames."""
        return self._output_size

    @output_size.setter
    def output_size(self, value: Size | None) -> None:
        self._output_size = None if value is None else checked_output_size(value)
        self._usual_framing = self._framing(None, None)

    @property
    def kernel_precision(self) -> str | None:
        """What `precision` came to for the last frame: "float", "half-storage", "half" or "tensor"."""
        schedule = self._pipeline.schedule
        return schedule.plan.variant.precision if schedule else None

    @property
    @abstractmethod
    def timings(self) -> Timings: ...

    @abstractmethod
    def close(self) -> None: ...

    def warm_up(self, colour: Any, depth: Any = None, **inputs: Any) -> None:
        """Compiles all that frames of these formats need at any size, sharpened or not as they are now.

        Takes a call's pictures, whose content does not matter. Drivers finish compiling at a kernel's first launch, so
        each kernel runs once. A temporal model then starts afresh.
        """
        inputs = {"jitter": (0, 0)} | inputs
        self(colour, depth, **inputs)
        schedule = self._pipeline.schedule
        if schedule and not schedule.geometry.display_motion:  # such vectors suit only this output's size
            width, height, scale = schedule.largest.width, schedule.largest.height, self.model.scale
            for size in [(width * scale, height * scale), (width, height + 1), (width - 1, height), (1, 1)]:
                self(colour, depth, **(inputs | {"output_size": size, "viewport": None}))
            self(colour, depth, **inputs)
        self._pipeline.forget_history()

    def history_kept(self) -> np.ndarray:
        """For each 2x2 pixels of the last result, top row first: the share of it that came from history, in 0..1."""
        missing = "there is no history; upscale a frame with a temporal model first"
        schedule, levels = self._read("kept", missing)
        rows, columns = CELLS.down(1).at(schedule.geometry), CELLS.across(0, 1).at(schedule.geometry)
        return np.frombuffer(levels, np.uint8, rows * columns).reshape(rows, columns) / np.float32(255)

    @abstractmethod
    def _read(self, name: str, missing: str) -> tuple[Schedule, bytes]:
        """A copy of a buffer as the last frame left it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _framing(self, viewport: Viewport | None, output_size: Size | None) -> Framing:
        return (
            None if viewport is None else whole_numbers("viewport", viewport, 4),
            self._output_size if output_size is None else checked_output_size(output_size),
            self._constants.sharpness > 0,
        )

    def _call(self, depth: Any, temporal: TemporalArguments) -> Call:
        """Single-frame models ignore what they do not need, so that a game can switch models."""
        if temporal and not temporal.keys() <= TEMPORAL_NAMES:
            raise TypeError(f"unknown argument {min(temporal.keys() - TEMPORAL_NAMES)!r}")
        if self._temporal:
            return temporal_call(depth, temporal, self._constants, self._settings, self._takes_textures)
        return Call({"depth": depth}, self._constants) if self._needs_depth else self._plain_call
