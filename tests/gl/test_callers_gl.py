"""The state that a game leaves GL in, and what it does with our results, spoil nothing."""

import ctypes
import sys

import numpy as np
import pytest
from gl_support import FRAME, download, from_arrays, function, upload
from support import levels_apart, noise_bytes, run

from rsr_runtime import ClosedError, InputError, RsrError, Upscaler
from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.gl import TextureUpscaler


@pytest.fixture
def upscale(ctx, backend):
    with TextureUpscaler(ctx, "fast", backend=backend) as upscaler:
        yield upscaler


@pytest.mark.parametrize("internal_format", [enums.RGBA8, enums.SRGB8_ALPHA8])
@pytest.mark.parametrize("output_size", [None, (74, 46)])
def test_a_result_can_be_the_next_input(ctx, upscale, internal_format, output_size):
    upscale.output_size = output_size
    twice = upscale(upscale(upload(ctx, FRAME, internal_format=internal_format)))
    once = download(upscale(upload(ctx, FRAME, internal_format=internal_format)))
    assert levels_apart(download(twice), from_arrays(once, output_size=output_size)) <= 1


def test_an_earlier_result_of_another_size_raises(ctx, upscale):
    small = upscale(upload(ctx, FRAME[:5, :5]))
    large = upscale(upload(ctx, FRAME))
    for use in (small.read, small.use, lambda: upscale(small)):
        with pytest.raises(RsrError, match="result"):
            use()
    small.release()
    assert levels_apart(download(large), from_arrays(FRAME)) <= 1
    upscale.close()
    with pytest.raises(ClosedError):
        large.read()


def test_a_released_result_comes_back_alive_and_a_released_input_is_refused(ctx, upscale):
    colour = upload(ctx, FRAME)
    upscale(colour).release()
    assert levels_apart(download(upscale(colour)), from_arrays(FRAME)) <= 1
    colour.release()
    upload(ctx, FRAME[:3])  # it may take the same name
    with pytest.raises(InputError, match="released"):
        upscale(colour)


def test_level_zero_is_read_and_written_whatever_the_base_level(ctx, upscale):
    colour, out, gl = upload(ctx, FRAME), ctx.texture((74, 46), 4), Gl(ctx)
    upscale(colour, out=out)
    out.write(bytes(74 * 46 * 4))
    for texture in (colour, out):
        texture.build_mipmaps()
        texture.filter = (ctx.NEAREST, ctx.NEAREST)
        texture.use(0)
        gl.TexParameteri(enums.TEXTURE_2D, enums.TEXTURE_BASE_LEVEL, 1)
    assert levels_apart(download(upscale(colour, out=out)), from_arrays(FRAME)) <= 1
    for texture in (colour, out):
        texture.use(0)
        assert gl.ask(gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_BASE_LEVEL)[0] == 1


@pytest.mark.parametrize("channels, swizzle", [(4, "RGB1"), (4, "BGR1"), (4, "ARGB"), (3, "RGBR"), (2, "RRRG")])
def test_any_swizzle_is_read_as_a_sampler_sees_it(ctx, upscale, channels, swizzle):
    colour = upload(ctx, FRAME[..., :channels])
    upscale(colour)
    colour.swizzle = swizzle
    lanes = np.dstack([FRAME, np.full(FRAME.shape[:2], 255, np.uint8)])
    sampled = lanes[..., ["RGBA1".index(lane) for lane in swizzle]]
    assert levels_apart(download(upscale(colour)), from_arrays(sampled)) <= 1


@pytest.mark.parametrize("visible", [False, True])
def test_conditional_rendering_drops_nothing_of_ours_and_goes_on(ctx, upscale, visible):
    screen, canvas = ctx.framebuffer(ctx.texture((74, 46), 4)), ctx.framebuffer(ctx.texture((1, 1), 4, bytes(4)))
    program = ctx.program(
        "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
        "#version 330\nout vec4 colour; void main() { colour = vec4(1); }",
    )
    triangle, query = ctx.vertex_array(program, []), ctx.query(samples=True)
    canvas.use()
    with query:
        triangle.render(vertices=3 * visible)
    canvas.clear()
    with query.crender:
        result = upscale(upload(ctx, FRAME), out=screen)
        triangle.render(vertices=3)
    assert levels_apart(download(result.color_attachments[0]), from_arrays(FRAME)) <= 1
    assert any(canvas.read()) == visible


@pytest.mark.parametrize(
    "wrong_call, error",
    [
        (("glEnable", 1), "GL_INVALID_ENUM"),
        (("glViewport", 0, 0, -1, 0), "GL_INVALID_VALUE"),
        (("glEndConditionalRender",), "GL_INVALID_OPERATION"),
    ],
)
def test_the_callers_error_is_still_there_for_it_to_find(ctx, upscale, wrong_call, error):
    colour = upload(ctx, FRAME)
    function(ctx, wrong_call[0])(*wrong_call[1:])
    upscale(colour)
    assert ctx.error == error


@pytest.mark.parametrize("converts", [True, False])
def test_a_multisampled_framebuffer_is_filled_or_refused_with_the_remedy(ctx, upscale, converts):
    screen, plain = ctx.simple_framebuffer((74, 46), dtype="f2", samples=4), ctx.simple_framebuffer((74, 46))
    colour = upload(ctx, FRAME)
    function(ctx, "glEnable")(1)  # an error of the caller's
    if converts:
        upscale(colour, out=screen)
    else:  # as GL 4.3 does, whose rule Mesa has dropped
        upscale._state.gl.BlitFramebuffer = lambda *_: function(ctx, "glEndConditionalRender")()
        with pytest.raises(InputError, match="without multisampling"):
            upscale(colour, out=screen)
    assert ctx.error == "GL_INVALID_ENUM"
    ctx.copy_framebuffer(plain, screen)
    picture = np.frombuffer(plain.read(components=4), np.uint8).reshape(46, 74, 4)[::-1]
    assert not converts or levels_apart(picture, from_arrays(FRAME)) <= 1


def test_a_barrier_comes_before_the_first_store_and_after_the_last(ctx):
    with TextureUpscaler(ctx, "fast", backend="glsl") as upscale:
        gl, calls = upscale._state.gl, []
        gl.MemoryBarrier, gl.DispatchCompute = calls.append, lambda *_: calls.append("launch")
        upscale(upload(ctx, FRAME))
    assert calls[:2] == [0x20, "launch"] and calls[-1] == 0xFFFFFFFF


def test_no_buffer_passes_the_drivers_own_limit(ctx, monkeypatch):
    limit, frame = 60_000, noise_bytes(70, 37, 4)
    monkeypatch.setattr(Gl, "long_integer", lambda _, name: {0x90DE: limit}[name])
    with TextureUpscaler(ctx, "fast", backend="glsl", output_size=(60, 120)) as upscale:
        picture = download(upscale(upload(ctx, frame)))
        assert 0 < max(upscale._pipeline.backend._objects.buffer_sizes.values()) <= limit
    monkeypatch.undo()
    assert levels_apart(picture, from_arrays(frame, output_size=(60, 120))) <= 1


def test_each_viewports_scissor_is_kept(ctx, upscale):
    gl, screen, colour = Gl(ctx), ctx.framebuffer(ctx.texture((74, 46), 4)), upload(ctx, FRAME)
    function(ctx, "glScissor")(0, 0, 1, 1)
    gl.Disable(enums.SCISSOR_TEST)
    for viewport in (0, 2):
        gl.Enablei(enums.SCISSOR_TEST, viewport)
    upscale(colour, out=screen)
    enabled = function(ctx, "glIsEnabledi", ctypes.c_bool)
    assert [enabled(enums.SCISSOR_TEST, viewport) for viewport in range(4)] == [True, False, True, False]
    assert levels_apart(download(screen.color_attachments[0]), from_arrays(FRAME)) <= 1


def test_under_another_context_nothing_of_its_is_touched(ctx, upscale):
    colour = upload(ctx, FRAME)
    upscale(colour)
    other = headless_context(430)
    textures = [upload(other, FRAME) for _ in range(6)]
    for use in (upscale.close, lambda: upscale(colour), lambda: upscale.timings):
        with pytest.raises(InputError, match="not current"):
            use()
    assert all(np.array_equal(download(texture), FRAME) for texture in textures)
    other.release()
    ctx.__enter__()
    assert levels_apart(download(upscale(colour)), from_arrays(FRAME)) <= 1


@pytest.mark.parametrize("same_handle", [False, True])
def test_closing_after_its_context_is_gone_touches_nothing(backend, same_handle):
    gone = headless_context(430)
    upscale = TextureUpscaler(gone, "fast", backend=backend)
    upscale(upload(gone, FRAME))
    if not same_handle:
        gone.release()
    other = headless_context(430)
    textures, buffers = [upload(other, FRAME) for _ in range(6)], [other.buffer(b"kept") for _ in range(9)]
    if same_handle:  # as when a window was destroyed behind moderngl's back
        upscale._context.handle = upscale._context.current_handle()
    upscale.close()
    assert all(np.array_equal(download(texture), FRAME) for texture in textures)
    assert all(buffer.read() == b"kept" for buffer in buffers)
    other.release()


def test_a_refusal_leaves_a_glsl_upscaler_usable():
    with Upscaler("fast", backend="glsl") as upscale:
        expected = upscale(FRAME)
        with pytest.raises(InputError, match="limit"):
            upscale(noise_bytes(100, 16384, 4), output_size=(65536, 100))
        assert np.array_equal(upscale(FRAME), expected)


def test_the_glsl_path_needs_no_opencl():
    script = """
import sys
sys.modules["pyopencl"] = None
import numpy, rsr_runtime, rsr_runtime.gl
from rsr_runtime.backends.glsl.context import headless_context
rsr_runtime.Upscaler("fast", backend="glsl")(numpy.zeros((5, 5, 3), "u1"))
ctx = headless_context(430)
rsr_runtime.gl.TextureUpscaler(ctx, "fast", backend="glsl")(ctx.texture((5, 5), 4))
"""
    run(sys.executable, "-c", script)
