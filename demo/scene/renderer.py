"""Drawing the village."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import moderngl
import numpy as np

from .camera import camera_pose, perspective, view_matrix
from .look import Look
from .materials import texture_layers
from .mesh import on_circle, unit
from .village import build_village

NEAR, FAR = 0.2, 200.0
ANTI_ALIASING = ("none", "fxaa", "msaa")
SHADOW_SIZE = 2048
SHADOW_REACH = 26.0
KEPT_TARGETS = 3

T = TypeVar("T")


def _own(stack: ExitStack, resource: T) -> T:
    stack.callback(resource.release)  # type: ignore[attr-defined]
    return resource


class _Target:
    """The textures that one size of frame is drawn into."""

    def __init__(self, ctx: moderngl.Context, size: tuple[int, int], anti_aliasing: str) -> None:
        self.owned = stack = ExitStack()
        self.colour, self.depth = _own(stack, ctx.texture(size, 4)), _own(stack, ctx.depth_texture(size))
        self.depth.compare_func = ""
        self.colour.repeat_x = self.colour.repeat_y = False
        self.final = self.first = _own(stack, ctx.framebuffer(self.colour, self.depth))
        if anti_aliasing == "msaa":
            colour, depth = ctx.renderbuffer(size, samples=4), ctx.depth_renderbuffer(size, samples=4)
            self.first = _own(stack, ctx.framebuffer(_own(stack, colour), _own(stack, depth)))
        elif anti_aliasing == "fxaa":
            self.jagged = _own(stack, ctx.texture(size, 4))
            self.jagged.repeat_x = self.jagged.repeat_y = False
            self.first = _own(stack, ctx.framebuffer(self.jagged, self.depth))


class Scene:
    def __init__(self, ctx: moderngl.Context, seed: int = 0, look: Look | None = None) -> None:
        self.ctx, self.look = ctx, look or Look()
        self._owned = ExitStack()
        self._targets: dict[tuple[tuple[int, int], str], _Target] = {}
        self._materials = self._upload_materials(seed)
        vertices = _own(self._owned, ctx.buffer(build_village(seed, self.look)))
        content = [(vertices, "3f 3f 3f 3f", "position", "normal", "texel", "tint")]
        self._world, self._shadow_caster = (
            self._pass("world.vert", name, content) for name in ("world.frag", "shadow.frag")
        )
        self._sky, self._fxaa = (self._pass("screen.vert", name, []) for name in ("sky.frag", "fxaa.frag"))
        sun = unit(on_circle(0.2 + seed, 1, self.look.sun_height * 1.4))
        to_sun = np.diag([1, 1, -0.5, SHADOW_REACH]) @ view_matrix(np.zeros(3), -sun) / SHADOW_REACH
        self._shadow_map = self._cast_shadows(to_sun)
        _set(self._world, to_sun=to_sun, sun=sun, fog=self.look.fog, exposure=self.look.exposure, shadow_map=1)
        _set(self._world, anisotropy=self.look.anisotropy if self.look.mipmaps else 1.0)
        _set(self._sky, exposure=self.look.exposure)

    def render(
        self, size: tuple[int, int], time: float, mip_bias: float = 0, anti_aliasing: str = "none"
    ) -> tuple[moderngl.Texture, moderngl.Texture]:
        """Colour and depth. They belong to the scene, and a later frame overwrites them."""
        ctx, target = self.ctx, self._target(size, anti_aliasing)
        eye, focus = camera_pose(time, self.look)
        to_screen = perspective(self.look.field_of_view, size[0] / size[1], NEAR, FAR) @ view_matrix(eye, focus)
        _set(self._world, to_screen=to_screen, eye=eye, mip_bias=mip_bias)
        _set(self._sky, from_screen=np.linalg.inv(to_screen), time=time)
        target.first.use()
        target.first.clear()
        ctx.enable_only(moderngl.DEPTH_TEST)
        ctx.depth_func = "<="
        self._materials.use(0)
        self._shadow_map.use(1)
        self._world.render()
        self._sky.render(vertices=3)
        ctx.enable_only(moderngl.NOTHING)
        if anti_aliasing == "msaa":
            ctx.copy_framebuffer(target.final, target.first)
        elif anti_aliasing == "fxaa":
            target.final.use()
            target.jagged.use(0)
            self._fxaa.render(vertices=3)
        return target.colour, target.depth

    def read(self, width: int, height: int, time: float, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """The frame as arrays with the top row first, which is what `rsr_runtime.record` takes."""
        colour, depth = self.render((width, height), time, **options)
        return (
            np.frombuffer(colour.read(), np.uint8).reshape(height, width, 4)[::-1, :, :3],
            np.frombuffer(depth.read(), np.float32).reshape(height, width)[::-1],
        )

    def close(self) -> None:
        for target in self._targets.values():
            target.owned.close()
        self._owned.close()

    def _target(self, size: tuple[int, int], anti_aliasing: str) -> _Target:
        key = size, anti_aliasing
        self._targets[key] = self._targets.pop(key) if key in self._targets else _Target(self.ctx, *key)
        if len(self._targets) > KEPT_TARGETS:
            self._targets.pop(next(iter(self._targets))).owned.close()
        return self._targets[key]

    def _upload_materials(self, seed: int) -> moderngl.TextureArray:
        look, layers = self.look, texture_layers(seed, self.look)
        array = _own(
            self._owned, self.ctx.texture_array((look.texture_size, look.texture_size, len(layers)), 4, layers)
        )
        array.build_mipmaps()
        magnify = moderngl.NEAREST if look.pixel_art else moderngl.LINEAR
        array.filter = (moderngl.LINEAR_MIPMAP_LINEAR if look.mipmaps else magnify), magnify
        return array

    def _pass(self, vertex: str, fragment: str, content: list[Any]) -> moderngl.VertexArray:
        vertex, fragment = (Path(__file__).with_name(name).read_text() for name in (vertex, fragment))
        program = _own(self._owned, self.ctx.program(vertex, fragment))
        return _own(self._owned, self.ctx.vertex_array(program, content, skip_errors=True))

    def _cast_shadows(self, to_sun: np.ndarray) -> moderngl.Texture:
        shadow_map = _own(self._owned, self.ctx.depth_texture((SHADOW_SIZE, SHADOW_SIZE)))
        shadow_map.repeat_x = shadow_map.repeat_y = False
        framebuffer = _own(self._owned, self.ctx.framebuffer(depth_attachment=shadow_map))
        framebuffer.use()
        framebuffer.clear()
        self.ctx.enable_only(moderngl.DEPTH_TEST)
        self._materials.use(0)
        _set(self._shadow_caster, to_screen=to_sun)
        self._shadow_caster.render()
        return shadow_map


def _set(drawing: moderngl.VertexArray, **uniforms: Any) -> None:
    for name, value in uniforms.items():
        drawing.program[name] = tuple(value.T.ravel()) if isinstance(value, np.ndarray) else value
