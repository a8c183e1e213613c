"""Turning a frame into the picture on each side of the split."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import moderngl

from rsr_runtime import RsrError, Timings
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.model import Model

from .frame import Frame, Render, Size
from .settings import Settings

KEPT_UPSCALERS = 4


@dataclass
class Side:
    label: str
    texture: moderngl.Texture
    filter: str = "bilinear"  # what the compositor does to bring it to the output's size
    render_ms: float | None = None
    upscale_ms: float = 0.0
    timings: Timings = field(default_factory=Timings)
    upscaler: TextureUpscaler | None = None
    problem: str = ""


class Methods:
    def __init__(self, ctx: moderngl.Context, models: dict[str, Model]) -> None:
        self._ctx, self.models = ctx, models
        self._upscalers: dict[tuple[str, str, str, bool], TextureUpscaler] = {}
        self._accumulated: dict[str, Side] = {}  # by the temporal models that saw the last jittered render
        self.jittered: Render | None = None  # that render

    def render_for(self, method: str) -> str:
        """The field of `Frame` that a method works from."""
        if method in self.models:
            return "jittered" if self.models[method].temporal else "plain"
        return method if method in ("truth", "native") else "plain"

    def sides(self, frame: Frame, settings: Settings, replay: bool) -> tuple[Side, Side, Size]:
        """Both sides, and the output's size."""
        names = [name for name in dict.fromkeys((settings.right, settings.left)) if name in self.models]
        temporal = [name for name in names if self.models[name].temporal]
        factor = self.models[names[0]].scale if names else 2
        if replay or frame.jittered is None:
            self._accumulated, self.jittered = {}, None
        for render in frame.jittered or ():
            size = frame.display or (render.colour.width * factor, render.colour.height * factor)
            self._accumulated = {name: self._upscale(name, render, frame.hdr, size, settings) for name in temporal}
            self.jittered = render
        small = frame.plain or self.jittered
        assert small, "a source always gives one of the two"
        size = frame.display or (small.colour.width * factor, small.colour.height * factor)

        def side(method: str) -> Side:
            if method in self._accumulated:
                return replace(self._accumulated[method])
            if method in temporal:
                problem = f"{method} needs jitter and motion; show the live scene or a clip"
                return Side(f"bilinear, as {method} cannot run", small.colour, problem=problem)
            if method in self.models:
                return self._upscale(method, small, frame.hdr, size, settings)
            if method == "truth" and frame.truth:
                return Side(method, frame.truth)
            if method == "native" and frame.native:
                return Side(method, frame.native.colour, render_ms=frame.native.milliseconds)
            if method in ("truth", "native"):
                return Side(f"bilinear, as this frame has no {method} picture", small.colour)
            return Side(method, small.colour, method, small.milliseconds)

        return side(settings.left), side(settings.right), size

    def close(self) -> None:
        for upscale in self._upscalers.values():
            upscale.close()

    def _upscale(self, name: str, render: Render, hdr: bool, size: Size, settings: Settings) -> Side:
        key = name, settings.backend, settings.plan, hdr
        upscale, last = self._upscalers.pop(key, None), self._accumulated.get(name)
        first = upscale is None
        try:
            self._upscalers[key] = upscale = upscale or TextureUpscaler(
                self._ctx, self.models[name], backend=settings.backend, plan=settings.plan, hdr=hdr
            )
            if len(self._upscalers) > KEPT_UPSCALERS:
                self._upscalers.pop(next(iter(self._upscalers))).close()
            upscale.sharpness = settings.sharpness
            reset = render.reset or last is None or last.upscaler is not upscale  # it has missed frames
            inputs: dict[str, Any] = {"motion": render.motion, "jitter": render.jitter, "reactive": render.reactive}
            inputs |= {"pre_exposure": render.pre_exposure, "exposure": render.exposure}
            for _ in range(1 + first):  # the first call compiles, and would spoil the timings
                started = time.perf_counter()
                texture = upscale(render.colour, render.depth, **inputs, reset=reset, output_size=size)
                self._ctx.finish()
        except RsrError as error:
            return Side(f"bilinear, as {name} cannot run", render.colour, problem=str(error))
        milliseconds = (time.perf_counter() - started) * 1e3
        return Side(name, texture, "bilinear", render.milliseconds, milliseconds, upscale.timings, upscale)
