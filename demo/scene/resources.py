"""The scene's GL objects: shader passes, and the textures that they draw into."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import moderngl
import numpy as np

from .camera import view_matrix

T = TypeVar("T")


class Resources(ExitStack):
    """Releases what it holds when it is closed."""

    def own(self, resource: T) -> T:
        self.callback(resource.release)  # type: ignore[attr-defined]
        return resource


class Uploads(Resources):
    """Textures that last until it is closed, after which it can be used again."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__()
        self._ctx = ctx

    def texture(self, array: np.ndarray) -> moderngl.Texture:
        values = np.atleast_3d(array if array.dtype == np.uint8 else array.astype(np.float32))[::-1]
        (height, width, channels), dtype = values.shape, "f1" if array.dtype == np.uint8 else "f4"
        return self.own(self._ctx.texture((width, height), channels, values.tobytes(), dtype=dtype))

    def optional(self, array: np.ndarray | None) -> moderngl.Texture | None:
        return None if array is None else self.texture(array)


class Pass:
    """The shaders are named from the scene's folder."""

    def __init__(
        self, ctx: moderngl.Context, owner: Resources, vertex: str, fragment: str, mesh: moderngl.Buffer | None = None
    ) -> None:
        folder = Path(__file__).parent
        self._program = owner.own(ctx.program(_shader(folder / vertex), _shader(folder / fragment)))
        content = [(mesh, "3f 3f 3f 3f", "position", "normal", "texel", "tint")] if mesh else []
        self.render = owner.own(ctx.vertex_array(self._program, content, skip_errors=True)).render

    def set(self, **uniforms: Any) -> None:
        for name, value in uniforms.items():
            if self._program.get(name, None):  # a driver drops the uniforms that a pass does not use
                self._program[name] = tuple(value.T.ravel()) if isinstance(value, np.ndarray) else value


class Target(Resources):
    """Surfaces are drawn into `surfaces` and particles into `blended`. The picture ends up in `final`."""

    def __init__(self, ctx: moderngl.Context, size: tuple[int, int], anti_aliasing: str, hdr: bool) -> None:
        super().__init__()
        dtype = "f2" if hdr else "f1"
        self.colour, self.depth = self.own(ctx.texture(size, 4, dtype=dtype)), self.own(ctx.depth_texture(size))
        self.depth.compare_func = ""
        self.colour.repeat_x = self.colour.repeat_y = False
        self.final = self.blended = self.surfaces = self.own(ctx.framebuffer(self.colour, self.depth))
        if anti_aliasing == "msaa":
            colour, depth = ctx.renderbuffer(size, samples=4, dtype=dtype), ctx.depth_renderbuffer(size, samples=4)
            self.blended = self.surfaces = self.own(ctx.framebuffer(self.own(colour), self.own(depth)))
        elif anti_aliasing == "fxaa":
            self.jagged = self.own(ctx.texture(size, 4, dtype=dtype))
            self.jagged.repeat_x = self.jagged.repeat_y = False
            self.blended = self.surfaces = self.own(ctx.framebuffer(self.jagged, self.depth))
        elif anti_aliasing == "temporal":
            self.motion = self.own(ctx.texture(size, 2, dtype="f2"))
            self.surfaces = self.own(ctx.framebuffer([self.colour, self.motion], self.depth))


class Canvas:
    """One texture to draw into, which is made anew when its size changes."""

    def __init__(self, ctx: moderngl.Context, channels: int, dtype: str) -> None:
        self._ctx, self._channels, self._dtype = ctx, channels, dtype
        self._texture = ctx.texture((1, 1), channels, dtype=dtype)
        self._framebuffer = ctx.framebuffer(self._texture)

    def use(self, size: tuple[int, int]) -> moderngl.Texture:
        with Resources() as outgrown:  # released last, since moderngl goes back to the framebuffer that was in use
            if size != self._texture.size:
                outgrown.own(self._texture)
                outgrown.own(self._framebuffer)
                self._texture = self._ctx.texture(size, self._channels, dtype=self._dtype)
                self._framebuffer = self._ctx.framebuffer(self._texture)
            self._framebuffer.use()
        return self._texture


class ShadowMap:
    """It covers `reach` metres around the middle of the square."""

    def __init__(self, ctx: moderngl.Context, owner: Resources, side: int, sun: np.ndarray, reach: float) -> None:
        self.texture = owner.own(ctx.depth_texture((side, side)))
        self.texture.repeat_x = self.texture.repeat_y = False
        self.framebuffer = owner.own(ctx.framebuffer(depth_attachment=self.texture))
        self.to_sun = np.diag([1, 1, -0.5, reach]) @ view_matrix(np.zeros(3), -sun) / reach


def read_texture(texture: moderngl.Texture) -> np.ndarray:
    """HxWxC, with the top row first."""
    values = np.frombuffer(texture.read(), np.uint8 if texture.dtype == "f1" else texture.dtype)
    return values.reshape(texture.height, texture.width, -1)[::-1]


def _shader(path: Path) -> str:
    return re.sub(r'#include "(.+)"', lambda include: _shader(path.with_name(include[1])), path.read_text())
