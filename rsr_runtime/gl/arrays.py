"""The GLSL back end for arrays. It has a context and a thread of its own, so the caller's context stays current."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..backends.glsl.context import headless_context
from ..errors import DeviceError
from ..frames.depth import unit_depth
from ..runtime.base import Job
from ..runtime.timings import Timings
from . import enums
from .api import Gl
from .compute import MIN_VERSION, Compute
from .state import TARGET_UNIT, State
from .textures import LAYOUTS, STORAGE, Storage, TextureInfo

T = TypeVar("T")


class GlslArrays:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "rsr-gl")
        self._transfers = 0.0, 0.0
        try:
            self._ctx = self._thread.submit(headless_context, MIN_VERSION).result()
        except DeviceError:
            self._thread.shutdown()
            raise
        self._gl = Gl(self._ctx)
        self._compute = self._in_context(lambda _: Compute(self._ctx, self._gl))
        self.device = self._compute.device
        self._texture_bytes = 0
        self._sizes: dict[str, tuple[int, int]] = {}

    @property
    def device_bytes(self) -> int:
        return sum(self._compute.objects.buffer_sizes.values()) + self._texture_bytes

    def prepare(self, job: Job) -> None:
        self._job = job
        self._in_context(lambda state: self._compute.prepare(state, job))

    def run(self, source: np.ndarray, depth: np.ndarray | None, target: np.ndarray) -> None:
        self._in_context(lambda state: self._run(state, source, depth, target))

    def timings(self) -> Timings:
        return replace(
            self._in_context(lambda _: self._compute.timings()),
            upload_ms=self._transfers[0],
            download_ms=self._transfers[1],
        )

    def read_maps(self) -> bytes:
        return self._in_context(self._compute.read_maps)

    def close(self) -> None:
        self._in_context(lambda _: self._compute.close())
        self._thread.submit(self._ctx.release).result()
        self._thread.shutdown()

    def _in_context(self, work: Callable[[State], T]) -> T:
        def run() -> T:
            with State(self._gl) as state:
                return work(state)

        return self._thread.submit(run).result()

    def _run(self, state: State, source: np.ndarray, depth: np.ndarray | None, target: np.ndarray) -> None:
        gl, request, values = self._gl, self._job.plan.request, self._job.values
        storage, started = STORAGE[request.pixels.element], time.perf_counter()
        state.tight_rows()
        colour, depth_texture = self._upload(state, "source", source, storage, LAYOUTS[request.pixels.channels]), None
        if depth is not None:
            unit = unit_depth(depth, request.depth_element == "LOW24").astype(np.float32)
            depth_texture = self._upload(
                state, "depth", unit, STORAGE["FLOAT32"]._replace(internal_format=enums.R32F), enums.RED
            )
        uploaded = time.perf_counter()
        whole = self._job.largest.out_width, self._job.largest.out_height
        picture = self._texture(state, "target", whole, storage)
        self._compute.run(state, colour, depth_texture, picture)
        gl.Finish()
        computed = time.perf_counter()
        state.framebuffer(enums.READ_FRAMEBUFFER, self._compute.objects.get("Framebuffers", "read"))
        gl.FramebufferTexture2D(enums.READ_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D, picture, 0)
        layout = LAYOUTS[request.pixels.target_channels]
        gl.ReadPixels(0, 0, values.out_width, values.out_height, layout, storage.sample_type, target.ctypes.data)
        self._transfers = (uploaded - started) * 1e3, (time.perf_counter() - computed) * 1e3
        self._texture_bytes = (
            source.nbytes // request.pixels.channels + target.nbytes // request.pixels.target_channels
        ) * 4

    def _upload(self, state: State, role: str, array: np.ndarray, storage: Storage, layout: int) -> TextureInfo:
        size = array.shape[1], array.shape[0]
        name = self._texture(state, role, size, storage)
        state.texture(TARGET_UNIT, name)
        self._gl.TexSubImage2D(enums.TEXTURE_2D, 0, 0, 0, *size, layout, storage.sample_type, array.ctypes.data)
        return TextureInfo(name, size, storage.internal_format, ())

    def _texture(self, state: State, role: str, size: tuple[int, int], storage: Storage) -> int:
        """A smaller frame uses a corner of the last texture."""
        held = self._sizes.get(role, size)
        self._sizes[role] = held if size[0] <= held[0] and size[1] <= held[1] else size
        return self._compute.objects.texture(state, role, self._sizes[role], storage.internal_format)
