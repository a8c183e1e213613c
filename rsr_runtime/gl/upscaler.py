"""Textures in, a texture out, in the game's own GL context."""

import logging
from typing import Any, Unpack

import moderngl

from ..backends.opencl.devices import choose_device, list_devices
from ..errors import DeviceError, InputError
from ..model import DEFAULT_MODEL, ModelSource
from ..runtime.base import Framing, Job, Options, Size, UpscalerBase, Viewport
from ..runtime.timings import Timings
from . import enums
from .api import Gl
from .bridge import Bridge
from .compute import MIN_VERSION, Compute
from .state import DEPTH_UNIT, SOURCE_UNIT, TARGET_UNIT, State
from .textures import (
    DEPTH_FORMATS,
    FLOAT_DEPTH_FORMATS,
    SRGB_FORMATS,
    STORAGE,
    Inspector,
    TextureInfo,
    colour_format,
    inspect,
)

log = logging.getLogger(__name__)

SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "basic render", "software")

Texture = moderngl.Texture | int


class TextureUpscaler(UpscalerBase):
    """Use it and close it while its context is current. It leaves the GL state as it found it.

    `backend` says which back end it uses, and `reason` why.
    """

    default_alpha = "independent"  # a render target's alpha is seldom coverage, and is often just the clear value

    def __init__(self, ctx: moderngl.Context, model: ModelSource = DEFAULT_MODEL, **options: Unpack[Options]) -> None:
        super().__init__(model, options)
        self._ctx, self._state = ctx, State(Gl(ctx))
        self.backend, self.reason = _choose_backend(ctx, options.get("backend"), options.get("device"))
        with self._state as state:
            self._engine: Compute | Bridge
            if self.backend == "glsl":
                self._engine = Compute(ctx, state.gl)
            else:
                self._engine = Bridge(state, choose_device(options.get("device")))
                self.reason += f"; {self._engine.transport}"
        self.device = self._engine.device
        self._inspect_colour, self._inspect_depth = Inspector(SOURCE_UNIT, "colour"), Inspector(DEPTH_UNIT, "depth")
        self._key: object = None
        self._wrappers: dict[str, moderngl.Texture] = {}
        log.info("using the %s back end on %s: %s", self.backend, self.device.name, self.reason)

    def __call__(
        self,
        colour: Texture,
        depth: Texture | None = None,
        *,
        out: Texture | moderngl.Framebuffer | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
    ) -> Any:
        """Returns `out`, or a texture of ours that the next call overwrites. Viewports count from the bottom left.

        The output takes the size of an `out` texture, or of an `out` framebuffer's viewport.
        """
        self._check_open()
        with self._state as state:
            if isinstance(out, moderngl.Framebuffer):
                self._draw(state, colour, depth, viewport, out.glo, out.viewport, output_size)
            elif out is not None:
                self._write(state, colour, depth, viewport, inspect(state, TARGET_UNIT, out, "out"), output_size)
            else:
                return self._own_texture(state, *self._prepare(state, colour, depth, viewport, output_size))
        return out

    def draw(self, colour: Texture, depth: Texture | None = None, *, viewport: Viewport | None = None) -> None:
        """Fills the GL viewport of the framebuffer that is bound for drawing."""
        self._check_open()
        with self._state as state:
            x, y, width, height = state.gl.ask(state.gl.GetIntegerv, enums.VIEWPORT)
            framebuffer = state.gl.integer(enums.DRAW_FRAMEBUFFER_BINDING)
            self._draw(state, colour, depth, viewport, framebuffer, (x, y, width, height), None)

    @property
    def timings(self) -> Timings:
        """Of the last call. With GLSL this waits for that frame, so read it just before the next call."""
        self._check_open()
        return self._engine.timings()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._engine.close()

    def _prepare(
        self, state: State, colour: Texture, depth: Texture | None, viewport: Viewport | None, output_size: Size | None
    ) -> tuple[TextureInfo, TextureInfo | None]:
        source = self._inspect_colour(state, colour)
        depths = self._inspect_depth(state, depth) if self._needs_depth and depth is not None else None
        framing = self._framing(viewport, output_size)
        key = source[1:], depths and depths[1:], framing
        if key != self._key:
            self._key, self._current = None, self._texture_job(source, depths, framing)
            self._size = self._current.values.out_width, self._current.values.out_height
            self._storage = STORAGE[self._current.plan.request.pixels.element]
            if self._current.values.width:
                self._engine.prepare(state, self._current)
            self._key = key
        return source, depths

    def _texture_job(self, source: TextureInfo, depth: TextureInfo | None, framing: Framing) -> Job:
        element, channels = colour_format(source, "colour")
        if self._pixels.raw and channels != 4:
            raise InputError("a RAW model needs the four Bayer planes in an RGBA texture; pack the mosaic first")
        if self._needs_depth:
            self._check_depth(source.size, depth.size if depth else None)
        if depth and depth.internal_format not in DEPTH_FORMATS:
            raise InputError(
                f"depth has the format 0x{depth.internal_format:04X}; use a depth, R16, R16F or R32F texture"
            )
        if depth and self.depth_convention.kind == "linear" and depth.internal_format not in FLOAT_DEPTH_FORMATS:
            raise InputError("linear depth holds distances as floats, and this texture holds integers; use R32F")
        glsl = self.backend == "glsl"
        return self._job(
            source.size,
            framing,
            "FLOAT32",
            bottom_up=True,
            element=element,
            rgba_target=True,
            channels=4 if channels == 3 and not glsl else channels,  # drivers read RGBA back much faster than RGB
            srgb=glsl and source.internal_format in SRGB_FORMATS,
        )

    def _run(self, state: State, source: TextureInfo, depth: TextureInfo | None) -> int:
        picture = self._engine.objects.texture(state, "picture", self._size, self._storage.internal_format)
        if self._current.values.width:
            self._engine.run(state, source, depth, picture)
        return picture

    def _own_texture(self, state: State, source: TextureInfo, depth: TextureInfo | None) -> moderngl.Texture:
        role, name = "picture", self._run(state, source, depth)
        if source.internal_format in SRGB_FORMATS:  # so that sampling the result decodes it, as sampling the input did
            picture, role = name, "srgb"
            name = self._engine.objects.texture(state, role, self._size, enums.SRGB8_ALPHA8)
            self._copy_to_texture(state, picture, name)
        wrapper, dtype = self._wrappers.get(role), self._storage.moderngl_dtype
        if wrapper is None or (wrapper.size, wrapper.dtype) != (self._size, dtype):
            wrapper = self._wrappers[role] = self._ctx.external_texture(name, self._size, 4, 0, dtype)
        return wrapper

    def _write(
        self,
        state: State,
        colour: Texture,
        depth: Texture | None,
        viewport: Viewport | None,
        out: TextureInfo,
        output_size: Size | None,
    ) -> None:
        gl = state.gl
        min_filter = gl.ask(gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_MIN_FILTER)[0]
        colour_format(out, "out")
        source, depths = self._prepare(state, colour, depth, viewport, self._fitted(out.size, output_size))
        # Shaders cannot store to another format, nor to a texture that may lack its mipmaps.
        storable = out.internal_format == self._storage.internal_format and min_filter in (enums.NEAREST, enums.LINEAR)
        if storable and out.name != source.name and self._current.values.width:
            self._engine.run(state, source, depths, out.name)
        else:
            self._copy_to_texture(state, self._run(state, source, depths), out.name)

    def _draw(
        self,
        state: State,
        colour: Texture,
        depth: Texture | None,
        viewport: Viewport | None,
        framebuffer: int,
        area: Viewport,
        output_size: Size | None,
    ) -> None:
        inputs = self._prepare(state, colour, depth, viewport, self._fitted((area[2], area[3]), output_size))
        picture = self._run(state, *inputs)
        state.framebuffer(enums.DRAW_FRAMEBUFFER, framebuffer)
        self._blit(state, picture, area[0], area[1])

    def _fitted(self, room: Size, output_size: Size | None) -> Size:
        wanted = output_size or self._output_size or room
        if tuple(wanted) != room:
            raise InputError(f"out is {room[0]}x{room[1]}, but output_size is {wanted}; leave one of them out")
        return room

    def _copy_to_texture(self, state: State, picture: int, texture: int) -> None:
        if not self._current.values.width:
            return
        gl, attachment = state.gl, (enums.DRAW_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D)
        state.framebuffer(enums.DRAW_FRAMEBUFFER, self._engine.objects.get("Framebuffers", "draw"))
        gl.FramebufferTexture2D(*attachment, texture, 0)
        try:
            self._blit(state, picture, 0, 0)
        finally:
            gl.FramebufferTexture2D(*attachment, 0, 0)

    def _blit(self, state: State, picture: int, x: int, y: int) -> None:
        gl, (width, height) = state.gl, self._size
        if not self._current.values.width:
            return
        if gl.CheckFramebufferStatus(enums.DRAW_FRAMEBUFFER) != enums.FRAMEBUFFER_COMPLETE:
            raise InputError("the output cannot be drawn into; give a complete framebuffer, or an RGBA texture")
        state.framebuffer(enums.READ_FRAMEBUFFER, self._engine.objects.get("Framebuffers", "read"))
        gl.FramebufferTexture2D(enums.READ_FRAMEBUFFER, enums.COLOR_ATTACHMENT0, enums.TEXTURE_2D, picture, 0)
        state.disable(enums.SCISSOR_TEST, enums.RASTERIZER_DISCARD, *[enums.FRAMEBUFFER_SRGB] * (not self._pixels.hdr))
        gl.BlitFramebuffer(0, 0, width, height, x, y, x + width, y + height, enums.COLOR_BUFFER_BIT, enums.NEAREST)


def _choose_backend(ctx: moderngl.Context, backend: str | None, device: int | None) -> tuple[str, str]:
    version = f"OpenGL {ctx.version_code // 100}.{ctx.version_code // 10 % 10}"
    if backend == "glsl" and ctx.version_code < MIN_VERSION:
        raise DeviceError(f"the glsl back end needs OpenGL 4.3, and this context is {version}; use backend='opencl'")
    if backend == "glsl" and device is not None:
        raise InputError("device numbers are OpenCL's; the glsl back end runs on the context's own device")
    if backend or device is not None:
        return backend or "opencl", "it was asked for"
    if ctx.version_code < MIN_VERSION:
        return "opencl", f"{version} has no compute shaders"
    if any(word in ctx.info["GL_RENDERER"].lower() for word in SOFTWARE_RENDERERS) and list_devices():
        return "opencl", "GL is drawn in software here, and the OpenCL kernels are faster"
    return "glsl", "frames stay in the GL context, and the CPU never waits"
