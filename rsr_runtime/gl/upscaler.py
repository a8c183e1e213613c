"""Textures in, a texture out, in the game's own GL context."""

import logging
from typing import Any, Unpack

import moderngl

from ..backends.glsl import enums
from ..backends.glsl.api import Gl
from ..backends.glsl.formats import SRGB_FORMATS, STORAGE, SwizzleChanged, TextureInfo
from ..backends.glsl.state import SETUP_UNIT, State
from ..errors import InputError
from ..frames.planes import PLANES
from ..model import DEFAULT_MODEL, ModelSource
from ..plan.schedule import Schedule
from ..runtime.frontend import Frontend
from ..runtime.options import Options, Size, Viewport, checked_output_size
from ..runtime.pipeline import Framing, Pipeline
from ..runtime.temporal import Call, TemporalArguments
from ..runtime.timings import Timings
from .choice import texture_backend
from .condition import Condition
from .context import OwnContext
from .inputs import Inspector, colour_format, texture_layout
from .results import Results

log = logging.getLogger(__name__)

Texture = moderngl.Texture | int


class TextureUpscaler(Frontend):
    """Use it and close it while its context is current. It leaves the GL state as it found it.

    `backend` says which back end it uses, and `reason` why.
    """

    _takes_textures = True

    def __init__(self, ctx: moderngl.Context, model: ModelSource = DEFAULT_MODEL, **options: Unpack[Options]) -> None:
        super().__init__(model, options)
        if not isinstance(ctx, moderngl.Context):
            raise InputError(f"ctx is {type(ctx).__name__}; give a moderngl context, such as moderngl.create_context()")
        self._state = state = State(Gl(ctx))
        self._results = Results(state, encode_srgb=self._settings.pixels.hdr)
        with self._turnstile.lock, state:
            self._turnstile.check()
            backend, self.backend, self.reason = texture_backend(state, self._settings)
            self._context = OwnContext(state, self._results.objects)
        self._pipeline, self.device = Pipeline(self.model, self._settings, backend), backend.device
        self._condition = Condition(state, self._results)
        self._sampled = sampled = self.backend == "glsl"
        self._inspect = {name: Inspector(state, name, SETUP_UNIT, sampled) for name in (*PLANES, "out")}
        self._inspect["source"] = Inspector(state, "colour", 0, sampled)  # where plans bind it
        self._textures: dict[str, TextureInfo] = {}
        self._picture: TextureInfo | None = None
        self._last_framing: Framing | None = None
        self._key: object = None
        log.info("using the %s back end on %s: %s", self.backend, self.device.name, self.reason)

    def __call__(
        self,
        colour: Texture,
        depth: Texture | None = None,
        *,
        out: Texture | moderngl.Framebuffer | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
        **temporal: Unpack[TemporalArguments],
    ) -> Any:
        """Returns `out`, or a texture of ours that the next call overwrites. Viewports count from the bottom left.

        The output takes the size of an `out` texture, or of an `out` framebuffer's viewport.
        """
        call = self._call(depth, temporal)
        with self._turnstile.lock, self._state:
            self._check_usable()
            if out is None:
                usual = viewport is None and output_size is None
                framing = self._usual_framing if usual else self._framing(viewport, output_size)
                return self._return(colour, call, framing)
            if isinstance(out, moderngl.Framebuffer):
                self._draw(colour, call, viewport, out.glo, out.viewport, output_size)
            else:
                self._write(colour, call, viewport, out, output_size)
        return out

    def draw(
        self,
        colour: Texture,
        depth: Texture | None = None,
        *,
        viewport: Viewport | None = None,
        **temporal: Unpack[TemporalArguments],
    ) -> None:
        """Fills the GL viewport of the framebuffer that is bound for drawing."""
        call = self._call(depth, temporal)
        with self._turnstile.lock, self._state as state:
            self._check_usable()
            x, y, width, height = state.gl.ask(state.gl.GetIntegerv, enums.VIEWPORT)
            framebuffer = state.gl.integer(enums.DRAW_FRAMEBUFFER_BINDING)
            self._draw(colour, call, viewport, framebuffer, (x, y, width, height), None)

    @property
    def timings(self) -> Timings:
        """Of the last call. With GLSL this waits for that frame, so read it just before the next call."""
        with self._turnstile.lock:
            self._check_usable()
            return self._pipeline.timings()

    @property
    def device_bytes(self) -> int:
        """The device memory that it holds, its result's texture included."""
        return self._pipeline.device_bytes + self._results.objects.texture_bytes

    def close(self) -> None:
        """With no context current there is nothing to free: destroying the context has done that, or will."""
        with self._turnstile.lock, self._state:
            if not self._turnstile.state and self._context.is_behind_another():
                self._check_usable()
            if self._turnstile.close():
                self._results.retire_all()
                if self._context.is_in_reach():
                    self._pipeline.close()
                    self._results.objects.close()

    def _read(self, name: str, missing: str) -> tuple[Schedule, bytes]:
        with self._turnstile.lock, self._state:
            self._check_usable()
            return self._pipeline.read(name, missing)

    def _check_usable(self) -> None:
        if self._turnstile.state:
            self._turnstile.check()
        if self._context.current_handle() != self._context.handle:
            raise InputError("this upscaler's GL context is not current in this thread; make it current first")

    def _upscale(self, colour: Texture, call: Call, framing: Framing, target: TextureInfo | None = None) -> TextureInfo:
        """Writes to `target` if shaders can, and otherwise to a texture of ours. Returns the one that it wrote to."""
        textures = {"source": self._inspect["source"](colour)}
        for name, texture in call.planes.items():
            textures[name] = self._inspect[name](texture)
        if textures != self._textures or framing != self._last_framing:
            self._configure(textures, framing)
        if target is None or not self._can_store_to(target):
            target = self._picture or self._own_picture()
        if self._pipeline.schedule:
            if self._sampled:
                self._condition.suspend()
            textures["target"] = target
            try:
                self._pipeline.run(textures, call.constants, call.jittered_motion)
            except SwizzleChanged:
                for inspector in self._inspect.values():
                    inspector.identity = None
                return self._upscale(colour, call, framing, target)
        else:
            self._pipeline.skip(call.constants)
        return target

    def _configure(self, textures: dict[str, TextureInfo], framing: Framing) -> None:
        self._textures, self._picture = {}, None
        key = framing, [(name, texture[1:]) for name, texture in textures.items()]
        if key != self._key:  # other textures of the same shapes need nothing new
            self._key, layout = None, texture_layout(textures, framing, self._settings, self._sampled)
            self._pipeline.configure(layout)
            self._size, self._storage = self._pipeline.output_size(layout), STORAGE[layout.pixels.element]
            self._key = key
        self._srgb = textures["source"].internal_format in SRGB_FORMATS
        self._textures, self._last_framing = dict(textures), framing

    def _own_picture(self) -> TextureInfo:
        inputs = self._textures.values()
        self._picture = self._results.texture("picture", self._size, self._storage.internal_format, inputs)
        return self._picture

    def _can_store_to(self, target: TextureInfo) -> bool:
        is_input = any(each.name == target.name for each in self._textures.values())
        return target.internal_format == self._storage.internal_format and not is_input

    def _return(self, colour: Texture, call: Call, framing: Framing) -> moderngl.Texture:
        picture = self._upscale(colour, call, framing)
        if self._srgb:  # so that sampling the result decodes it, as sampling the input did
            plain = picture
            picture = self._results.texture("srgb", self._size, enums.SRGB8_ALPHA8, self._textures.values())
            self._condition.suspend()
            self._results.copy(plain, picture.name)
        return self._results.wrapped(picture, self._storage.moderngl_dtype)

    def _write(self, colour: Texture, call: Call, viewport: Viewport | None, out: Texture, size: Size | None) -> None:
        gl, target = self._state.gl, self._inspect["out"](out)
        colour_format(target, "out")
        self._state.level_zero(SETUP_UNIT, target.name)
        # Shaders cannot store to a texture that may lack its mipmaps.
        min_filter = gl.ask(gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_MIN_FILTER)[0]
        direct = target if min_filter in (enums.NEAREST, enums.LINEAR) else None
        picture = self._upscale(colour, call, self._fitted(viewport, target.size, size), direct)
        if picture is not target:
            self._condition.suspend()
            self._results.copy(picture, target.name)

    def _draw(
        self,
        colour: Texture,
        call: Call,
        viewport: Viewport | None,
        framebuffer: int,
        area: Viewport,
        size: Size | None,
    ) -> None:
        x, y, width, height = area
        if self._temporal and width * height:  # a frame must be refused before it enters the history
            self._results.check_drawable(framebuffer)
        picture = self._upscale(colour, call, self._fitted(viewport, (width, height), size))
        self._condition.suspend()
        self._results.blit(picture, framebuffer, x, y)

    def _fitted(self, viewport: Viewport | None, room: Size, output_size: Size | None) -> Framing:
        viewport, wanted, sharpen = self._framing(viewport, output_size)
        if wanted not in (None, room):
            raise InputError(f"out is {room[0]}x{room[1]}, but output_size is {wanted}; leave one of them out")
        return viewport, checked_output_size(room), sharpen
