"""Turning a frame into the picture on each side of the split."""

import time
from dataclasses import dataclass, field

import moderngl

from rsr_runtime import RsrError, Timings
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.model import Model

from .settings import Settings
from .sources import Frame

KEPT_UPSCALERS = 4


@dataclass
class Side:
    label: str
    texture: moderngl.Texture
    filter: str = "bilinear"  # what the compositor does to bring it to the output's size
    milliseconds: float = 0.0
    timings: Timings = field(default_factory=Timings)
    device: str = ""
    problem: str = ""


class Methods:
    def __init__(self, ctx: moderngl.Context, models: dict[str, Model]) -> None:
        self._ctx, self.models = ctx, models
        self._upscalers: dict[tuple[str, str, str], TextureUpscaler] = {}

    def side(self, method: str, frame: Frame, size: tuple[int, int], settings: Settings) -> Side:
        if method in self.models:
            try:
                return self._upscale(method, frame, size, settings)
            except RsrError as error:
                return Side(f"bilinear, as {method} cannot run", frame.colour, problem=str(error))
        if method != "native":
            return Side(method, frame.colour, method)
        if frame.native is None:
            return Side("bilinear, as there is no native frame", frame.colour)
        return Side(method, frame.native)

    def close(self) -> None:
        for upscale in self._upscalers.values():
            upscale.close()

    def _upscale(self, name: str, frame: Frame, size: tuple[int, int], settings: Settings) -> Side:
        key = name, settings.backend, settings.plan
        upscale = self._upscalers.pop(key, None)
        first = upscale is None
        self._upscalers[key] = upscale = upscale or TextureUpscaler(
            self._ctx, self.models[name], backend=settings.backend, plan=settings.plan
        )
        if len(self._upscalers) > KEPT_UPSCALERS:
            self._upscalers.pop(next(iter(self._upscalers))).close()
        upscale.sharpness = settings.sharpness
        for _ in range(1 + first):  # the first call compiles, and would spoil the timings
            started = time.perf_counter()
            texture = upscale(frame.colour, frame.depth, output_size=size)
            self._ctx.finish()
        milliseconds = (time.perf_counter() - started) * 1e3
        return Side(name, texture, "bilinear", milliseconds, upscale.timings, upscale.device.name)
