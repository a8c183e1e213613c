"""Textures in and out, in the caller's context."""

import ctypes
import gc
import sys

import moderngl
import numpy as np
import psutil
import pyopencl as cl
import pytest
from gl_support import DEPTH, FRAME, busy_state, download, from_arrays, function, upload, upload_depth
from support import levels_apart, limited, noise_bytes, random_model

from rsr_runtime import ClosedError, DeviceError, InputError
from rsr_runtime.backends.bridge import sharing
from rsr_runtime.backends.glsl import enums
from rsr_runtime.backends.glsl.api import Gl
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.gl import TextureUpscaler


@pytest.mark.parametrize("kind", ["rendersr", "everything"])
def test_a_texture_equals_the_array_path_and_the_state_is_kept(ctx, backend, kind):
    colour, depth, model = upload(ctx, FRAME), upload_depth(ctx, DEPTH), random_model(kind)
    screen = ctx.simple_framebuffer((37 * model.scale, 23 * model.scale))
    with busy_state(ctx):
        upscale = TextureUpscaler(ctx, model, backend=backend, sharpness=0.4)
        texture = upscale(colour, depth=depth)
        assert upscale(colour.glo, depth=depth.glo) is texture
        upscale(colour, depth=depth, out=screen)
        with pytest.raises(InputError, match="viewport"):
            upscale(colour, depth, viewport=(0, 0, 99, 99))
    expected = from_arrays(FRAME, DEPTH, model, sharpness=0.4)
    assert isinstance(texture, moderngl.Texture) and levels_apart(download(texture), expected) <= 1
    assert screen.read(components=4) == texture.read()
    assert upscale.backend == backend and upscale.timings.compute_ms > 0
    upscale.close()
    with pytest.raises(ClosedError):
        upscale(colour)


@pytest.mark.parametrize(
    "dtype, array, tolerance",
    [
        ("f1", FRAME[..., :3], 1),
        ("f1", FRAME[..., :1], 1),
        ("nu2", FRAME * np.uint16(257), 7),
        ("f2", (FRAME / 255).astype(np.float16), 1e-3),
        ("f4", (FRAME[..., :3] / 2).astype(np.float32), 0.05),
    ],
    ids=["rgb8", "grey", "16-bit", "half", "float hdr"],
)
def test_texture_formats(ctx, backend, dtype, array, tolerance):
    rgb, hdr = array.repeat(3, 2) if array.shape[2] == 1 else array, dtype == "f4"
    with TextureUpscaler(ctx, "fast", backend=backend, hdr=hdr) as upscale:
        large = download(upscale(upload(ctx, array, dtype)), array.dtype)
    assert levels_apart(large[..., : rgb.shape[2]], from_arrays(rgb, hdr=hdr)) <= tolerance


def raw_texture(ctx, internal_format, layout, sample_type, array):
    """As plain GL leaves it: with a filter that asks for mipmaps, and none."""
    gl = Gl(ctx)
    name, rows = gl.create("Textures"), np.ascontiguousarray(array[::-1])
    gl.BindTexture(enums.TEXTURE_2D, name)
    gl.TexImage2D(
        enums.TEXTURE_2D, 0, internal_format, array.shape[1], array.shape[0], 0, layout, sample_type, rows.ctypes.data
    )
    return name


def test_ten_bit_colour_and_depth_stencil_by_raw_name(ctx, backend):
    packed = np.random.default_rng(0).integers(0, 2**32, (23, 37), np.uint32) | np.uint32(3 << 30)
    stencilled = (DEPTH * 0xFFFFFF).astype(np.uint32) << 8 | 0x5A
    colour = raw_texture(ctx, enums.RGB10_A2, enums.RGBA, enums.UNSIGNED_INT_2_10_10_10_REV, packed)
    depth = raw_texture(ctx, enums.DEPTH24_STENCIL8, enums.DEPTH_STENCIL, 0x84FA, stencilled)
    expected = from_arrays(packed, stencilled, random_model("rendersr"))[..., None] >> np.uint32([0, 10, 20]) & 1023
    with TextureUpscaler(ctx, random_model("rendersr"), backend=backend) as upscale:
        assert levels_apart(download(upscale(colour, depth), np.uint16)[..., :3] / 65535 * 1023, expected) < 1.1


def test_an_srgb_texture_is_converted_neither_twice_nor_half_way(ctx, backend):
    with TextureUpscaler(ctx, "fast", backend=backend) as upscale:
        colour = upload(ctx, FRAME, internal_format=enums.SRGB8_ALPHA8)
        with busy_state(ctx):
            texture = upscale(colour)
        assert levels_apart(download(texture), from_arrays(FRAME)) <= 1
        texture.use(0)
        gl = Gl(ctx)
        assert (
            gl.ask(gl.GetTexLevelParameteriv, enums.TEXTURE_2D, 0, enums.TEXTURE_INTERNAL_FORMAT)[0]
            == enums.SRGB8_ALPHA8
        )


def test_a_swizzled_texture_is_read_as_a_sampler_sees_it(ctx, backend):
    colour = upload(ctx, FRAME[..., [2, 1, 0, 3]])
    with TextureUpscaler(ctx, "fast", backend=backend) as upscale:
        upscale(colour)
        colour.swizzle = "BGRA"
        assert levels_apart(download(upscale(colour)), from_arrays(FRAME)) <= 1


def test_out_textures_viewports_and_drawing(ctx, backend):
    colour, expected = upload(ctx, FRAME), from_arrays(FRAME[4:20, 5:35], output_size=(45, 24))
    viewport = (5, 3, 30, 16)
    raw = raw_texture(ctx, enums.RGBA8, enums.RGBA, enums.UNSIGNED_BYTE, np.zeros((24, 45, 4), np.uint8))
    with TextureUpscaler(ctx, "fast", backend=backend) as upscale:
        for out in (
            ctx.texture((45, 24), 4),
            ctx.texture((45, 24), 3),
            ctx.external_texture(raw, (45, 24), 4, 0, "f1"),
        ):
            assert upscale(colour, viewport=viewport, out=out) is out
            assert levels_apart(download(out), expected[..., : out.components]) <= 1
        canvas = ctx.texture((60, 40), 4, bytes(9600))
        screen = ctx.framebuffer(canvas)
        screen.use()
        screen.viewport = (10, 6, 45, 24)
        upscale.draw(colour, viewport=viewport)
        drawn = download(canvas).copy()
        assert levels_apart(drawn[10:34, 10:55], expected) <= 1
        drawn[10:34, 10:55] = 0
        assert not drawn.any()
        assert upscale(colour, viewport=(0, 0, 0, 0)).size == (0, 0)


def test_bands_keep_bottom_up_rows_in_order(ctx, backend, monkeypatch):
    frame = noise_bytes(70, 37, 4)
    expected = from_arrays(frame, output_size=(60, 120))
    with limited(TextureUpscaler(ctx, "fast", backend=backend, output_size=(60, 120)), buffer_limit=60_000) as upscale:
        monkeypatch.setattr(Device, "kind", "discrete GPU")
        assert levels_apart(download(upscale(upload(ctx, frame))), expected) <= 1


def test_unusable_textures_are_refused_with_the_remedy(ctx, backend):
    colour, depth = upload(ctx, FRAME), upload_depth(ctx, DEPTH)
    multisampled = ctx.texture((37, 23), 4, samples=4)
    faults = [
        ((multisampled, depth), "resolve it"),
        ((multisampled.glo, depth), "resolve it"),
        ((ctx.texture((37, 23), 4, dtype="u1"), depth), "unsupported format"),
        ((ctx.renderbuffer((37, 23)), depth), "is a renderbuffer"),
        ((FRAME, depth), "not a texture"),
        ((9999, depth), "not a texture"),
        ((colour, None), "needs depth"),
        ((colour, colour), "use a depth"),
        ((colour, ctx.depth_texture((5, 5))), "depth is 5x5"),
    ]
    with TextureUpscaler(ctx, random_model("rendersr"), backend=backend) as upscale:
        for arguments, message in faults:
            with pytest.raises(InputError, match=message):
                upscale(*arguments)


def test_below_gl_4_3_opencl_is_used(ctx):
    ctx.version_code = 410
    with TextureUpscaler(ctx) as upscale:
        assert upscale.backend == "opencl" and "OpenGL 4.1" in upscale.reason
    with pytest.raises(DeviceError, match=r"4\.3"):
        TextureUpscaler(ctx, backend="glsl")


def test_a_hardware_context_takes_glsl(ctx):
    ctx.info["GL_RENDERER"] = "Some GPU"
    with TextureUpscaler(ctx) as upscale:
        assert upscale.backend == "glsl"


class SharingDriver:
    """The C entry points of cl_khr_gl_sharing. They share by copying at each hand-over, as the extension allows."""

    def __init__(self, ctx, delivers):
        self.gl, self.delivers, self.buffers = Gl(ctx), delivers, {}

    def entry_points(self):
        """Behind the real prototypes, so that arguments pass as they would to C."""
        return {
            name: ctypes.CFUNCTYPE(result, *arguments)(getattr(self, name))
            for name, (result, arguments) in sharing.ENTRY_POINTS.items()
        }

    def clCreateContext(self, properties, count, devices, notify, user_data, status):
        listed = (ctypes.c_ssize_t * 7).from_address(properties)
        device = cl.Device.from_int_ptr(ctypes.c_void_p.from_address(devices).value)
        current = ctypes.CFUNCTYPE(ctypes.c_ssize_t)(("eglGetCurrentContext", ctypes.CDLL("libEGL.so.1")))()
        named = {
            0x2008: current or listed[1],
            0x2009 if current else 0x200A: listed[3],
            0x1084: device.platform.int_ptr,
        }
        if dict(zip(listed[0:6:2], listed[1:6:2], strict=True)) != named or listed[6] or count != 1:
            ctypes.c_int.from_address(status).value = -1000  # CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR
            return None
        return self.handed_over(cl.Context([device]), "clRetainContext")

    def clCreateFromGLBuffer(self, context, flags, name, status):
        self.gl.BindBuffer(0x8F36, name)
        size = self.gl.ask(self.gl.GetBufferParameteriv, 0x8F36, enums.BUFFER_SIZE)[0]
        handle = self.handed_over(cl.Buffer(cl.Context.from_int_ptr(context), flags, size), "clRetainMemObject")
        self.buffers[handle] = name, np.zeros(size, np.uint8)
        return handle

    def clEnqueueAcquireGLObjects(self, queue, count, buffers, *events):
        for buffer, copy in self.each_bound(count, buffers):
            self.gl.GetBufferSubData(0x8F36, 0, copy.size * self.delivers, copy.ctypes.data)
            cl.enqueue_copy(cl.CommandQueue.from_int_ptr(queue), buffer, copy)
        return 0

    def clEnqueueReleaseGLObjects(self, queue, count, buffers, *events):
        for buffer, copy in self.each_bound(count, buffers):
            cl.enqueue_copy(cl.CommandQueue.from_int_ptr(queue), copy, buffer)
            self.gl.BufferSubData(0x8F36, 0, copy.size, copy.ctypes.data)
        return 0

    def each_bound(self, count, buffers):
        for handle in (ctypes.c_void_p * count).from_address(buffers):
            name, copy = self.buffers[handle]
            self.gl.BindBuffer(0x8F36, name)
            yield cl.Buffer.from_int_ptr(handle), copy

    def handed_over(self, thing, retain):
        getattr(ctypes.CDLL(cl._cl.__file__), retain)(ctypes.c_void_p(thing.int_ptr))
        return thing.int_ptr


@pytest.mark.skipif(sys.platform != "linux", reason="the fake driver knows Linux's window systems")
@pytest.mark.parametrize("works", [True, False])
def test_sharing_is_used_only_if_a_pattern_survives_it(ctx, monkeypatch, works):
    monkeypatch.setattr(sharing, "_entry_points", SharingDriver(ctx, works).entry_points)
    monkeypatch.setattr(cl.Device, "extensions", property(lambda _: "cl_khr_gl_sharing"))
    with TextureUpscaler(ctx, "fast", backend="opencl") as upscale:
        assert ("shares memory" if works else "test pattern") in upscale.reason
        for frame in (FRAME[:9], FRAME, FRAME[:5, :7]):
            assert levels_apart(download(upscale(upload(ctx, frame))), from_arrays(frame)) <= 1


def count_objects(ctx):
    kinds = ("Buffer", "Texture", "Program", "Shader", "Query", "Sampler", "Framebuffer")
    counts = {kind: sum(map(function(ctx, f"glIs{kind}", ctypes.c_bool), range(1, 3000))) for kind in kinds}
    gc.collect()
    return counts


def test_2000_frames_with_100_size_changes_leak_nothing(ctx, backend):
    sizes = [(24, 16), *np.random.default_rng(0).integers(1, 17, (100, 2)).tolist(), (24, 16)]
    before, samples = count_objects(ctx), []
    with TextureUpscaler(ctx, "fast", backend=backend) as upscale:
        for number, size in enumerate(sizes):
            colour = ctx.texture(size, 4, bytes(4 * size[0] * size[1]))
            for _ in range(20):
                upscale(colour)
            colour.release()
            if number in (10, len(sizes) - 1):
                ctx.finish()
                # Every OpenCL buffer, queue, program and event holds a reference to its context.
                references = upscale.device.context.reference_count if backend == "opencl" else 0
                samples.append((count_objects(ctx), references, psutil.Process().memory_info().rss))
    assert samples[0][:2] == samples[1][:2] and samples[1][2] - samples[0][2] < 4 << 20
    assert count_objects(ctx) == before
