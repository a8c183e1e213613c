"""cl_khr_gl_sharing: OpenCL working straight on GL's buffers. pyopencl's wheels leave it out, so we call it in C."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from typing import Any, cast

import pyopencl as cl

from ..backends.opencl.devices import Device
from ..errors import DeviceError

CONTEXT_PLATFORM, GL_CONTEXT, EGL_DISPLAY, GLX_DISPLAY, WGL_HDC = 0x1084, 0x2008, 0x2009, 0x200A, 0x200B
# (library, its function for the current context, the property that names the display, its function for that)
WINDOW_SYSTEMS = {
    "win32": [("opengl32", "wglGetCurrentContext", WGL_HDC, "wglGetCurrentDC")],
    "linux": [
        ("libGL.so.1", "glXGetCurrentContext", GLX_DISPLAY, "glXGetCurrentDisplay"),
        ("libEGL.so.1", "eglGetCurrentContext", EGL_DISPLAY, "eglGetCurrentDisplay"),
    ],
}
ENTRY_POINTS = {
    "clCreateContext": (c_void_p, [c_void_p, c_uint, c_void_p, c_void_p, c_void_p, c_void_p]),
    "clCreateFromGLBuffer": (c_void_p, [c_void_p, c_uint64, c_uint, c_void_p]),
    "clEnqueueAcquireGLObjects": (c_int, [c_void_p, c_uint, c_void_p, c_uint, c_void_p, c_void_p]),
    "clEnqueueReleaseGLObjects": (c_int, [c_void_p, c_uint, c_void_p, c_uint, c_void_p, c_void_p]),
}


class Sharing:
    """An OpenCL context tied to the current GL context. Raises DeviceError with the reason where there can be none."""

    def __init__(self, device: Device) -> None:
        if "cl_khr_gl_sharing" not in device.handle.extensions.split():  # PoCL would end the process if we tried
            raise DeviceError("the OpenCL device does not offer cl_khr_gl_sharing")
        self._calls = _entry_points()
        properties = [*_current_gl_context(), CONTEXT_PLATFORM, device.handle.platform.int_ptr, 0]
        status, handle = c_int(), c_void_p(device.handle.int_ptr)
        listed = (c_ssize_t * len(properties))(*properties)
        context = self._calls["clCreateContext"](listed, 1, byref(handle), None, None, byref(status))
        _check(status.value, "sharing this GL context")
        self.context = cl.Context.from_int_ptr(context, retain=False)

    def wrap(self, gl_buffer: int) -> cl.Buffer:
        status = c_int()
        memory = self._calls["clCreateFromGLBuffer"](
            self.context.int_ptr, cl.mem_flags.READ_WRITE, gl_buffer, byref(status)
        )
        _check(status.value, "sharing a GL buffer")
        return cast(cl.Buffer, cl.Buffer.from_int_ptr(memory, retain=False))

    @contextmanager
    def acquired(self, queue: cl.CommandQueue, buffers: Sequence[cl.Buffer]) -> Iterator[None]:
        """GL must have finished with the buffers. It may use them again after the block."""
        arguments = queue.int_ptr, len(buffers), (c_void_p * len(buffers))(*(b.int_ptr for b in buffers)), 0, None, None
        _check(self._calls["clEnqueueAcquireGLObjects"](*arguments), "taking buffers from GL")
        try:
            yield
        finally:
            _check(self._calls["clEnqueueReleaseGLObjects"](*arguments), "giving buffers back to GL")
            queue.finish()


def _entry_points() -> dict[str, Any]:
    calls = {}
    try:
        # On Linux, pyopencl's module leads to the loader that it brought along.
        library = ctypes.CDLL("OpenCL.dll" if sys.platform == "win32" else cl._cl.__file__)
        for name, (result, arguments) in ENTRY_POINTS.items():
            calls[name] = ctypes.CFUNCTYPE(result, *arguments)((name, library))
    except (OSError, AttributeError):
        raise DeviceError("the OpenCL library lacks GL sharing's entry points") from None
    return calls


def _current_gl_context() -> list[int]:
    for library, context_function, display_property, display_function in WINDOW_SYSTEMS.get(sys.platform, []):
        try:
            getters = [
                ctypes.CFUNCTYPE(c_ssize_t)((name, ctypes.CDLL(library)))
                for name in (context_function, display_function)
            ]
        except (OSError, AttributeError):
            continue
        if context := getters[0]():
            return [GL_CONTEXT, context, display_property, getters[1]()]
    raise DeviceError("this window system's GL context cannot be named to OpenCL")


def _check(status: int, doing: str) -> None:
    if status:
        raise DeviceError(f"the OpenCL driver failed at {doing} (status {status})")
