"""The upscaler in a moderngl render loop. Run: python -m demo.examples.with_moderngl [FRAMES]"""

import sys

import glfw
import moderngl

from demo.scene import Scene
from rsr_runtime import render_settings
from rsr_runtime.gl import TextureUpscaler


def main(frames: float) -> None:
    glfw.init()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    window = glfw.create_window(960, 540, "rsr with moderngl", None, None)
    glfw.make_context_current(window)
    ctx = moderngl.create_context()
    scene = Scene(ctx)  # your game

    with TextureUpscaler(ctx, "balanced") as upscale:
        while frames > 0 and not glfw.window_should_close(window):
            frames -= 1
            glfw.poll_events()
            display = glfw.get_framebuffer_size(window)
            if 0 in display:  # minimised
                continue
            size, mip_bias = render_settings(display, "performance")
            colour, depth = scene.render(size, glfw.get_time(), mip_bias, anti_aliasing="msaa")
            ctx.screen.viewport = (0, 0, *display)
            upscale(colour, depth=depth, out=ctx.screen)
            # Film grain and the interface go here, at the display's size.
            glfw.swap_buffers(window)
        print(f"{upscale.backend}: {upscale.timings.total_ms:.2f} ms")
    glfw.terminate()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else float("inf"))
