"""Finding a device's fastest kernel variant for a model. A variant's numbers are checked before it is timed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any, cast

import numpy as np

from ..errors import DeviceError
from ..model import Model
from ..plan import PixelFormat, Request, Traits, Variant, make_plan
from ..plan.frame import Constants
from ..plan.source import opencl_source
from .arrays import ArrayLane
from .choice import array_backend, backend_for_arrays
from .options import Options, Size, read_options
from .probe import CHECK_SIZE, checked_calls, probe_calls
from .temporal import Call, TemporalArguments, temporal_call
from .tolerance import compare, tolerance
from .winners import candidates, safe_precisions, write_winner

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
        self._expected: dict[bool, np.ndarray] = {}
        with self._lane(Options()) as lane:
            self.device = device = lane.pipeline.backend.device
        self.variants = _distinct(model, device.traits, candidates(device.traits, safe_precisions(device, model)))

    def trials(self) -> Iterator[Trial]:
        return map(self.trial, self.variants)

    def trial(self, variant: Variant, alone: AbstractContextManager[object] | None = None) -> Trial:
        """`alone` is held while it is timed."""
        try:
            with self._lane(Options(variant=variant)) as lane:
                if problem := self._problem(lane, variant):
                    return Trial(variant, problem=problem)
                return Trial(variant, self._time(lane, alone or nullcontext()))
        except DeviceError as error:
            return Trial(variant, problem=str(error))

    def store(self, trials: list[Trial]) -> Trial:
        return store_winners(self.device.identity, self._model, trials)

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
        if floats not in self._expected:  # the layered plan shares no convolution kernel with the variants
            with self._lane(Options(plan="layered", precision="float")) as layered:
                self._expected[floats] = self._checked_picture(layered, floats)
        check = compare(self._checked_picture(lane, floats), self._expected[floats], tolerance(self._model, floats))
        return "" if check.passed else str(check)

    def _time(self, lane: ArrayLane, alone: AbstractContextManager[object]) -> float:
        first, *calls = islice(probe_calls(self._model, *self._size), TIMED_FRAMES + 1)
        out, times = _call(lane, *first), []
        with alone:
            for frame, inputs in calls:
                _call(lane, frame, inputs, out)
                times.append(lane.pipeline.timings().compute_ms)
        return median(times)


def store_winners(device: str, model: Model, trials: list[Trial]) -> Trial:
    """Keeps the best fp32 variant and the best of all, and returns the latter. The default's trial comes first."""
    for exact in (True, False):
        allowed = [trial for trial in trials if not trial.problem and (trial.variant.precision == "float" or not exact)]
        if not allowed:
            raise DeviceError("no fp32 variant gave the right picture on this device; use plan='layered', or another")
        best = min(allowed, key=lambda trial: trial.milliseconds * (1 - MIN_GAIN * (trial is trials[0])))
        if not write_winner(device, model, exact, best.variant):
            raise OSError("the cache folder is not writable, so the result is lost; set RSR_CACHE_DIR to one that is")
    return best


def _distinct(model: Model, traits: Traits, variants: list[Variant]) -> list[Variant]:
    """Of those that come to the same kernels, the first. Tiles mean nothing to a temporal model of one launch."""
    request = Request(PixelFormat(channels=4, raw=True) if model.task == "isp" else PixelFormat())
    by_source: dict[tuple[str, ...], Variant] = {}
    for variant in variants:
        plan = make_plan(model, request, traits, variant)
        by_source.setdefault(tuple(opencl_source(plan, step) for step in plan.steps), variant)
    return list(by_source.values())


def _call(lane: ArrayLane, frame: np.ndarray, inputs: dict[str, Any], out: np.ndarray | None = None) -> np.ndarray:
    call = Call({"depth": inputs["depth"]} if "depth" in inputs else {}, Constants())
    if lane.pipeline.model.temporal:
        arguments = cast(TemporalArguments, inputs)
        call = temporal_call(inputs["depth"], arguments, call.constants, lane.pipeline.settings, textures=False)
    return lane.run(frame, call, out, WHOLE_FRAME)
