"""The C library's functions, called as an OpenGL game would."""

import ctypes
import re
import struct

import moderngl
import pytest
from sdk_tools import (
    ARGUMENT,
    DAMAGED_BUNDLE,
    DEVICE,
    NEWER_BUNDLE,
    SAMPLE_BUNDLE,
    SDK,
    SIZE,
    Size,
    read,
    refused,
    small_model,
    texture,
)
from support import levels_apart, noise_bytes

from rsr_runtime import Upscaler, jitter_offset, jitter_phases, render_settings
from rsr_runtime.frames.presets import PRESETS

BUNDLE = SAMPLE_BUNDLE.read_bytes()
SHARPENING, RESAMPLING = 1, 2
ONLY_2X = {"unused_features": SHARPENING | RESAMPLING}
Loader = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
GetInteger64 = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.POINTER(ctypes.c_int64))
GetInteger = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.POINTER(ctypes.c_int))


def address(library, name):
    return ctypes.cast(library.loader, Loader)(name.encode())


def gl(library, name, *arguments):
    return ctypes.CFUNCTYPE(ctypes.c_ubyte)(address(library, f"gl{name}"))(*arguments)


def replacing(library, functions):
    """A loader. It keeps the functions alive."""

    def find(name):
        ours = functions.get(name.decode())
        return ctypes.cast(ours, ctypes.c_void_p).value if ours else address(library, name.decode())

    return Loader(find)


def lessened(library, function, Function, question, answer):
    def lesser(name, value):
        Function(address(library, function))(name, value)
        value[0] = answer if name == question else value[0]

    return replacing(library, {function: Function(lesser)})


def test_it_is_small(library):
    assert library.path.stat().st_size < 100_000


def test_the_stored_bundle_fills_a_corner_of_larger_textures(library, ctx):
    picture, output = noise_bytes(30, 40, 4), ctx.texture((70, 60), 4, bytes(70 * 60 * 4))
    context = library.create(BUNDLE, (40, 30), (70, 60), unused_features=SHARPENING, scratch_limit=1)
    for width, height in ((42, 50), (33, 41)):
        output.write(bytes(70 * 60 * 4))
        textures = {"colour": texture(ctx, picture), "output": output}
        library.dispatch(context, textures, render_size=(21, 25), output_size=(width, height))
        with Upscaler(small_model(), output_size=(width, height)) as upscale:
            assert levels_apart(read(output)[-height:, :width, :3], upscale(picture[-25:, :21, :3])) <= 1
        assert not read(output)[:-height].any() and not read(output)[:, width:].any()
    library.c.rsr_destroy(context)


@pytest.mark.parametrize("temporal", [False, True])
def test_it_restores_the_state_and_frees_its_objects(temporal, temporal_bundle, library, ctx):
    textures = {"colour": texture(ctx, noise_bytes(8, 8, 4)), "output": ctx.texture((12, 12), 4)}
    textures |= {"depth": ctx.texture((8, 8), 1, dtype="f4"), "motion_vectors": ctx.texture((8, 8), 2, dtype="f2")}
    other, buffer = ctx.texture((4, 4), 4, dtype="f2"), ctx.buffer(reserve=4096)
    ctx.compute_shader("#version 430\nlayout(local_size_x = 1) in;\nvoid main() {}").run()
    for index in range(3):
        buffer.bind_to_uniform_block(index, offset=256 * index, size=64)
        buffer.bind_to_storage_buffer(index, offset=512, size=128)
    other.bind_to_image(0, write=False)
    ctx.sampler(texture=other).use(0)
    other.use(5)

    def ask(function, *question):
        gl(library, function, *question, ctypes.byref(answer := ctypes.c_int()))
        return answer.value

    def state():
        # The program, the active unit and both plain buffers; then each buffer's name, start and size, and the image.
        answers = [ask("GetIntegerv", name) for name in (0x8B8D, 0x84E0, 0x8A28, 0x90D3)]
        indexed = 0x8A28, 0x8A29, 0x8A2A, 0x90D3, 0x90D4, 0x90D5, 0x8F3A, 0x8F3E, 0x906E
        answers += [ask("GetIntegeri_v", name, index) for name in indexed for index in range(4)]
        for unit in (0, 1, 2, 3, 4, 6, 7, 5):
            gl(library, "ActiveTexture", 0x84C0 + unit)
            answers += [ask("GetIntegerv", name) for name in (0x8069, 0x8919)]
        return answers

    def objects():
        return [
            gl(library, f"Is{kind}", name)
            for kind in ("Buffer", "Program", "Shader", "Sampler", "Texture")
            for name in range(64)
        ]

    before, existing = state(), objects()
    context = library.create(
        temporal_bundle.read_bytes() if temporal else BUNDLE, (4, 4), (8, 8), unused_features=SHARPENING
    )
    library.call("resize", context, Size(8, 8), Size(12, 12))
    library.dispatch(context, textures, render_size=(8, 8))
    with refused(SIZE, "max_render_size"):
        library.dispatch(context, textures, render_size=(9, 8))
    assert state() == before and objects() != existing
    library.c.rsr_destroy(context)
    assert state() == before and objects() == existing


def test_a_frame_that_does_not_fit_is_refused(library, ctx):
    colour, output = texture(ctx, noise_bytes(8, 8, 4)), ctx.texture((16, 16), 4, bytes(1024))
    mipmapped = ctx.texture((16, 16), 4)
    mipmapped.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR
    context = library.create(BUNDLE, (10, 10), (16, 16), **ONLY_2X)
    for code, words, textures, frame in [
        (SIZE, "empty", {}, {"render_size": (0, 0)}),
        (SIZE, "only enlarge 2 times", {}, {"render_size": (7, 7)}),
        (SIZE, "display_size", {}, {"output_size": (20, 20)}),
        (SIZE, "cannot shrink", {}, {"output_size": (4, 4)}),
        (SIZE, "4x8 of colour", {"colour": ctx.texture((4, 8), 4)}, {}),
        (SIZE, "16x15 of its image", {"output": ctx.texture((16, 15), 4)}, {}),
        (ARGUMENT, "unused_features", {}, {"sharpness": 0.5}),
        (ARGUMENT, "sharpness is nan", {}, {"sharpness": float("nan")}),
        (ARGUMENT, "needs colour", {"colour": 0}, {}),
        (ARGUMENT, "no texture", {"colour": 999}, {}),
        (ARGUMENT, "multisampled", {"colour": ctx.texture((8, 8), 4, samples=4)}, {}),
        (ARGUMENT, "set the option srgb", {"colour": ctx.texture((8, 8), 4, internal_format=0x8C43)}, {}),
        (ARGUMENT, "also the output", {"colour": output}, {}),
        (ARGUMENT, "writes RGBA8", {"output": ctx.texture((16, 16), 4, dtype="f2")}, {}),
        (ARGUMENT, "glTexStorage2D", {"output": mipmapped}, {}),
    ]:
        with refused(code, words):
            library.dispatch(
                context, {"colour": colour, "output": output} | textures, **{"render_size": (8, 8)} | frame
            )
    with refused(SIZE, "16384"):
        library.call("resize", context, Size(20000, 8), Size(20000, 8))
    assert not read(output).any()
    library.dispatch(context, {"colour": colour, "output": output}, render_size=(8, 8))
    assert read(output).any()
    library.c.rsr_destroy(context)


@pytest.mark.parametrize(
    "function, Function, question, answer, words",
    [
        ("glGetIntegerv", GetInteger, 0x821B, 3, "ask for OpenGL 4.3"),
        ("glGetIntegerv", GetInteger, 0x8262, 256, "shared memory"),
        ("glGetIntegerv", GetInteger, 0x8F39, 1, "or 1 together"),
        ("glGetInteger64v", GetInteger64, 0x90DE, 1 << 16, "the device's limit is 64 KB"),
    ],
)
def test_a_lesser_device_is_refused(function, Function, question, answer, words, library, ctx):
    with refused(DEVICE, words):
        library.create(BUNDLE, (960, 540), (1440, 810), loader=lessened(library, function, Function, question, answer))


def test_a_small_limit_on_storage_buffers_makes_more_bands(library, ctx):
    picture, output = noise_bytes(64, 40, 4), ctx.texture((60, 96), 4)
    assert library.memory(BUNDLE, (40, 64), (60, 96)).scratch > 1 << 16
    loader = lessened(library, "glGetInteger64v", GetInteger64, 0x90DE, 1 << 16)
    context = library.create(BUNDLE, (40, 64), (60, 96), loader=loader, unused_features=SHARPENING)
    library.dispatch(context, {"colour": texture(ctx, picture), "output": output}, render_size=(40, 64))
    with Upscaler(small_model(), output_size=(60, 96)) as upscale:
        assert levels_apart(read(output)[..., :3], upscale(picture[..., :3])) <= 1
    library.c.rsr_destroy(context)


def test_a_store_to_the_output_waits_for_earlier_reads(library, ctx):
    calls = []
    barrier = ctypes.CFUNCTYPE(None, ctypes.c_uint)(calls.append)
    launch = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint, ctypes.c_uint)(lambda *_: calls.append("launch"))
    loader = replacing(library, {"glMemoryBarrier": barrier, "glDispatchCompute": launch})
    context = library.create(BUNDLE, (8, 8), (16, 16), loader=loader, **ONLY_2X)
    library.dispatch(
        context, {"colour": ctx.texture((8, 8), 4), "output": ctx.texture((16, 16), 4)}, render_size=(8, 8)
    )
    library.c.rsr_destroy(context)
    image_access = 0x20
    assert calls[1] == "launch" and calls[0] & image_access and calls[-1] == 0xFFFFFFFF


def test_options_that_cannot_work_are_refused(library, temporal_bundle, ctx):
    bundle = temporal_bundle.read_bytes()
    for words, options in [
        ("RGBA8 cannot hold HDR", {"hdr": True}),
        ("alpha has no value 7", {"alpha": 7}),
        ("linear depth needs near_plane", {"depth_kind": 2}),
        ("even for reversed depth", {"depth_kind": 1, "near_plane": 100, "far_plane": 0.1}),
        ("link a newer one", {"reserved": (0, 1)}),
    ]:
        with refused(ARGUMENT, words):
            library.create(bundle, (8, 8), (16, 16), options=options)
    with refused(ARGUMENT, "settings has a field"):
        library.create(bundle, (8, 8), (16, 16), reserved=(1,))
    with refused(ARGUMENT, "does not offer this hdr; export it again"):
        library.create(BUNDLE, (8, 8), (16, 16), options={"hdr": True, "output_format": 1})
    with refused(DEVICE, "no shaders for this API"):
        library.memory(BUNDLE, (8, 8), (16, 16), api=3)


def test_the_version_is_the_latest_in_the_changelog(library):
    major, minor, patch = map(
        int, re.search(r"## (\d+)\.(\d+)\.(\d+)", (SDK.parent / "CHANGELOG.md").read_text()).groups()
    )
    assert library.c.rsr_version() == 10000 * major + 100 * minor + patch


@pytest.mark.parametrize(
    "bundle, code, words",
    [
        (b"", DAMAGED_BUNDLE, "no bundle"),
        (BUNDLE[:-1], DAMAGED_BUNDLE, "cut off"),
        (BUNDLE.replace(b"imageStore", b"imageSt0re"), DAMAGED_BUNDLE, "checksum"),
        (BUNDLE[:8] + struct.pack("<I", 99) + BUNDLE[12:], NEWER_BUNDLE, "format 99"),
    ],
    ids=["empty", "cut", "changed", "newer"],
)
def test_a_bad_bundle_is_refused(bundle, code, words, library):
    with refused(code, words):
        library.describe(bundle)


def test_it_describes_a_bundle_and_its_memory(library):
    info = library.describe(padded := BUNDLE + bytes(3))
    assert (
        (info.temporal, info.scale) == (False, 2) and b"Advanced Micro Devices" in info.terms and info.terms in padded
    )
    small, half, large = (
        library.memory(BUNDLE, size, size, half_precision=half)
        for size, half in (((320, 180), False), ((320, 180), True), ((3840, 2160), False))
    )
    assert half.scratch < 0.6 * small.scratch and small.total < large.total < 64 << 20


@pytest.mark.parametrize("display", [(1920, 1080), (1365, 767), (5, 1), (0, 0)])
def test_presets_and_jitter_are_pythons(display, library):
    for preset in PRESETS.values():
        size, bias = render_settings(display, preset, temporal=True)
        found = library.c.rsr_render_size(Size(*display), ctypes.c_double(preset))
        sizes = found, Size(*display)
        assert (found.width, found.height) == size and library.c.rsr_jitter_phases(*sizes) == jitter_phases(
            size, display
        )
        assert not size[0] or library.c.rsr_mip_bias(*sizes, True) == pytest.approx(bias)
        assert not size[0] or library.c.rsr_mip_bias(*sizes, False) == pytest.approx(
            render_settings(display, preset)[1]
        )
        for number in (0, 7, 31, 2**40):
            jitter = library.c.rsr_jitter_offset(ctypes.c_uint64(number), *sizes)
            assert (jitter.x, jitter.y) == pytest.approx(jitter_offset(number, size, display), abs=1e-7)
