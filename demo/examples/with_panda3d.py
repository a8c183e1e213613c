"""Temporal upscaling in Panda3D, which has no velocity buffer: motion comes from depth and the camera's matrices.

Run: python -m demo.examples.with_panda3d [FRAMES [SCREENSHOT [MODEL]]]
"""

import sys

import moderngl
import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core

from rsr_runtime import jitter_offset, render_settings, reprojection_matrix
from rsr_runtime.gl import TextureUpscaler

# Compute shaders need GL 4.3. macOS stops at 4.1, where OpenCL does the work.
core.load_prc_file_data("", f"gl-version {'4 1' if sys.platform == 'darwin' else '4 3'}")
core.load_prc_file_data("", "textures-power-2 none")  # or the frame is padded into a corner of a larger texture
core.load_prc_file_data("", "win-size 960 540\nwindow-title rsr with Panda3D\naudio-library-name null")

# Leaves are cut out, so that their clear parts write no depth. In core GL, Panda3D's default shader does not do that.
VERTEX_SHADER = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix;
in vec4 p3d_Vertex;
in vec2 p3d_MultiTexCoord0;
out vec2 uv;
void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    uv = p3d_MultiTexCoord0;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D p3d_Texture0;
in vec2 uv;
out vec4 colour;
void main() {
    colour = texture(p3d_Texture0, uv);
    if (colour.a < 0.5) discard;
    colour.a = 1.0;
}"""


class Game(ShowBase):
    """The scenery of Panda3D's own tutorial, and a camera that circles in it."""

    def __init__(self) -> None:
        super().__init__()
        self.disable_mouse()
        for name, scale, place in (("environment", 0.25, (-8, 42, 0)), ("panda-model", 0.005, (0, 0, 0))):
            model = self.loader.load_model(f"models/{name}")
            model.set_pos_hpr_scale(place, (0, 0, 0), (scale,) * 3)
            model.reparent_to(self.render)
        self.render.set_shader(core.Shader.make(core.Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER))
        for texture in self.render.find_all_textures():
            texture.minfilter = core.SamplerState.FT_linear_mipmap_linear
        self.camLens.set_min_fov(50)
        self.camLens.set_near_far(0.5, 500)

    def move_camera(self, frame: int) -> None:
        angle = frame / 300
        self.camera.set_pos(20 * np.sin(angle), -20 * np.cos(angle), 4)
        self.camera.look_at(0, 0, 5)


class Upscaling:
    """Moves the game's camera into a small buffer, and fills the window from that, below Panda3D's 2D layer."""

    def __init__(self, game: ShowBase, model: str) -> None:
        self.game, self.frame, self.last_camera = game, 0, self.camera_matrix(game)
        self.colour, self.depth = core.Texture(), core.Texture()
        formats = core.FrameBufferProperties()
        formats.set_rgba_bits(8, 8, 8, 8)
        formats.depth_bits = 24
        self.buffer = game.win.make_texture_buffer("small", 1, 1, self.colour, fbp=formats)
        self.buffer.add_render_texture(self.depth, self.buffer.RTM_bind_or_copy, self.buffer.RTP_depth)
        self.buffer.make_display_region().camera = game.cam
        game.camNode.get_display_region(0).active = False
        game.win.make_display_region().set_draw_callback(self.draw)
        self.upscale = TextureUpscaler(moderngl.create_context(), model)  # wraps Panda3D's context, which is current

    def begin_frame(self) -> None:
        """Call it after the camera has moved."""
        display, lens, temporal = tuple(self.game.win.size), self.game.camLens, self.upscale.model.temporal
        size, mip_bias = render_settings(display, "performance", temporal=temporal)
        if size != tuple(self.buffer.size):
            self.buffer.set_size(*size)
            for texture in self.game.render.find_all_textures():
                sampler = core.SamplerState(texture.default_sampler)
                sampler.lod_bias = mip_bias
                texture.default_sampler = sampler
        lens.film_offset = 0, 0
        camera = self.camera_matrix(self.game)
        self.reprojection, self.last_camera = reprojection_matrix(camera, self.last_camera), camera
        self.jitter = jitter_offset(self.frame, size, display) if temporal else (0, 0)
        lens.film_offset = tuple(-np.multiply(self.jitter, lens.film_size) / size)  # the picture moves against the film
        self.frame += 1

    def draw(self, _: core.DisplayRegionDrawCallbackData) -> None:
        gsg = self.game.win.gsg
        colour, depth = (
            texture.prepare_now(0, gsg.prepared_objects, gsg).get_native_id() for texture in (self.colour, self.depth)
        )
        self.upscale.draw(colour, depth, jitter=self.jitter, reprojection=self.reprojection)

    @staticmethod
    def camera_matrix(game: ShowBase) -> np.ndarray:
        """From the world to clip space. Panda3D's matrices act on row vectors, so they are transposed."""
        return (np.array(game.render.get_mat(game.cam), float) @ np.array(game.camLens.get_projection_mat())).T


def main(frames: str = "inf", screenshot: str = "", model: str = "temporal-balanced") -> None:
    game = Game()
    upscaling = Upscaling(game, model)
    while upscaling.frame < float(frames):
        game.move_camera(upscaling.frame)
        upscaling.begin_frame()
        game.task_mgr.step()
    if screenshot:
        game.win.save_screenshot(core.Filename.from_os_specific(screenshot))
    print(f"{upscaling.upscale.backend}: {upscaling.upscale.timings.total_ms:.2f} ms")
    upscaling.upscale.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
