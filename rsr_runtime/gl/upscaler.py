"""Textures in, a texture out, in the game's own GL context."""

import logging
from typing import Any, Unpack

import moderngl

from ..backends.glsl import enums
from ..backends.glsl.api import Gl
from ..backends.glsl.formats import SRGB_FORMATS, STORAGE, TextureInfo
from ..backends.glsl.state import SETUP_UNIT, State
from ..backends.glsl.window_system import current_window_system
from ..errors import InputError
from ..frames.planes import PLANES, check_given
from ..model import DEFAULT_MODEL, ModelSource
from ..plan.frame import Constants
from ..plan.schedule import Schedule
from ..runtime.frontend import Frontend
from ..runtime.options import Options, Pair, Size, Viewport
from ..runtime.pipeline import Pipeline
from ..runtime.timings import Timings
from .choice import texture_backend
from .condition import Condition
from .inputs import Inspector, colour_format, texture_layout
from .results import Results

log = logging.getLogger(__name__)

Texture = moderngl.Texture | int


class TextureUpscaler(Frontend):
    """Use it and close it while its context is current. It leaves the GL state as it found it.

    `backend` says which back end it uses, and `reason` why.
    """

    def __init__(self, ctx: moderngl.Context, model: ModelSource = DEFAULT_MODEL, **options: Unpack[Options]) -> None:
        super().__init__(model, options)
        if not isinstance(ctx, moderngl.Context):
            raise InputError(f"ctx is {type(ctx).__name__}; give a moderngl context, such as moderngl.create_context()")
        system = current_window_system()
        self._current_context = system.function(system.context_function) if system else int
        self._context = self._current_context()
        self._state = state = State(Gl(ctx))
        with self._turnstile.lock, state:
            self._turnstile.check()
            backend, self.backend, self.reason = texture_backend(state, self._settings)
        self._pipeline, self.device = Pipeline(self.model, self._settings, backend), backend.device
        self._run = self._pipeline.run_with_history if self._temporal else self._pipeline.run
        self._results = Results(state, encode_srgb=self._settings.pixels.hdr)
        self._condition = Condition(state, self._results)
        roles = {"source": "colour", "out": "out"} | {name: name for name in PLANES}
        self._inspect = {name: Inspector(state, role) for name, role in roles.items()}
        self._key: object = None
        log.info("using the %s back end on %s: %s", self.backend, self.device.name, self.reason)

    def __call__(
        self,
        colour: Texture,
        depth: Texture | None = None,
        *,
        motion: Texture | None = None,
        jitter: Pair | None = None,
        reset: bool = False,
        reactive: Texture | None = None,
        reprojection: Any = None,
        motion_scale: Pair | None = None,
        out: Texture | moderngl.Framebuffer | None = None,
        viewport: Viewport | None = None,
        output_size: Size | None = None,
    ) -> Any:
        """Returns `out`, or a texture of ours that the next call overwrites. Viewports count from the bottom left.

        The output takes the size of an `out` texture, or of an `out` framebuffer's viewport.
        """
        given, constants = (
            {"source": colour, "depth": depth} if self._needs_depth else {"source": colour},
            self._constants,
        )
        if self._temporal:
            constants = self._temporal_call(given, True, motion, reactive, jitter, reset, reprojection, motion_scale)
        with self._turnstile.lock, self._state:
            self._check_usable()
            self._condition.suspend()
            if out is None:
                return self._return(self._configure(given, viewport, output_size), constants)
            if isinstance(out, moderngl.Framebuffer):
                self._draw(given, constants, viewport, out.glo, out.viewport, output_size)
            else:
                self._write(given, constants, viewport, out, output_size)
        return out

    def draw(
        self,
        colour: Texture,
        depth: Texture | None = None,
        *,
        motion: Texture | None = None,
        jitter: Pair | None = None,
        reset: bool = False,
        reactive: Texture | None = None,
        reprojection: Any = None,
        motion_scale: Pair | None = None,
        viewport: Viewport | None = None,
    ) -> None:
        """Fills the GL viewport of the framebuffer that is bound for drawing."""
        given, constants = (
            {"source": colour, "depth": depth} if self._needs_depth else {"source": colour},
            self._constants,
        )
        if self._temporal:
            constants = self._temporal_call(given, True, motion, reactive, jitter, reset, reprojection, motion_scale)
        with self._turnstile.lock, self._state as state:
            self._check_usable()
            x, y, width, height = state.gl.ask(state.gl.GetIntegerv, enums.VIEWPORT)
            framebuffer = state.gl.integer(enums.DRAW_FRAMEBUFFER_BINDING)
            self._condition.suspend()
            self._draw(given, constants, viewport, framebuffer, (x, y, width, height), None)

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
        with self._turnstile.lock:
            current = self._current_context() == self._context
            if not (current or self._turnstile.state) and current_window_system():
                self._check_usable()  # our names would delete the other context's objects
            if self._turnstile.close():
                self._results.retire_all()
                if current:
                    self._pipeline.close()
                    self._results.objects.close()

    def _read(self, name: str, missing: str) -> tuple[Schedule, bytes]:
        with self._turnstile.lock, self._state:
            self._check_usable()
            return self._pipeline.read(name, missing)

    def _check_usable(self) -> None:
        if self._turnstile.state:
            self._turnstile.check()
        if self._current_context() != self._context:
            raise InputError("this upscaler's GL context is not current in this thread; make it current first")

    def _configure(
        self, given: dict[str, Any], viewport: Viewport | None, output_size: Size | None
    ) -> dict[str, TextureInfo]:
        textures = {}
        key: list[object] = [framing := self._framing(viewport, output_size)]
        for unit, (name, texture) in enumerate(given.items()):  # the units that the plan binds them to
            if unit:
                check_given(name, texture)
            textures[name] = info = self._inspect[name](unit, texture)
            key.append((name, info[1:]))
        if key != self._key:
            self._key, layout = None, texture_layout(textures, framing, self._settings, self.backend == "glsl")
            self._pipeline.configure(layout)
            self._size, self._storage = self._pipeline.output_size(layout), STORAGE[layout.pixels.element]
            self._key = key
        return textures

    def _upscale(self, textures: dict[str, TextureInfo], constants: Constants) -> TextureInfo:
        picture = self._results.texture("picture", self._size, self._storage.internal_format, textures.values())
        if self._pipeline.schedule:
            self._run({**textures, "target": picture}, constants)
        return picture

    def _return(self, textures: dict[str, TextureInfo], constants: Constants) -> moderngl.Texture:
        picture = self._upscale(textures, constants)
        if textures["source"].internal_format in SRGB_FORMATS:  # so that sampling decodes it, as it did the input
            plain, picture = picture, self._results.texture("srgb", self._size, enums.SRGB8_ALPHA8, textures.values())
            self._results.copy(plain, picture.name)
        return self._results.wrapped(picture, self._storage.moderngl_dtype)

    def _write(
        self, given: dict[str, Any], constants: Constants, viewport: Viewport | None, out: Texture, size: Size | None
    ) -> None:
        gl, target = self._state.gl, self._inspect["out"](SETUP_UNIT, out)
        min_filter = gl.ask(gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_MIN_FILTER)[0]
        colour_format(target, "out")
        textures = self._configure(given, viewport, self._fitted(target.size, size))
        # Shaders cannot store to another format, nor to a texture that may lack its mipmaps.
        storable = target.internal_format == self._storage.internal_format and min_filter in (
            enums.NEAREST,
            enums.LINEAR,
        )
        is_input = any(each.name == target.name for each in textures.values())
        if storable and not is_input and self._pipeline.schedule:
            self._run({**textures, "target": target}, constants)
        else:
            self._results.copy(self._upscale(textures, constants), target.name)

    def _draw(
        self,
        given: dict[str, Any],
        constants: Constants,
        viewport: Viewport | None,
        framebuffer: int,
        area: Viewport,
        size: Size | None,
    ) -> None:
        textures = self._configure(given, viewport, self._fitted((area[2], area[3]), size))
        if self._temporal and self._pipeline.schedule:  # a frame must be refused before it enters the history
            self._results.check_drawable(framebuffer)
        self._results.blit(self._upscale(textures, constants), framebuffer, area[0], area[1])

    def _fitted(self, room: Size, output_size: Size | None) -> Size:
        wanted = self._framing(None, output_size)[1] or room
        if wanted != room:
            raise InputError(f"out is {room[0]}x{room[1]}, but output_size is {wanted}; leave one of them out")
        return room
