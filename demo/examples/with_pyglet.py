"""The upscaler in pyglet, through raw GL names. Run: python -m demo.examples.with_pyglet [FRAMES [SCREENSHOT]]"""

import sys

import moderngl
import pyglet
from pyglet import gl, shapes

from rsr_runtime.gl import TextureUpscaler


def main(frames: float, screenshot: str | None) -> None:
    try:
        # Compute shaders need GL 4.3.
        config = gl.Config(major_version=4, minor_version=3, double_buffer=True)  # type: ignore[abstract]
        window = pyglet.window.Window(960, 540, "rsr with pyglet", config=config)
    except (pyglet.window.NoSuchConfigException, gl.ContextException):  # as on macOS, where OpenCL does the work
        window = pyglet.window.Window(960, 540, "rsr with pyglet")
    small = pyglet.image.Texture.create(480, 270)
    framebuffer = pyglet.image.Framebuffer()
    framebuffer.attach_texture(small)
    star = shapes.Star(480, 280, 220, 90, 7, color=(255, 196, 60))
    interface = pyglet.text.Label("Drawn at 480x270. This line is drawn afterwards.", x=16, y=16)
    gl.glClearColor(0.1, 0.2, 0.35, 1)

    with TextureUpscaler(moderngl.create_context(), "balanced") as upscale:  # wraps pyglet's own context
        while frames > 0 and not window.has_exit:
            frames -= 1
            window.dispatch_events()
            star.rotation += 0.3

            framebuffer.bind()
            gl.glViewport(0, 0, small.width, small.height)
            window.clear()
            star.draw()
            framebuffer.unbind()

            gl.glViewport(0, 0, *window.get_framebuffer_size())
            upscale.draw(small.id)
            interface.draw()
            if screenshot:
                pyglet.image.get_buffer_manager().get_color_buffer().save(screenshot)
            window.flip()
        print(f"{upscale.backend}: {upscale.timings.total_ms:.2f} ms")
    window.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else float("inf"), sys.argv[2] if len(sys.argv) > 2 else None)
