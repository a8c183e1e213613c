"""Drawing the village."""

from typing import Any

import moderngl
import numpy as np

from rsr_runtime import jittered_projection

from .camera import Moment, perspective, view_matrix
from .lights import LAMP_PLACES, build_emitters, lamp_lights
from .look import Look
from .materials import texture_layers
from .mesh import on_circle, unit
from .props import FIRES, Prop, build_props
from .resources import Pass, Resources, ShadowMap, Target, read_texture
from .shots import FRAME_SECONDS, Shot
from .village import build_village

NEAR, FAR = 0.2, 200.0
ANTI_ALIASING = ("none", "fxaa", "msaa")
SHADOW_SIZE, SHADOW_REACH = 2048, 26.0
PROP_SHADOW_SIZE, PROP_SHADOW_REACH = 1024, 9.0  # a map of their own, so that the village's is drawn only once
PARTICLES_PER_FIRE = 50
KEPT_TARGETS = 5

Size = tuple[int, int]


class Scene:
    """A `lively` scene has wind, moving props with their shadows, scrolling boards and particles.

    Textures that it returns are its own, and a later frame overwrites them.
    """

    def __init__(self, ctx: moderngl.Context, seed: int = 0, look: Look | None = None, lively: bool = False) -> None:
        self.ctx, self.look, self.lively = ctx, look or Look(), lively
        self._owned = owned = Resources()
        self._targets: dict[tuple[Size, str], Target] = {}
        self._materials = self._upload_materials(seed)
        self._village = Prop(build_village(seed, self.look))
        self._props = build_props(seed, self.look) if lively else []
        self._emitters = build_emitters(seed, self.look) if self.look.modern else []
        self._ranges: dict[Prop, tuple[int, int]] = {}
        mesh = self._upload_meshes()
        self._world = Pass(ctx, owned, "world.vert", "modern.frag" if self.look.modern else "classic.frag", mesh)
        self._caster = Pass(ctx, owned, "world.vert", "shadow.frag", mesh)
        self._sky, self._fxaa = (Pass(ctx, owned, "screen.vert", name) for name in ("sky.frag", "fxaa.frag"))
        self._particles = Pass(ctx, owned, "particles.vert", "particles.frag")

        sun = unit(on_circle(0.2 + seed, 1, self.look.sun_height * (0.7 if self.look.modern else 1.4)))
        self._shadows = ShadowMap(ctx, owned, SHADOW_SIZE, sun, SHADOW_REACH)
        self._prop_shadows = ShadowMap(ctx, owned, PROP_SHADOW_SIZE if lively else 1, sun, PROP_SHADOW_REACH)
        self._prop_shadows_time: float | None = None
        self._cast_shadows(self._shadows, [self._village], 0)
        self._world.set(to_sun=self._shadows.to_sun, shadow_map=1, sun=sun)
        self._world.set(props_to_sun=self._prop_shadows.to_sun, prop_shadow_map=2)
        self._world.set(lively=lively, wind=float(lively), fog=self.look.fog)
        self._world.set(anisotropy=self.look.anisotropy if self.look.mipmaps else 1.0)
        self._world.set(lamp_places=LAMP_PLACES.tolist())
        self._sky.set(modern=self.look.modern, sun=sun)
        self._particles.set(modern=self.look.modern)
        self._fxaa.set(hdr=self.look.modern)

    def render(
        self, size: Size, time: float | Moment, mip_bias: float = 0, anti_aliasing: str = "none", supersampling: int = 1
    ) -> tuple[moderngl.Texture, moderngl.Texture]:
        """Colour and depth with no jitter, at a moment or at a time in the camera's walk.

        For a truth, `supersampling` is the side of the squares that will be averaged, whose noise then cancels.
        """
        now = time if isinstance(time, Moment) else Shot(time).moment(0, self.look)
        target = self._target(size, anti_aliasing)
        self._world.set(supersampling=supersampling, frame_number=round(now.time / FRAME_SECONDS))
        self._draw(target, now, now, (0, 0), mip_bias)
        if anti_aliasing == "msaa":
            self.ctx.copy_framebuffer(target.final, target.surfaces)
        elif anti_aliasing == "fxaa":
            target.final.use()
            target.jagged.use(0)
            self._fxaa.render(vertices=3)
        return target.colour, target.depth

    def render_jittered(
        self, size: Size, now: Moment, before: Moment, jitter: tuple[float, float], mip_bias: float, number: int = 0
    ) -> tuple[moderngl.Texture, moderngl.Texture, moderngl.Texture]:
        """Colour, depth and motion since `before`. Jitter and motion have y up, as `TextureUpscaler` takes them.

        The frame's `number` moves the noise.
        """
        target = self._target(size, "temporal")
        self._world.set(supersampling=1, frame_number=number)
        self._draw(target, now, before, jitter, mip_bias)
        return target.colour, target.depth, target.motion

    def read(self, width: int, height: int, time: float | Moment, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """The frame as arrays with the top row first, which is what `rsr_runtime.record` takes."""
        colour, depth = self.render((width, height), time, **options)
        return read_texture(colour)[..., :3], read_texture(depth)[..., 0]

    def view_projection(self, size: Size, moment: Moment) -> np.ndarray:
        projection = perspective(self.look.field_of_view, size[0] / size[1], NEAR, FAR)
        return projection @ view_matrix(np.array(moment.eye), np.array(moment.target))

    def close(self) -> None:
        for target in self._targets.values():
            target.close()
        self._owned.close()

    def _draw(self, target: Target, now: Moment, before: Moment, jitter: tuple[float, float], mip_bias: float) -> None:
        ctx, size = self.ctx, target.colour.size
        if self.lively and now.time != self._prop_shadows_time:
            self._cast_shadows(self._prop_shadows, self._props, now.time)
            self._prop_shadows_time = now.time
        camera_now, camera_before = self.view_projection(size, now), self.view_projection(size, before)
        to_screen = jittered_projection(camera_now, jitter, size, top_row_first=False)
        for each in (self._world, self._sky, self._particles):
            each.set(to_screen=to_screen, camera_now=camera_now, camera_before=camera_before, render_size=size)
            each.set(eye=now.eye, time=now.time, exposure=self.look.exposure * now.exposure, mip_bias=mip_bias)
        self._world.set(lamp_lights=lamp_lights(now.time).tolist())
        self._sky.set(from_screen=np.linalg.inv(to_screen))
        target.surfaces.use()
        target.surfaces.clear()
        ctx.enable_only(moderngl.DEPTH_TEST)
        ctx.depth_func = "<="
        self._materials.use(0)
        self._shadows.texture.use(1)
        self._prop_shadows.texture.use(2)
        self._draw_props(self._world, [*self._props, *self._emitters, self._village], now.time, before.time)
        self._sky.render(vertices=3)
        if self.lively:
            self._draw_particles(target.blended)
        ctx.enable_only(moderngl.NOTHING)

    def _draw_props(self, drawing: Pass, props: list[Prop], now: float, before: float) -> None:
        drawing.set(times=(now, before))
        for prop in props:
            first, count = self._ranges[prop]
            drawing.set(pose_now=prop.pose(now), pose_before=prop.pose(before), scroll=prop.scroll)
            drawing.set(glow=prop.glow, opacity=prop.opacity)
            drawing.render(first=first, vertices=count)

    def _draw_particles(self, framebuffer: moderngl.Framebuffer) -> None:
        """As in most games, they write neither depth nor motion."""
        framebuffer.depth_mask = False
        framebuffer.use()
        self.ctx.enable(moderngl.BLEND)
        self.ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for fire in FIRES:
            self._particles.set(fire=fire)
            self._particles.render(moderngl.TRIANGLE_STRIP, 4, instances=PARTICLES_PER_FIRE)
        framebuffer.depth_mask = True

    def _target(self, size: Size, anti_aliasing: str) -> Target:
        key = size, anti_aliasing
        self._targets[key] = (
            self._targets.pop(key) if key in self._targets else Target(self.ctx, *key, self.look.modern)
        )
        if len(self._targets) > KEPT_TARGETS:
            self._targets.pop(next(iter(self._targets))).close()
        return self._targets[key]

    def _upload_materials(self, seed: int) -> moderngl.TextureArray:
        look, layers = self.look, texture_layers(seed, self.look)
        array = self._owned.own(self.ctx.texture_array((look.texture_size, look.texture_size, len(layers)), 4, layers))
        array.build_mipmaps()
        magnify = moderngl.NEAREST if look.pixel_art else moderngl.LINEAR
        array.filter = (moderngl.LINEAR_MIPMAP_LINEAR if look.mipmaps else magnify), magnify
        return array

    def _upload_meshes(self) -> moderngl.Buffer:
        meshes, first = {prop: prop.mesh.vertices() for prop in (self._village, *self._props, *self._emitters)}, 0
        for prop, vertices in meshes.items():
            self._ranges[prop] = first, len(vertices)
            first += len(vertices)
        return self._owned.own(self.ctx.buffer(np.concatenate(list(meshes.values()))))

    def _cast_shadows(self, shadows: ShadowMap, props: list[Prop], time: float) -> None:
        shadows.framebuffer.use()
        shadows.framebuffer.clear()
        self.ctx.enable_only(moderngl.DEPTH_TEST)
        self._materials.use(0)
        self._caster.set(to_screen=shadows.to_sun)
        self._draw_props(self._caster, props, time, time)
