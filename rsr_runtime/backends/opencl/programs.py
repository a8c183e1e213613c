"""Compiling kernels, and turning the driver's errors into ours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyopencl as cl
from pyopencl.characterize import has_src_build_cache

from ...data.cache import read_cached, write_cached
from ...errors import BuildError, DeviceError, OutOfMemoryError
from .pocl import require_room

OPTIONS = b"-cl-std=CL1.2 -cl-mad-enable -cl-denorms-are-zero -w"
OUT_OF_MEMORY = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
    cl.status_code.INVALID_BUFFER_SIZE,
    cl.status_code.INVALID_IMAGE_SIZE,
)

_building = threading.Lock()


def build_program(context: cl.Context, label: str, source: str) -> Any:
    """Goes below `pyopencl.Program`, whose cache prints warnings and waits on lock files."""
    (device,) = context.devices
    key = f"{device.platform.version} {device.driver_version} {device.name} {OPTIONS!r} {source}"
    cached_by_us = not has_src_build_cache(device)
    program: Any
    with _building:
        require_room(device)
        if cached_by_us and (binary := read_cached("programs", key)):
            try:
                program = cl._cl._Program(context, [device], [binary])
                program._build(OPTIONS)
                return program
            except cl.Error:
                pass
        program = cl._cl._Program(context, source)
        try:
            program._build(OPTIONS)
        except cl.Error as error:
            raise BuildError(label, program.get_build_info(device, cl.program_build_info.LOG) or str(error)) from None
        if cached_by_us:
            write_cached("programs", key, program.get_info(cl.program_info.BINARIES)[0])
        return program


def device_error(error: cl.Error) -> DeviceError:
    if error.code in OUT_OF_MEMORY:
        return OutOfMemoryError(f"the device is out of memory ({error}); use smaller frames, or another device")
    return DeviceError(f"the OpenCL driver failed ({error}); update it, or try another device")


@contextmanager
def driver_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise device_error(error) from None
