"""One frame of the viewer, from input to overlay."""

import time
from collections import deque
from collections.abc import Callable
from itertools import count
from pathlib import Path

import moderngl
import numpy as np
from imgui_bundle import imgui

from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl
from rsr_runtime.data.images import write_picture

from .compositor import Compositor, missing_for_view
from .controls import apply_input
from .methods import Methods
from .overlay import draw_overlay
from .settings import Settings
from .sources import FolderSource, SceneSource

GRAPH_FRAMES = 120
NOTICE_SECONDS = 4


class Viewer:
    def __init__(
        self, ctx: moderngl.Context, source: SceneSource | FolderSource, methods: Methods, settings: Settings
    ) -> None:
        self.settings, self._source, self._methods, self._compositor = settings, source, methods, Compositor(ctx)
        self._frame_times: deque[float] = deque(maxlen=GRAPH_FRAMES)
        self._notice, self._notice_until = "", 0.0
        self.title = ""
        self.problems: list[str] = []

    def draw(
        self,
        target: moderngl.Framebuffer,
        window: tuple[int, int],
        elapsed: float,
        scale: float,
        draw_ui: Callable[[imgui.ImDrawData], None],
    ) -> None:
        settings, started = self.settings, time.perf_counter()
        imgui.new_frame()
        apply_input(settings)
        frame = self._source.frame(settings, window, elapsed)
        settings.steps = 0
        models = [
            self._methods.models[name] for name in (settings.right, settings.left) if name in self._methods.models
        ]
        factor = models[0].scale if models and not self._source.live else 2
        size = frame.colour.width * factor, frame.colour.height * factor
        left, right = (self._methods.side(method, frame, size, settings) for method in (settings.left, settings.right))
        target.viewport = target.scissor = (0, 0, *window)
        target.use()
        self._compositor.draw(frame, (left, right), size, window, settings, scale)
        self._frame_times.append((time.perf_counter() - started) * 1e3)
        self.problems = list(dict.fromkeys(filter(None, (left.problem, right.problem))))
        notices = [
            *self.problems,
            missing_for_view(frame, settings),
            self._notice * (time.monotonic() < self._notice_until),
        ]
        draw_overlay(settings, frame, (left, right), self._frame_times, list(filter(None, notices)))
        imgui.render()
        draw_ui(imgui.get_draw_data())
        self.title = f"rsr: {frame.label}: {settings.summary()}"
        if settings.screenshot:
            settings.screenshot = False
            self._save_screenshot(target, window)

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
