"""The live scene, drawn in as many ways as the two sides need."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import moderngl

from rsr_runtime import jitter_offset, render_settings
from rsr_runtime.model import TEMPORAL_MODEL

from ..scene import FRAME_SECONDS, AutoExposure, Look, Moment, Scene, Shot
from ..scene.resources import Canvas, Pass, Resources
from .frame import REPLAYED_FRAMES, Frame, Render, Request, Size
from .settings import Settings

TOUR = Shot(cut_every=600)
MAX_TRUTH_PIXELS = 9 * 1920 * 1080


class SceneSource:
    default_model = TEMPORAL_MODEL

    def __init__(self, ctx: moderngl.Context, seed: int, start: float, lighting: str) -> None:
        self._ctx, self._seed = ctx, seed
        self._camera_clock = self._world_clock = start / FRAME_SECONDS  # in frames
        self._number = 0
        earlier = (TOUR.moment(self._camera_clock - back, Look()) for back in range(REPLAYED_FRAMES, -1, -1))
        self._recent = deque(((moment, False) for moment in earlier), REPLAYED_FRAMES + 1)  # with whether it is a cut
        self._average = Pass(ctx, Resources(), "screen.vert", "../viewer/average.frag")
        self._canvas = Canvas(ctx, 4, "f2")
        self._light(lighting)

    def frame(self, settings: Settings, request: Request) -> Frame:
        if settings.lighting != self._lighting:
            self._scene.close()
            self._light(settings.lighting)
        changed = self._advance(settings, request.elapsed)
        now, (width, height) = self._recent[-1][0], request.window
        display = width + width % 2, height + height % 2
        frame = Frame(f"scene at {now.time:.2f} s", display, hdr=self._scene.look.modern, changed=changed)
        if "truth" in request.renders:
            frame.truth = self._supersampled(display, now)
        if "native" in request.renders:
            frame.native = self._timed(partial(self._scene.render, display, now, 0, settings.anti_aliasing))
        if "plain" in request.renders:
            size, mip_bias = render_settings(display, settings.preset)
            frame.plain = self._timed(partial(self._scene.render, size, now, mip_bias, settings.anti_aliasing))
        if "jittered" in request.renders:
            frame.jittered = self._jittered(display, settings.preset, REPLAYED_FRAMES if request.replay else changed)
        return frame

    def _light(self, lighting: str) -> None:
        self._lighting, self._scene = lighting, Scene(self._ctx, self._seed, Look(modern=lighting == "modern"), True)
        self._auto_exposure = AutoExposure(self._scene)
        self._recent.extend([(self._auto_exposure.exposed(moment), cut) for moment, cut in self._recent])
        self._truth: tuple[Size, Moment, moderngl.Texture] | None = None

    def _advance(self, settings: Settings, elapsed: float) -> bool:
        if settings.paused and not (settings.steps or settings.cut):
            return False
        # A slow renderer gets slow motion. Larger steps would show what no game at a playable rate does.
        step = settings.steps if settings.paused else min(elapsed / FRAME_SECONDS, 1)
        cuts = TOUR.cuts_before(self._camera_clock)
        self._camera_clock += step * (not settings.camera_held)
        self._world_clock += step * (not settings.world_held)
        if settings.cut:
            self._camera_clock = (cuts + 1) * TOUR.cut_every
        moment = TOUR.moment(self._camera_clock, self._scene.look)._replace(time=self._world_clock * FRAME_SECONDS)
        self._recent.append((self._auto_exposure.exposed(moment), TOUR.cuts_before(self._camera_clock) != cuts))
        self._number += 1
        return True

    def _jittered(self, display: Size, preset: str, count: int) -> Iterator[Render]:
        size, mip_bias = render_settings(display, preset, temporal=True)
        steps = pairwise(list(self._recent)[-1 - count :])
        for number, ((before, _), (now, cut)) in enumerate(steps, self._number + 1 - count):
            jitter = jitter_offset(number, size, display)
            render = self._timed(partial(self._scene.render_jittered, size, now, before, jitter, mip_bias, number))
            render.jitter, render.reset, render.pre_exposure = jitter, cut, now.exposure
            yield render

    def _timed(self, draw: Callable[[], tuple[moderngl.Texture, ...]]) -> Render:
        self._ctx.finish()
        started = time.perf_counter()
        colour, depth, *motion = draw()
        self._ctx.finish()
        return Render(colour, depth, next(iter(motion), None), milliseconds=(time.perf_counter() - started) * 1e3)

    def _supersampled(self, display: Size, now: Moment) -> moderngl.Texture:
        if self._truth is None or self._truth[:2] != (display, now):
            (width, height), longest = display, self._ctx.info["GL_MAX_TEXTURE_SIZE"]
            factor = min(3 if 9 * width * height <= MAX_TRUTH_PIXELS else 2, longest // max(display))
            large, _ = self._scene.render((width * factor, height * factor), now, supersampling=factor)
            texture = self._canvas.use(display)
            large.use(0)
            self._average.set(factor=factor, hdr=self._scene.look.modern)
            self._average.render(vertices=3)
            self._truth = display, now, texture
        return self._truth[2]
