"""The OpenCL back end for textures. Frames pass through pixel buffer objects, which OpenCL shares or gets copies of."""

import ctypes
import time
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyopencl as cl

from ..backends.opencl.arrays import OpenClArrays
from ..backends.opencl.devices import Device
from ..backends.opencl.executor import Executor
from ..backends.opencl.programs import device_error
from ..errors import DeviceError, OutOfMemoryError
from ..plan.schedule import make_schedule
from ..runtime.base import Job
from ..runtime.timings import Timings
from . import enums
from .api import Gl
from .objects import Objects
from .sharing import Sharing
from .state import SOURCE_UNIT, TARGET_UNIT, State
from .textures import BGR_SWIZZLE, DEPTH_FORMATS, LAYOUTS, STORAGE, TextureInfo, swizzle_of_bound_texture

PROBE = np.arange(256, dtype=np.uint32) * 0x01234567


class _Copying:
    """Maps the pixel buffers and treats them as arrays."""

    def __init__(self, gl: Gl, objects: Objects, device: Device) -> None:
        self._gl, self._objects, self._arrays = gl, objects, OpenClArrays(device)
        self._views: dict[str, tuple[tuple[int, tuple[int, int]], np.ndarray]] = {}
        self.executor = self._arrays.executor

    def let_go(self) -> None:
        self._views.clear()

    def prepare(self, job: Job, shapes: dict[str, tuple[int, int]]) -> None:
        self._shapes = shapes
        self._arrays.prepare(job)

    def run(self, state: State) -> None:
        with ExitStack() as mapped:
            views = {role: self._map(state, role, shape, mapped) for role, shape in self._shapes.items()}
            self._arrays.run(views["source"], views.get("depth"), views["target"])

    def close(self) -> None:
        self._arrays.close()

    def _map(self, state: State, role: str, shape: tuple[int, int], mapped: ExitStack) -> np.ndarray:
        name, size = self._objects.get("Buffers", role), shape[0] * shape[1]
        state.buffer(enums.COPY_WRITE_BUFFER, name)
        access = enums.MAP_WRITE_BIT | enums.MAP_INVALIDATE_BUFFER_BIT if role == "target" else enums.MAP_READ_BIT
        address = self._gl.MapBufferRange(enums.COPY_WRITE_BUFFER, 0, size, access)
        if not address:
            raise OutOfMemoryError("GL could not map a pixel buffer; use smaller frames")
        mapped.callback(self._gl.UnmapBuffer, enums.COPY_WRITE_BUFFER)
        mapped.callback(state.buffer, enums.COPY_WRITE_BUFFER, name)
        if self._views.get(role, (None,))[0] != (address, shape):  # the same view keeps its binding
            view = np.frombuffer(memoryview((ctypes.c_ubyte * size).from_address(address)), np.uint8).reshape(shape)
            self._views[role] = (address, shape), view
        return self._views[role][1]


class _Shared:
    """OpenCL works in the pixel buffers themselves, so frames stay on the GPU."""

    def __init__(self, state: State, objects: Objects, device: Device) -> None:
        self._gl, self._objects, self._sharing = state.gl, objects, Sharing(device)
        self.executor = Executor(device, self._sharing.context)
        self._wrapped: dict[str, cl.Buffer] = {}
        self._probe(state)

    def let_go(self) -> None:
        """GL may not resize a buffer that OpenCL holds."""
        while self._wrapped:
            self._wrapped.popitem()[1].release()

    def prepare(self, job: Job, shapes: dict[str, tuple[int, int]]) -> None:
        traits = self.executor.device.traits
        self.executor.configure(job.plan, make_schedule(job.plan, job.values, job.largest, traits))
        for role in shapes:
            if role not in self._wrapped:
                self._wrapped[role] = self._sharing.wrap(self._objects.get("Buffers", role))
            self.executor.bind(role, self._wrapped[role])

    def run(self, state: State) -> None:
        self._gl.Finish()
        with self._sharing.acquired(self.executor.queue, list(self._wrapped.values())):
            self.executor.launch()

    def close(self) -> None:
        self.let_go()
        self.executor.close()

    def _probe(self, state: State) -> None:
        """Drivers have been known to offer sharing and deliver nothing, so a pattern must make the round trip."""
        name = self._objects.buffer(state, "probe", PROBE.nbytes, content=PROBE.tobytes())
        self._gl.Finish()
        shared, seen, returned = self._sharing.wrap(name), np.zeros_like(PROBE), np.zeros_like(PROBE)
        with self._sharing.acquired(self.executor.queue, [shared]):
            cl.enqueue_copy(self.executor.queue, seen, shared)
            cl.enqueue_copy(self.executor.queue, shared, ~seen)
        shared.release()
        state.buffer(enums.COPY_WRITE_BUFFER, name)
        self._gl.GetBufferSubData(enums.COPY_WRITE_BUFFER, 0, returned.nbytes, returned.ctypes.data)
        if not np.array_equal(~returned, PROBE):
            raise DeviceError("a test pattern did not survive sharing")


class Bridge:
    def __init__(self, state: State, device: Device) -> None:
        self._gl, self.objects, self.device = state.gl, Objects(state.gl), device
        self._carrier: _Shared | _Copying
        self._call_ms = self._upload_ms = 0.0
        try:
            self._carrier, self.transport = _Shared(state, self.objects, device), "it shares memory with GL"
        except (DeviceError, cl.Error) as reason:
            self._carrier = _Copying(state.gl, self.objects, device)
            self.transport = f"it copies through pixel buffers, as {reason}"

    def prepare(self, state: State, job: Job) -> None:
        self._job, pixels, largest = job, job.plan.request.pixels, job.largest
        shapes = {"source": (largest.height, largest.width * pixels.source_bytes)}
        if job.plan.reads_depth:
            shapes["depth"] = largest.height, largest.width * 4
        sizes = {role: rows * pitch for role, (rows, pitch) in shapes.items()}
        sizes["target"] = largest.out_height * largest.out_width * pixels.target_bytes
        shapes["target"] = job.values.out_height, job.values.out_width * pixels.target_bytes
        try:
            if any(size > self.objects.buffer_sizes.get(role, 0) for role, size in sizes.items()):
                self._carrier.let_go()
            for role, size in sizes.items():
                self.objects.buffer(state, role, size, enums.STREAM_DRAW if role == "target" else enums.STREAM_READ)
            self._carrier.prepare(job, shapes)
        except cl.Error as error:
            raise device_error(error) from None

    def run(self, state: State, colour: TextureInfo, depth: TextureInfo | None, target: int) -> None:
        pixels, values, started = self._job.plan.request.pixels, self._job.values, time.perf_counter()
        sample_type = STORAGE[pixels.element].sample_type
        state.tight_rows()
        self._read(state, "source", colour, LAYOUTS[pixels.channels], sample_type)
        if depth:
            self._read(state, "depth", depth, DEPTH_FORMATS[depth.internal_format], enums.FLOAT)
        self._upload_ms = (time.perf_counter() - started) * 1e3
        try:
            self._carrier.run(state)
        except cl.Error as error:
            raise device_error(error) from None
        state.texture(TARGET_UNIT, target)
        state.buffer(enums.PIXEL_UNPACK_BUFFER, self.objects.get("Buffers", "target"))
        self._gl.TexSubImage2D(
            enums.TEXTURE_2D, 0, 0, 0, values.out_width, values.out_height, enums.RGBA, sample_type, None
        )
        self._call_ms = (time.perf_counter() - started) * 1e3

    def timings(self) -> Timings:
        """GL and OpenCL have no clock in common, so the transfers are what the rest of the call took."""
        timings = Timings(self._carrier.executor.step_times(), self._upload_ms)
        return replace(timings, download_ms=max(self._call_ms - timings.total_ms, 0))

    def close(self) -> None:
        self._carrier.close()
        self.objects.close()

    def _read(self, state: State, role: str, texture: TextureInfo, layout: int, sample_type: int) -> None:
        state.texture(SOURCE_UNIT, texture.name)
        if layout == enums.RGBA and swizzle_of_bound_texture(state) == BGR_SWIZZLE:  # reading back ignores it
            layout = enums.BGRA
        state.buffer(enums.PIXEL_PACK_BUFFER, self.objects.get("Buffers", role))
        self._gl.GetTexImage(enums.TEXTURE_2D, 0, layout, sample_type, None)
