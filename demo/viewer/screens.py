"""What the viewer draws on: a window, or a framebuffer that no display shows."""

import os
import sys
import time
import warnings
from typing import Any

# imgui_bundle goes first: it points glfw at the library that both must share.
from imgui_bundle import ImVec2, imgui  # isort: skip
import glfw
import moderngl
import numpy as np

from rsr_runtime import DeviceError
from rsr_runtime.backends.glsl.context import headless_context

from ..scene import FRAME_SECONDS
from .overlay import set_style
from .viewer import Viewer, read_screen

GL_VERSIONS = ((4, 3), (4, 1), (3, 3))  # compute shaders need 4.3, and macOS stops at 4.1
NO_DISPLAY = "no window could be opened ({}); set DISPLAY, or add --headless --screenshot FILE"


class Window:
    def __init__(self, size: tuple[int, int]) -> None:
        with warnings.catch_warnings(record=True, action="always") as complaints:
            self._window: Any = _open_window(size) if glfw.init() else None
        if not self._window:
            raise DeviceError(NO_DISPLAY.format(complaints[-1].message if complaints else "no display"))
        glfw.make_context_current(self._window)
        glfw.swap_interval(1)
        self.ctx = moderngl.create_context()
        from imgui_bundle.python_backends.glfw_backend import GlfwRenderer

        imgui.create_context()
        set_style()
        self._ui, self._last = GlfwRenderer(self._window), time.perf_counter()
        glfw.set_cursor_pos_callback(self._window, lambda _, x, y: imgui.get_io().add_mouse_pos_event(x, y))

    def show(self, viewer: Viewer, read_back: bool) -> np.ndarray | None:
        glfw.poll_events()
        while self._hidden() and not glfw.window_should_close(self._window):
            glfw.wait_events()
            self._last = time.perf_counter()
        if glfw.window_should_close(self._window):
            viewer.settings.quit = True
            return None
        self._ui.process_inputs()
        size, scale = glfw.get_framebuffer_size(self._window), glfw.get_window_content_scale(self._window)[0]
        # macOS and Wayland scale a window's coordinates themselves; Windows and X11 leave that to us.
        imgui.get_style().font_scale_dpi = scale / imgui.get_io().display_framebuffer_scale.x
        elapsed, self._last = time.perf_counter() - self._last, time.perf_counter()
        viewer.draw(self.ctx.screen, size, min(elapsed, 0.5), scale, self._ui.render)
        picture = read_screen(self.ctx.screen, size) if read_back else None
        glfw.swap_buffers(self._window)
        glfw.set_window_title(self._window, viewer.title.encode(errors="replace").decode())
        return picture

    def close(self) -> None:
        self._ui.shutdown()
        glfw.terminate()

    def _hidden(self) -> bool:
        return bool(glfw.get_window_attrib(self._window, glfw.ICONIFIED)) or 0 in glfw.get_framebuffer_size(
            self._window
        )


def _open_window(size: tuple[int, int]) -> Any:
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
    glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
    for major, minor in GL_VERSIONS:
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, major)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, minor)
        if window := glfw.create_window(*size, "rsr", None, None):
            return window
    return None


class Offscreen:
    def __init__(self, size: tuple[int, int]) -> None:
        if sys.platform == "linux":  # PyOpenGL, which draws the overlay, must look for the same kind of context
            os.environ.pop("DISPLAY", None)
            os.environ["PYOPENGL_PLATFORM"] = "egl"
        try:
            self.ctx = headless_context(430)
        except DeviceError:  # macOS stops at 4.1, where OpenCL does the work
            self.ctx = headless_context(330)
        self._size = size
        self._target = self.ctx.simple_framebuffer(size)
        from imgui_bundle.python_backends.opengl_backend_programmable import ProgrammablePipelineRenderer

        imgui.create_context()
        set_style()
        self._ui = ProgrammablePipelineRenderer()
        imgui.get_io().display_size = ImVec2(*size)

    def show(self, viewer: Viewer, read_back: bool) -> np.ndarray | None:
        viewer.draw(self._target, self._size, FRAME_SECONDS, 1, self._ui.render)
        return read_screen(self._target, self._size) if read_back else None

    def close(self) -> None:
        self._ui.shutdown()
