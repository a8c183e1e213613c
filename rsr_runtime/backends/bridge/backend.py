"""The OpenCL back end for textures. Frames pass through pixel buffer objects, which OpenCL shares or gets copies of."""

import time
from collections.abc import Mapping

import pyopencl as cl

from ...errors import DeviceError
from ...plan import Plan
from ...plan.resources import Resource
from ...plan.schedule import Schedule
from ..glsl import enums
from ..glsl.formats import DEPTH_FORMATS, LAYOUTS, STORAGE, SwizzleChanged, TextureInfo
from ..glsl.objects import Objects
from ..glsl.state import SETUP_UNIT, State
from ..opencl.devices import Device
from ..opencl.programs import device_error, driver_errors
from .carriers import Copying, Shared


class Bridge:
    """Use it inside a `with` of its state."""

    def __init__(self, state: State, device: Device) -> None:
        self._state, self._objects, self.device = state, Objects(state), device
        self._carrier: Shared | Copying
        self._call_ms = self._upload_ms = 0.0
        try:
            self._carrier, self.transport = Shared(state, self._objects, device), "it shares memory with GL"
        except (DeviceError, cl.Error) as reason:
            self._carrier = Copying(state, self._objects, device)
            self.transport = f"it copies through pixel buffers, as {reason}"

    @property
    def picture_bytes(self) -> int:
        return sum(self._objects.buffer_sizes.values())

    def compile(self, plan: Plan) -> None:
        with driver_errors():
            self._carrier.executor.compile(plan)

    def allocate(self, resource: Resource, size: int) -> None:
        with driver_errors():
            self._carrier.executor.allocate(resource, size)

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        with driver_errors():
            self._carrier.executor.allocate_image(resource, size)

    def bind(self, schedule: Schedule) -> None:
        self._schedule, held = schedule, self._objects.buffer_sizes
        sizes = {name: schedule.sizes[picture] for name, picture in schedule.plan.pictures.items()}
        with driver_errors():
            if any(size > held.get(name, 0) for name, size in sizes.items()):
                self._carrier.let_go()
            for name, size in sizes.items():
                self._objects.buffer(name, size, enums.STREAM_DRAW if name == "target" else enums.STREAM_READ)
            self._carrier.bind(schedule)

    def dispatch(self, constants: bytes, pictures: Mapping[str, TextureInfo]) -> None:
        state, plan, geometry = self._state, self._schedule.plan, self._schedule.geometry
        started = time.perf_counter()
        state.tight_rows()
        for name, picture in plan.pictures.items():
            if picture.lifetime == "input":
                self._read(picture, pictures[name])
        self._upload_ms = (time.perf_counter() - started) * 1e3
        try:
            self._carrier.run(constants)
        except cl.Error as error:
            raise device_error(error) from None
        state.texture(SETUP_UNIT, pictures["target"].name)
        state.buffer(enums.PIXEL_UNPACK_BUFFER, self._objects.get("Buffers", "target"))
        layout = enums.RGBA, STORAGE[plan.pictures["target"].format].sample_type
        state.gl.TexSubImage2D(enums.TEXTURE_2D, 0, 0, 0, geometry.out_width, geometry.out_height, *layout, None)
        self._call_ms = (time.perf_counter() - started) * 1e3

    def times(self) -> tuple[list[float], float, float]:
        """GL and OpenCL have no clock in common, so the transfers are what the rest of the call took."""
        launches = self._carrier.executor.launch_times()
        return launches, self._upload_ms, max(self._call_ms - self._upload_ms - sum(launches), 0)

    def read(self, name: str) -> bytes:
        with driver_errors():
            return self._carrier.executor.read(name)

    def close(self) -> None:
        self._carrier.close()
        self._objects.close()

    def _read(self, picture: Resource, texture: TextureInfo) -> None:
        layout = DEPTH_FORMATS.get(texture.internal_format) if picture.channels == 1 else None
        if texture.swizzle == "BGRA" and picture.channels == 4:  # reading back ignores a swizzle
            layout = enums.BGRA
        self._state.texture(SETUP_UNIT, texture.name)
        if self._state.swizzle() != texture.swizzle:
            raise SwizzleChanged
        self._state.buffer(enums.PIXEL_PACK_BUFFER, self._objects.get("Buffers", picture.name))
        sample_type = STORAGE[picture.format].sample_type
        self._state.gl.GetTexImage(enums.TEXTURE_2D, 0, layout or LAYOUTS[picture.channels], sample_type, None)
