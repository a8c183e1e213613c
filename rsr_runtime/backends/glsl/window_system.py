"""Asking the window system which GL context is current."""

import ctypes
import sys
from collections.abc import Callable
from typing import NamedTuple


class WindowSystem(NamedTuple):
    library: str
    context_function: str
    display_function: str = ""

    def function(self, name: str) -> Callable[[], int]:
        return ctypes.CFUNCTYPE(ctypes.c_ssize_t)((name, ctypes.CDLL(self.library)))


WGL = WindowSystem("opengl32", "wglGetCurrentContext", "wglGetCurrentDC")
GLX = WindowSystem("libGL.so.1", "glXGetCurrentContext", "glXGetCurrentDisplay")
EGL = WindowSystem("libEGL.so.1", "eglGetCurrentContext", "eglGetCurrentDisplay")
CGL = WindowSystem("/System/Library/Frameworks/OpenGL.framework/OpenGL", "CGLGetCurrentContext")
SYSTEMS = {"win32": (WGL,), "darwin": (CGL,)}.get(sys.platform, (GLX, EGL))


def current_window_system() -> WindowSystem | None:
    """The one that has a context current in this thread."""
    for system in SYSTEMS:
        try:
            if system.function(system.context_function)():
                return system
        except (OSError, AttributeError):  # it is not installed
            continue
    return None
