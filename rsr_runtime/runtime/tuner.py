"""Finding a device's fastest kernel variant for a model. A variant's numbers are checked before it is timed."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..errors import DeviceError
from ..model import Model
from ..plan import Variant, default_variant
from ..upscaler import Upscaler
from .base import Options, Size
from .probe import CHECK_SIZE, FLOAT_TOLERANCE, probe_frame
from .winners import candidates, write_winner

TIMED_FRAMES = 9
MIN_GAIN = 0.03  # less than this is noise, and the default stays


@dataclass(frozen=True)
class Trial:
    variant: Variant
    milliseconds: float = float("inf")
    problem: str = ""


class Tuner:
    def __init__(self, model: Model, size: Size, options: Options) -> None:
        self._model, self._options = model, options | Options(sharpness=0)
        self._timed = probe_frame(model, *size)
        frame, self._depth = probe_frame(model, *CHECK_SIZE)
        self._frames = {"bytes": frame, "floats": frame / np.float32(255)}
        # The layered plan shares no convolution kernel with the variants.
        with Upscaler(model, **(self._options | Options(plan="layered", precision="float"))) as layered:
            self._expected = {kind: layered(frame, self._depth) for kind, frame in self._frames.items()}
            self.device = layered.device
        self.variants = candidates(self.device.traits, self.device.precisions)

    def trials(self) -> Iterator[Trial]:
        for variant in self.variants:
            try:
                with Upscaler(self._model, **(self._options | Options(variant=variant))) as upscale:
                    problem = self._problem(upscale, variant)
                    yield Trial(variant, problem=problem) if problem else Trial(variant, self._time(upscale))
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

    def _problem(self, upscale: Upscaler, variant: Variant) -> str:
        kind, tolerance = ("floats", FLOAT_TOLERANCE) if variant.precision == "float" else ("bytes", 1)
        error = np.abs(upscale(self._frames[kind], self._depth).astype(np.float32) - self._expected[kind]).max()
        return "" if error <= tolerance else f"off by {error:.3g}, where {tolerance} is allowed"

    def _time(self, upscale: Upscaler) -> float:
        out, times = upscale(*self._timed), []
        for _ in range(TIMED_FRAMES):
            upscale(*self._timed, out=out)
            times.append(upscale.timings.compute_ms)
        return median(times)
