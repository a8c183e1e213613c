"""cl_khr_gl_sharing: OpenCL working straight on GL's buffers. pyopencl's wheels leave it out, so we call it in C."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, cast

import pyopencl as cl

from ...errors import DeviceError
from ..glsl.window_system import EGL, GLX, WGL, current_window_system
from ..opencl.devices import Device

CONTEXT_PLATFORM, GL_CONTEXT = 0x1084, 0x2008
DISPLAY_PROPERTIES = {EGL: 0x2009, GLX: 0x200A, WGL: 0x200B}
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


def _loader() -> str:
    """The OpenCL library that pyopencl uses. Its wheels bring their own, and another need not accept its handles."""
    module = Path(cl._cl.__file__)
    if sys.platform != "win32":  # a look-up in a module goes on to the libraries that it links
        return str(module)
    bundled = module.parent.with_name("pyopencl.libs").glob("opencl*.dll")
    return str(next(bundled, "OpenCL.dll"))


def _entry_points() -> dict[str, Any]:
    calls = {}
    try:
        library = ctypes.CDLL(_loader())
        for name, (result, arguments) in ENTRY_POINTS.items():
            calls[name] = ctypes.CFUNCTYPE(result, *arguments)((name, library))
    except (OSError, AttributeError):
        raise DeviceError("the OpenCL library lacks GL sharing's entry points") from None
    return calls


def _current_gl_context() -> list[int]:
    system = current_window_system()
    if system is None or system not in DISPLAY_PROPERTIES:
        raise DeviceError("this window system's GL context cannot be named to OpenCL")
    context, display = system.function(system.context_function)(), system.function(system.display_function)()
    return [GL_CONTEXT, context, DISPLAY_PROPERTIES[system], display]


def _check(status: int, doing: str) -> None:
    if status:
        raise DeviceError(f"the OpenCL driver failed at {doing} (status {status})")
