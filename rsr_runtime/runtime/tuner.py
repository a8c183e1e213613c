"""Finding a device's fastest kernel variant for a model. A variant's numbers are checked before it is timed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any, cast

import numpy as np

from ..errors import DeviceError
from ..model import Model
from ..plan import Variant, default_variant
from ..plan.frame import Constants
from .arrays import ArrayLane
from .choice import array_backend, backend_for_arrays
from .options import Options, Size, read_options
from .probe import CHECK_SIZE, checked_calls, float_tolerance, probe_calls
from .temporal import Call, TemporalArguments, temporal_call
from .winners import candidates, write_winner

TIMED_FRAMES = 9
WHOLE_FRAME = (None, None, False)  # at the model's own factor, and not sharpened
MIN_GAIN = 0.03  # less than this is noise, and the default stays


@dataclass(frozen=True)
class Trial:
    variant: Variant
    milliseconds: float = float("inf")
    problem: str = ""


class Tuner:
    def __init__(self, model: Model, size: Size, options: Options) -> None:
        self._model, self._options, self._size = model, options, size
        # The layered plan shares no convolution kernel with the variants.
        with self._lane(Options(plan="layered", precision="float")) as layered:
            self._expected = {floats: self._checked_picture(layered, floats) for floats in (False, True)}
            self.device = layered.pipeline.backend.device
        self.variants = candidates(self.device.traits, self.device.precisions)

    def trials(self) -> Iterator[Trial]:
        for variant in self.variants:
            try:
                with self._lane(Options(variant=variant)) as lane:
                    problem = self._problem(lane, variant)
                    yield Trial(variant, problem=problem) if problem else Trial(variant, self._time(lane))
            except DeviceError as error:
                yield Trial(variant, problem=str(error))

    def store(self, trials: list[Trial]) -> Trial:
        """Keeps the best fp32 variant and the best of all, and returns the latter."""
        default = default_variant(self.device.traits)
        for exact in (True, False):
            allowed = [
                trial for trial in trials if not trial.problem and (trial.variant.precision == "float" or not exact)
            ]
            if not allowed:
                raise DeviceError(
                    "no fp32 variant gave the right picture on this device; use plan='layered', or another device"
                )
            best = min(allowed, key=lambda trial: trial.milliseconds * (1 - MIN_GAIN * (trial.variant == default)))
            if not write_winner(self.device.identity, self._model, exact, best.variant):
                raise OSError(
                    "the cache folder is not writable, so the result is lost; set RSR_CACHE_DIR to one that is"
                )
        return best

    @contextmanager
    def _lane(self, options: Options) -> Iterator[ArrayLane]:
        settings = read_options(self._model, self._options | options)
        lane = ArrayLane(self._model, settings, array_backend(backend_for_arrays(settings), settings.device))
        try:
            yield lane
        finally:
            lane.pipeline.close()

    def _checked_picture(self, lane: ArrayLane, floats: bool) -> np.ndarray:
        return [_call(lane, *call) for call in checked_calls(self._model, CHECK_SIZE, floats)][-1]

    def _problem(self, lane: ArrayLane, variant: Variant) -> str:
        floats = variant.precision == "float"
        tolerance = float_tolerance(self._model) if floats else 1
        error = np.abs(self._checked_picture(lane, floats).astype(np.float32) - self._expected[floats]).max()
        return "" if error <= tolerance else f"off by {error:.3g}, where {tolerance} is allowed"

    def _time(self, lane: ArrayLane) -> float:
        out, times = None, []
        for frame, inputs in islice(probe_calls(self._model, *self._size), TIMED_FRAMES + 1):
            out = _call(lane, frame, inputs, out)
            times.append(lane.pipeline.timings().compute_ms)
        return median(times[1:])


def _call(lane: ArrayLane, frame: np.ndarray, inputs: dict[str, Any], out: np.ndarray | None = None) -> np.ndarray:
    call = Call({"depth": inputs["depth"]} if "depth" in inputs else {}, Constants())
    if lane.pipeline.model.temporal:
        arguments = cast(TemporalArguments, inputs)
        call = temporal_call(inputs["depth"], arguments, call.constants, lane.pipeline.settings, textures=False)
    return lane.run(frame, call, out, WHOLE_FRAME)
