"""The GLSL back end for arrays, which pass through textures of its own."""

import time
from collections.abc import Mapping

import numpy as np

from ...frames.depth import unit_depth
from ...plan import Plan
from ...plan.resources import Resource
from ...plan.schedule import Schedule
from ..texels import texels
from . import enums
from .compute import MIN_VERSION, Compute
from .formats import LAYOUTS, STORAGE, TextureInfo, texture_format
from .objects import Objects
from .state import SETUP_UNIT
from .thread import GlThread

PACKED_DEPTH = ("HIGH24", "LOW24")  # GL has no colour format for these


class GlslArrays:
    def __init__(self) -> None:
        self._thread = GlThread(MIN_VERSION)
        self._state, self._gl = self._thread.state, self._thread.state.gl
        self._compute = self._thread.run(lambda: Compute(self._gl.ctx, self._state))
        self.device, self._objects = self._compute.device, Objects(self._state)
        self._transfers = 0.0, 0.0

    @property
    def picture_bytes(self) -> int:
        return self._objects.texture_bytes

    def compile(self, plan: Plan) -> None:
        self._thread.run(lambda: self._compute.compile(plan))

    def allocate(self, resource: Resource, size: int) -> None:
        self._thread.run(lambda: self._compute.allocate(resource, size))

    def allocate_image(self, resource: Resource, size: tuple[int, int]) -> None:
        self._thread.run(lambda: self._compute.allocate_image(resource, size))

    def bind(self, schedule: Schedule) -> None:
        self._thread.run(lambda: self._bind(schedule))

    def dispatch(self, constants: bytes, pictures: Mapping[str, np.ndarray]) -> None:
        self._thread.run(lambda: self._dispatch(constants, pictures))

    def times(self) -> tuple[list[float], float, float]:
        return self._thread.run(self._compute.times)[0], *self._transfers

    def read(self, name: str) -> bytes:
        return self._thread.run(lambda: self._compute.read(name))

    def close(self) -> None:
        self._thread.run(self._compute.close)
        self._thread.run(self._objects.close)
        self._thread.close()

    def _bind(self, schedule: Schedule) -> None:
        self._schedule, self._textures = schedule, {}
        for name, picture in schedule.plan.pictures.items():
            size = texels(schedule, picture)
            element = "FLOAT32" if picture.format in PACKED_DEPTH else picture.format
            # Shaders store only to four channels, and three are seldom a format of the hardware's.
            internal_format = texture_format(
                element, 4 if name == "target" or picture.channels == 3 else picture.channels
            )
            self._textures[name] = TextureInfo(
                self._objects.texture(name, size, internal_format), size, internal_format
            )
        self._compute.bind(schedule)

    def _dispatch(self, constants: bytes, arrays: Mapping[str, np.ndarray]) -> None:
        gl, state, pictures = self._gl, self._state, self._schedule.plan.pictures
        started = time.perf_counter()
        state.tight_rows()
        for name, picture in pictures.items():
            if picture.lifetime == "input":
                self._upload(picture, arrays[name])
        uploaded = time.perf_counter()
        self._compute.dispatch(constants, self._textures)
        gl.Finish()
        computed = time.perf_counter()
        state.framebuffer(enums.READ_FRAMEBUFFER, self._objects.get("Framebuffers", "read"))
        texture, target, geometry = self._textures["target"].name, pictures["target"], self._schedule.geometry
        gl.FramebufferTexture2D(enums.READ_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D, texture, 0)
        layout = LAYOUTS[target.channels], STORAGE[target.format].sample_type
        gl.ReadPixels(0, 0, geometry.out_width, geometry.out_height, *layout, arrays["target"].ctypes.data)
        self._transfers = (uploaded - started) * 1e3, (time.perf_counter() - computed) * 1e3

    def _upload(self, picture: Resource, array: np.ndarray) -> None:
        element = picture.format
        if element in PACKED_DEPTH:
            array, element = unit_depth(array, element == "LOW24").astype(np.float32), "FLOAT32"
        self._state.texture(SETUP_UNIT, self._textures[picture.name].name)
        layout = LAYOUTS[picture.channels], STORAGE[element].sample_type
        self._gl.TexSubImage2D(enums.TEXTURE_2D, 0, 0, 0, array.shape[1], array.shape[0], *layout, array.ctypes.data)
