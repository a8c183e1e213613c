"""Temporal upscaling in a moderngl render loop, with a velocity buffer.

Run: python -m demo.examples.with_moderngl [FRAMES [SCREENSHOT [MODEL]]]
"""

import sys
from pathlib import Path
from typing import Any

import glfw
import moderngl
import numpy as np
from PIL import Image

from rsr_runtime import jitter_offset, jittered_projection, render_settings
from rsr_runtime.gl import TextureUpscaler

VERTEX_SHADER = """#version 330
uniform mat4 jittered, now, before;  // from the object to clip space
out vec4 clip_now, clip_before;
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec4 corner = vec4((uv - 0.5) * vec2(3.2, -1.8), 0, 1);
    gl_Position = jittered * corner;
    clip_now = now * corner;  // motion is taken between the two matrices that have no jitter
    clip_before = before * corner;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D poster;
uniform float mip_bias;
in vec4 clip_now, clip_before;
in vec2 uv;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec2 velocity;
void main() {
    colour = texture(poster, uv, mip_bias);
    velocity = clip_before.xy / clip_before.w - clip_now.xy / clip_now.w;  // motion_scale turns this into pixels
}"""


class Game:
    """Six posters that swing in front of one another."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx, self.program = ctx, ctx.program(VERTEX_SHADER, FRAGMENT_SHADER)
        self.quad = ctx.vertex_array(self.program, [])
        image = Image.open(Path(__file__).parents[1] / "sample.png").convert("RGB")
        self.poster = ctx.texture(image.size, 3, image.tobytes())
        self.poster.build_mipmaps()
        self.size = 0, 0
        ctx.gc_mode = "auto"  # a resized window frees its old textures

    def draw(self, size: tuple[int, int], frame: int, jitter: tuple[float, float], mip_bias: float) -> None:
        ctx = self.ctx
        if size != self.size:
            self.size, self.colour, self.depth = size, ctx.texture(size, 4), ctx.depth_texture(size)
            self.velocity = ctx.texture(size, 2, dtype="f2")
            self.target = ctx.framebuffer([self.colour, self.velocity], self.depth)
        self.target.use()
        self.target.clear()  # a sky would write the camera's motion here
        ctx.enable(moderngl.DEPTH_TEST)
        self.poster.use()
        self.program["mip_bias"] = mip_bias
        for number in range(6):
            now, before = self.to_clip(number, frame), self.to_clip(number, frame - 1)
            jittered = jittered_projection(now, jitter, size, top_row_first=False)
            for name, matrix in {"jittered": jittered, "now": now, "before": before}.items():
                self.program[name] = tuple(matrix.T.ravel())  # GL takes the columns first
            self.quad.render(moderngl.TRIANGLE_STRIP, 4)

    def to_clip(self, number: int, frame: int) -> np.ndarray:
        angle = 0.4 * np.sin(frame / 50 + number)
        x, y, z = 3 * (number % 3 - 1) + angle, 1.9 * (number // 3 - 0.5), -4 - number % 2
        cos, sin = np.cos(angle), np.sin(angle)
        to_view = [[cos, 0, sin, x], [0, 1, 0, y], [-sin, 0, cos, z], [0, 0, 0, 1]]
        projection = [[2 * self.size[1] / self.size[0], 0, 0, 0], [0, 2, 0, 0], [0, 0, -1.02, -1], [0, 0, -1, 0]]
        return np.array(projection) @ to_view


def open_window() -> Any:
    glfw.init()
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    for major, minor in (4, 3), (3, 3):  # compute shaders need 4.3. Without it, as on macOS, OpenCL does the work
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, major)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, minor)
        if window := glfw.create_window(960, 540, "rsr with moderngl", None, None):
            glfw.make_context_current(window)
            return window
    raise SystemExit("no window could be opened")


def main(frames: str = "inf", screenshot: str = "", model: str = "temporal-balanced") -> None:
    window, ctx = open_window(), moderngl.create_context()
    game, frame = Game(ctx), 0
    with TextureUpscaler(ctx, model) as upscale:
        while frame < float(frames) and not glfw.window_should_close(window):
            glfw.poll_events()
            display = glfw.get_framebuffer_size(window)
            if 0 in display:  # minimised
                continue
            size, mip_bias = render_settings(display, "performance", temporal=upscale.model.temporal)
            jitter = jitter_offset(frame, size, display) if upscale.model.temporal else (0, 0)
            game.draw(size, frame, jitter, mip_bias)

            ctx.screen.viewport = ctx.screen.scissor = (0, 0, *display)
            to_pixels = size[0] / 2, size[1] / 2
            upscale(
                game.colour, game.depth, motion=game.velocity, motion_scale=to_pixels, jitter=jitter, out=ctx.screen
            )
            # Depth of field, film grain and the UI go here, at the display's size.

            frame += 1
            if screenshot and frame == float(frames):
                Image.frombytes("RGB", display, ctx.screen.read(ctx.screen.viewport), "raw", "RGB", 0, -1).save(
                    screenshot
                )
            glfw.swap_buffers(window)
        print(f"{upscale.backend}: {upscale.timings.total_ms:.2f} ms")
    ctx.gc_mode = None  # type: ignore[assignment]  # the context goes first
    glfw.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
