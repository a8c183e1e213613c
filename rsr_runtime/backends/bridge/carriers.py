"""The two ways in which OpenCL reaches GL's pixel buffers."""

import ctypes

import numpy as np
import pyopencl as cl

from ...errors import DeviceError, OutOfMemoryError
from ...plan.schedule import Schedule
from ..glsl import enums
from ..glsl.objects import Objects
from ..glsl.state import State
from ..opencl.arrays import OpenClArrays
from ..opencl.devices import Device
from ..opencl.executor import Executor
from ..texels import texels
from .sharing import Sharing

PROBE = np.arange(256, dtype=np.uint32) * 0x01234567


class Copying:
    """Maps the pixel buffers and treats them as arrays."""

    def __init__(self, state: State, objects: Objects, device: Device) -> None:
        self._state, self._objects, self.arrays = state, objects, OpenClArrays(device)
        self._views: dict[str, tuple[tuple[int, tuple[int, int]], np.ndarray]] = {}
        self._mapped: list[int] = []
        self.executor = self.arrays.executor

    def let_go(self) -> None:
        self._views.clear()

    def bind(self, schedule: Schedule) -> None:
        self._shapes = {}
        for name, picture in schedule.plan.pictures.items():
            width, height = texels(schedule, picture)
            self._shapes[name] = height, width * picture.size[0].bytes
        self.arrays.bind(schedule)

    def run(self, constants: bytes) -> None:
        try:
            self.arrays.dispatch(constants, {name: self._map(name, shape) for name, shape in self._shapes.items()})
        finally:
            self.executor.queue.finish()
            while self._mapped:
                self._state.buffer(enums.COPY_WRITE_BUFFER, self._mapped.pop())
                self._state.gl.UnmapBuffer(enums.COPY_WRITE_BUFFER)

    def close(self) -> None:
        self.arrays.close()

    def _map(self, name: str, shape: tuple[int, int]) -> np.ndarray:
        buffer, size = self._objects.get("Buffers", name), shape[0] * shape[1]
        self._state.buffer(enums.COPY_WRITE_BUFFER, buffer)
        access = enums.MAP_WRITE_BIT | enums.MAP_INVALIDATE_BUFFER_BIT if name == "target" else enums.MAP_READ_BIT
        address = self._state.gl.MapBufferRange(enums.COPY_WRITE_BUFFER, 0, size, access)
        if not address:
            raise OutOfMemoryError("GL could not map a pixel buffer; use smaller frames")
        self._mapped.append(buffer)
        if self._views.get(name, (None,))[0] != (address, shape):  # the same view stays attached
            view = np.frombuffer(memoryview((ctypes.c_ubyte * size).from_address(address)), np.uint8).reshape(shape)
            self._views[name] = (address, shape), view
        return self._views[name][1]


class Shared:
    """OpenCL works in the pixel buffers themselves, so frames stay on the GPU."""

    def __init__(self, state: State, objects: Objects, device: Device) -> None:
        self._state, self._objects, self._sharing = state, objects, Sharing(device)
        self.executor = Executor(device, self._sharing.context)
        self._wrapped: dict[str, cl.Buffer] = {}
        self._probe()

    def let_go(self) -> None:
        """GL may not resize a buffer that OpenCL holds."""
        while self._wrapped:
            self._wrapped.popitem()[1].release()

    def bind(self, schedule: Schedule) -> None:
        self.executor.bind(schedule)
        for name in schedule.plan.pictures:
            if name not in self._wrapped:
                self._wrapped[name] = self._sharing.wrap(self._objects.get("Buffers", name))
            self.executor.attach(name, self._wrapped[name])

    def run(self, constants: bytes) -> None:
        self._state.gl.Finish()
        with self._sharing.acquired(self.executor.queue, list(self._wrapped.values())):
            self.executor.launch(constants)

    def close(self) -> None:
        self.let_go()
        self.executor.close()

    def _probe(self) -> None:
        """Drivers have been known to offer sharing and deliver nothing, so a pattern must make the round trip."""
        gl, name = self._state.gl, self._objects.buffer("probe", PROBE.nbytes, content=PROBE.tobytes())
        gl.Finish()
        shared, seen, returned = self._sharing.wrap(name), np.zeros_like(PROBE), np.zeros_like(PROBE)
        with self._sharing.acquired(self.executor.queue, [shared]):
            cl.enqueue_copy(self.executor.queue, seen, shared)
            cl.enqueue_copy(self.executor.queue, shared, ~seen)
        shared.release()
        self._state.buffer(enums.COPY_WRITE_BUFFER, name)
        gl.GetBufferSubData(enums.COPY_WRITE_BUFFER, 0, returned.nbytes, returned.ctypes.data)
        if not np.array_equal(~returned, PROBE):
            raise DeviceError("a test pattern did not survive sharing")
