"""One frame of the viewer, from input to overlay."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import moderngl
import numpy as np
from imgui_bundle import imgui

from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl
from rsr_runtime.data.images import write_picture

from .compositor import Compositor
from .controls import apply_input
from .frame import Frame, Request, Size, Source
from .meter import Meter
from .methods import Methods, Side
from .overlay import Figures, draw_overlay
from .settings import Settings

NOTICE_SECONDS = 4
MEASURING_SECONDS = 1.0
MEASURING_SHARE = 0.1  # of the time, at most: the truth takes a slow renderer seconds


class Viewer:
    """When `primed`, even its first frame of the scene has a full history, as a screenshot should."""

    def __init__(
        self, ctx: moderngl.Context, source: Source, methods: Methods, settings: Settings, primed: bool
    ) -> None:
        self.settings, self._source, self._methods = settings, source, methods
        self._compositor, self._meter, self._figures = Compositor(ctx), Meter(ctx), Figures()
        self._primed = primed
        self._usual = True  # the frame did no more than a game's would: no replay, and no drawing of the truth
        self._choices: object = None
        self._notice, self._notice_until = "", 0.0
        self.measuring_due = time.monotonic() + MEASURING_SECONDS  # the first picture does not wait for it
        self.title = ""
        self.problems: list[str] = []

    def draw(
        self,
        target: moderngl.Framebuffer,
        window: Size,
        elapsed: float,
        scale: float,
        draw_ui: Callable[[imgui.ImDrawData], None],
    ) -> None:
        settings, started = self.settings, time.perf_counter()
        imgui.new_frame()
        apply_input(settings)
        frame, sides, size = self._make_sides(window, elapsed)
        small = self._methods.jittered or frame.plain
        assert small, "a source always gives one of the two"
        target.viewport = target.scissor = (0, 0, *window)
        target.use()
        about_view = self._compositor.draw(frame, small, sides, size, window, settings, scale)
        if self._usual:
            self._figures.frame_times.append((time.perf_counter() - started) * 1e3)
        self.problems = list(dict.fromkeys(filter(None, (frame.problem, *(side.problem for side in sides)))))
        notices = [*self.problems, about_view, self._notice * (time.monotonic() < self._notice_until)]
        caption = f"{frame.label}, {small.colour.width}x{small.colour.height}"
        draw_overlay(settings, caption, sides, self._figures, list(filter(None, notices)))
        imgui.render()
        draw_ui(imgui.get_draw_data())
        self.title = f"rsr: {frame.label}: {settings.summary()}"
        if settings.screenshot:
            settings.screenshot = False
            self._save_screenshot(target, window)

    def _make_sides(self, window: Size, elapsed: float) -> tuple[Frame, tuple[Side, Side], Size]:
        settings, figures, started = self.settings, self._figures, time.monotonic()
        renders = {self._methods.render_for(method) for method in (settings.left, settings.right)}
        renders |= {"motion": {"jittered"}, "error": {"truth"}}.get(settings.view, set())
        renders |= set() if "jittered" in renders else {"plain"}
        choices = window, "jittered" in renders, settings.choices
        changed, first, self._choices = choices != self._choices, self._choices is None, choices
        if changed or settings.steps or settings.cut:
            figures.psnr = None
        # The running scene soon builds a history. Anything else is shown the frames that led up to it.
        replay = changed and ((first and self._primed) or settings.paused or not settings.live)
        stale = figures.psnr is None and settings.paused
        measuring = settings.overlay and (stale or started >= self.measuring_due or not settings.live)
        self._usual = not (replay or (measuring and settings.live))
        request = Request(window, elapsed, renders | {"truth", "native"} if measuring else renders, replay)
        frame = self._source.frame(settings, request)
        waited = time.monotonic() - started
        settings.steps, settings.cut = 0, False
        left, right, size = self._methods.sides(frame, settings, replay)
        if measuring and (frame.changed or figures.psnr is None):
            truth = frame.truth
            figures.psnr = [self._meter.psnr(side, truth, size, frame.hdr) for side in (left, right)] if truth else None
            figures.native_ms = frame.native.milliseconds if frame.native else None
        if measuring:
            self.measuring_due = time.monotonic() + max(MEASURING_SECONDS, waited / MEASURING_SHARE)
        return frame, (left, right), size

    def _save_screenshot(self, target: moderngl.Framebuffer, window: tuple[int, int]) -> None:
        path = next(path for number in count(1) if not (path := Path(f"rsr-screenshot-{number:03d}.png")).exists())
        try:
            write_picture(path, read_screen(target, window))
            self._notice = f"saved {path}"
        except OSError as error:
            self._notice = f"could not save {path} ({error.strerror}); start the viewer in a writable folder"
        self._notice_until = time.monotonic() + NOTICE_SECONDS


def read_screen(target: moderngl.Framebuffer, window: tuple[int, int]) -> np.ndarray:
    """Not by `target.read`, which leaves a GL error behind on a window's framebuffer."""
    pixels = np.empty((window[1], window[0], 4), np.uint8)
    target.use()
    Gl(target.ctx).ReadPixels(0, 0, *window, enums.RGBA, enums.UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1, :, :3]
