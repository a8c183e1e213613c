"""The GL objects that an upscaler owns. Each is made at its first use and reshaped in place."""

import ctypes

from ...errors import InputError, OutOfMemoryError
from . import enums
from .formats import COLOUR_FORMATS, LAYOUTS, STORAGE, texel_bytes
from .state import SETUP_UNIT, State


def _sampling(filtering: int) -> dict[int, int]:
    filters = dict.fromkeys((enums.TEXTURE_MIN_FILTER, enums.TEXTURE_MAG_FILTER), filtering)
    return filters | dict.fromkeys((enums.TEXTURE_WRAP_S, enums.TEXTURE_WRAP_T), enums.CLAMP_TO_EDGE)


class Objects:
    def __init__(self, state: State) -> None:
        self._state, self._gl = state, state.gl
        self._names: dict[tuple[str, object], int] = {}
        self._shapes: dict[object, tuple[tuple[int, int], int]] = {}
        self.buffer_sizes: dict[object, int] = {}

    @property
    def texture_bytes(self) -> int:
        return sum(width * height * texel_bytes(kind) for (width, height), kind in self._shapes.values())

    def get(self, kind: str, role: object) -> int:
        """`kind` as in glGen...: Buffers, Textures, Samplers, Framebuffers or Queries."""
        name = self._names.get((kind, role))
        if name is None:
            name = self._names[kind, role] = self._gl.create(kind)
        return name

    def buffer(self, role: object, size: int, usage: int = enums.DYNAMIC_COPY, content: bytes | None = None) -> int:
        """Grows to the largest size ever asked for."""
        gl, name = self._gl, self.get("Buffers", role)
        size = max(size, 16)
        if self.buffer_sizes.get(role, 0) < size:
            self._state.buffer(enums.COPY_WRITE_BUFFER, name)
            self.buffer_sizes[role] = 0
            gl.BufferData(enums.COPY_WRITE_BUFFER, size, content, usage)
            self._check(
                gl.ask(gl.GetBufferParameteriv, enums.COPY_WRITE_BUFFER, enums.BUFFER_SIZE)[0] >= min(size, 2**31 - 1)
            )
            self.buffer_sizes[role] = size
        return name

    def texture(self, role: object, size: tuple[int, int], internal_format: int) -> int:
        gl, name = self._gl, self.get("Textures", role)
        if self._shapes.get(role) != (size, internal_format):
            if max(size) > (limit := gl.integer(enums.MAX_TEXTURE_SIZE)):
                raise InputError(
                    f"a texture of {size[0]}x{size[1]} is over this GL driver's limit of {limit} a side; use OpenCL"
                )
            self._shapes.pop(role, None)
            self._state.texture(SETUP_UNIT, name)
            self._state.buffer(enums.PIXEL_UNPACK_BUFFER, 0)
            gl.TexImage2D(enums.TEXTURE_2D, 0, internal_format, *size, 0, enums.RGBA, enums.UNSIGNED_BYTE, None)
            sides = (enums.TEXTURE_WIDTH, enums.TEXTURE_HEIGHT)
            self._check(
                tuple(gl.ask(gl.GetTexLevelParameteriv, enums.TEXTURE_2D, 0, side)[0] for side in sides) == size
            )
            for parameter, value in _sampling(enums.LINEAR).items():
                gl.TexParameteri(enums.TEXTURE_2D, parameter, value)
            self._shapes[role] = size, internal_format
        return name

    def zeros(self, role: object, size: tuple[int, int], internal_format: int) -> int:
        """A texture that is cleared. glClearTexImage needs 4.4."""
        name, texels = self.texture(role, size, internal_format), bytes(4 * size[0] * size[1])
        self._state.texture(SETUP_UNIT, name)
        self._state.buffer(enums.PIXEL_UNPACK_BUFFER, 0)
        self._state.tight_rows()
        self._gl.TexSubImage2D(enums.TEXTURE_2D, 0, 0, 0, *size, enums.RGBA, enums.UNSIGNED_BYTE, texels)
        return name

    def read_texture(self, role: object) -> bytes:
        (width, height), internal_format = self._shapes[role]
        element, channels = COLOUR_FORMATS[internal_format]
        memory = ctypes.create_string_buffer(width * height * texel_bytes(internal_format))
        self._state.texture(SETUP_UNIT, self.get("Textures", role))
        self._state.buffer(enums.PIXEL_PACK_BUFFER, 0)
        self._state.tight_rows()
        self._gl.GetTexImage(enums.TEXTURE_2D, 0, LAYOUTS[channels], STORAGE[element].sample_type, memory)
        return memory.raw

    def sampler(self, filtering: int) -> int:
        name = self.get("Samplers", filtering)
        for parameter, value in _sampling(filtering).items():
            self._gl.SamplerParameteri(name, parameter, value)
        return name

    def close(self) -> None:
        for (kind, _), name in self._names.items():
            self._gl.delete(kind, [name])
        for held in (self._names, self._shapes, self.buffer_sizes):
            held.clear()

    def _check(self, allocated: bool) -> None:
        """By the outcome, since glGetError would take away an error of the caller's."""
        if not allocated:
            self._gl.GetError()
            raise OutOfMemoryError("the GL device is out of memory; use smaller frames")
