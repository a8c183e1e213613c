"""Textures from arrays and back, and a GL state that must survive a call."""

import ctypes
from contextlib import contextmanager

import numpy as np
from support import noise, noise_bytes

from rsr_runtime import Upscaler
from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl

FRAME, DEPTH = noise_bytes(23, 37, 4), noise(23, 37, 1)[..., 0]


def upload(ctx, array, dtype="f1", **options):
    return ctx.texture((array.shape[1], array.shape[0]), array.shape[2], array[::-1].tobytes(), dtype=dtype, **options)


def upload_depth(ctx, depth):
    return ctx.depth_texture(depth.shape[::-1], depth[::-1].tobytes())


def download(texture, dtype=np.uint8):
    return np.frombuffer(texture.read(), dtype).reshape(texture.height, texture.width, -1)[::-1]


def from_arrays(frame, depth=None, model="fast", **options):
    with Upscaler(model, **options) as upscale:
        return upscale(frame, depth)


def function(ctx, name, result=None):
    return ctypes.CFUNCTYPE(result)(Gl(ctx).address_of(name))


def snapshot(ctx):
    """By number, and apart from the code under test."""
    get, get_indexed, values = (
        function(ctx, "glGetIntegerv"),
        function(ctx, "glGetInteger64i_v"),
        (ctypes.c_int64 * 4)(),
    )

    def ask(getter, *arguments):
        values[:] = [0] * 4
        getter(*arguments, values)
        return list(values)

    bindings = [0x84E0, 0x8B8D, 0x8A28, 0x90D3, 0x88ED, 0x88EF, 0x8F36, 0x8F37, 0x8894, 0x85B5, 0x8CA6, 0x8CAA]
    switches = [0x0BA2, 0x0C10, 0x0C11, 0x8DB9, 0x8C89, 0x0BE2, 0x0B71, *range(0x0CF0, 0x0CF6), *range(0x0D00, 0x0D06)]
    state = {name: ask(get, name) for name in bindings + switches}
    indexed = [0x8A28, 0x8A29, 0x8A2A, 0x90D3, 0x90D4, 0x90D5, *range(0x8F3A, 0x8F3F), 0x906E]
    state |= {(name, index): ask(get_indexed, name, index) for name in indexed for index in range(8)}
    for unit in range(16):
        function(ctx, "glActiveTexture")(0x84C0 + unit)
        state["unit", unit] = ask(get, 0x8069), ask(get, 0x8919)
    function(ctx, "glActiveTexture")(state[0x84E0][0])
    return state


@contextmanager
def busy_state(ctx):
    """Everything that the upscaler touches is in use, and must be the same afterwards."""
    gl, buffer, texture, sampler = Gl(ctx), ctx.buffer(reserve=4096), ctx.texture((4, 4), 4), ctx.sampler()
    ctx.simple_framebuffer((4, 4)).use()
    for index in range(8):
        buffer.bind_to_uniform_block(index, offset=256 * index, size=128)
        gl.BindBufferBase(enums.SHADER_STORAGE_BUFFER, index, buffer.glo)
        texture.bind_to_image(index)
    for unit in range(16):
        texture.use(unit)
        sampler.use(unit)
    targets = (enums.PIXEL_PACK_BUFFER, enums.PIXEL_UNPACK_BUFFER, enums.COPY_WRITE_BUFFER)
    rows = {
        enums.PACK_ROW_LENGTH: 99,
        enums.UNPACK_ROW_LENGTH: 77,
        enums.UNPACK_SKIP_ROWS: 1,
        enums.PACK_SKIP_PIXELS: 2,
    }
    switches = (enums.SCISSOR_TEST, enums.FRAMEBUFFER_SRGB, enums.RASTERIZER_DISCARD)

    def set_all(on):
        for target in targets:
            gl.BindBuffer(target, buffer.glo * on)
        for name, value in rows.items():
            gl.PixelStorei(name, value * on)
        for name in switches:
            (gl.Enable if on else gl.Disable)(name)

    set_all(True)
    gl.BindBuffer(enums.UNIFORM_BUFFER, 0)
    gl.UseProgram(ctx.program(vertex_shader="#version 330\nvoid main() { gl_Position = vec4(0); }").glo)
    gl.ActiveTexture(enums.TEXTURE0 + 2)
    before = snapshot(ctx)
    yield
    assert snapshot(ctx) == before
    set_all(False)
