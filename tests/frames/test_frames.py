"""Whatever an engine hands over as an array: formats, alpha, HDR, depth conventions, shapes and sizes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rsr_runtime.demo.scene import FAR, NEAR, Scene
from support import levels_apart, noise, noise_bytes, random_model, sample_frame

from rsr_runtime import DepthConvention, InputError, Upscaler, render_settings
from rsr_runtime.frames.raw import pack_mosaic
from rsr_runtime.model import load_model
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.training.reference import reference_picture

WHITES = {"uint8": 255, "uint16": 65535, "float16": 1, "float32": 1, "float64": 1, ">u2": 65535}
STEPS = {"uint8": 1, "uint16": 7, ">u2": 7, "float16": 6e-4, "float32": 1e-4, "float64": 1e-4}


@pytest.fixture
def upscale(backend):
    with Upscaler(backend=backend) as default:
        yield default


@settings(max_examples=14)
@given(
    size=st.tuples(st.integers(1, 70), st.integers(1, 150)),
    dtype=st.sampled_from(list(WHITES)),
    channels=st.integers(1, 4),
    bgr=st.booleans(),
    model=st.sampled_from(["fast", "tier", "rendersr", "syenet-lowlight"]),
    output_size=st.none() | st.tuples(st.integers(20, 200), st.integers(10, 200)),
)
def test_any_size_format_and_model_matches_pytorch(backend, size, dtype, channels, bgr, model, output_size):
    model = random_model(model) if model in ("tier", "rendersr") else load_model(model)
    white, colours = WHITES[dtype], 3 if channels > 2 else 1
    frame, depth = (noise(*size, channels) * white).astype(dtype), noise(*size, 1)[..., 0]
    frame[..., colours:] = white
    order = np.s_[..., ::-1] if bgr else np.s_[...]
    expected = reference_picture(
        model, (frame[..., :colours][order] / white).repeat(3 // colours, 2), depth, size=output_size
    )[order]
    with Upscaler(model, backend=backend, bgr=bgr, output_size=output_size) as upscale:
        large = upscale(frame, depth)
    assert large.dtype == frame.dtype
    assert (
        levels_apart(large[..., :colours], white * (expected if colours == 3 else expected.mean(2, keepdims=True)))
        <= STEPS[dtype]
    )
    assert (large[..., colours:] == white).all()


def test_ten_bit_frames_packed_or_not(backend):
    levels = (noise(9, 11) * 1023).astype(np.uint32)
    expected = 1023 * reference_picture(load_model(), levels / 1023)
    with Upscaler(backend=backend, bits=10) as upscale:
        assert levels_apart(upscale(levels.astype(np.uint16)), expected) < 0.6
        packed = upscale((levels << np.uint32([0, 10, 20])).sum(2, np.uint32) | np.uint32(3 << 30))
    assert levels_apart(packed[..., None] >> np.uint32([0, 10, 20]) & 1023, expected) < 0.6
    assert (packed >> 30 == 3).all()


@pytest.mark.parametrize("model", ["fast", "balanced", "quality"])
def test_flat_colour_stays_exact(backend, model):
    with Upscaler(model, backend=backend) as upscale:
        for upscale.sharpness, size in [(0, None), (1, None), (0.7, (31, 23))][: 3 if model == "balanced" else 1]:
            for colour in [(0, 0, 0), (128, 128, 128), (255, 255, 255), (255, 3, 77)]:
                assert (upscale(np.full((11, 13, 3), colour, np.uint8), output_size=size) == colour).all()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("mode", ["straight", "premultiplied"])
def test_alpha_is_upscaled_with_no_fringe(backend, mode, dtype):
    alpha = np.clip(9 - np.hypot(*np.mgrid[-15:16, -20:21]), 0, 1)[..., None]
    colour, white = np.array([1, 0.8, 0.4]), WHITES[dtype]
    sprite = np.dstack([colour * (alpha if mode == "premultiplied" else alpha > 0), alpha]) * white
    with Upscaler(backend=backend, alpha=mode) as upscale:
        large = upscale((sprite + 0.5 * (dtype == "uint8")).astype(dtype)) / white
    coverage = large[..., 3:]
    assert coverage.mean() == pytest.approx(alpha.mean(), abs=1e-3)
    assert coverage[31, 41] == 1 and coverage[0, 0] == 0 and ((coverage > 0.1) & (coverage < 0.9)).any()
    over_black = large[..., :3] * (coverage if mode == "straight" else 1)
    assert levels_apart(over_black, colour * coverage) < 3 / 255


def test_by_default_alpha_leaves_colour_alone(backend):
    frame = noise_bytes(21, 35, 4)
    frame[5:15, :, 3] = 0
    with Upscaler(backend=backend) as upscale:
        large = upscale(frame)
        assert levels_apart(large[..., :3], upscale(frame[..., :3])) <= 1
    assert not large[12:28, :, 3].any() and large[0, 0, 3] == frame[0, 0, 3]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_hdr_keeps_its_highlights_and_adds_none(backend, dtype):
    frame = np.full((40, 40, 3), 0.18, dtype)
    frame[5:12, 5:12], frame[30, 8] = (5000, 2000, 40), 100
    with Upscaler(backend=backend, hdr=True, sharpness=0.5) as upscale:
        large = upscale(frame).astype(np.float32)
    np.testing.assert_allclose(large[11:23, 11:23], np.broadcast_to((5000, 2000, 40), (12, 12, 3)), rtol=1e-3)
    np.testing.assert_allclose(large[50:, 50:], 0.18, rtol=2e-3)
    assert large.max() == 5000 and large.min() >= 0 and 15 < large[56:66, 12:22].max() <= 100


@pytest.mark.parametrize("size", [None, (72, 72), (20, 20), (3, 3)])
def test_small_highlights_keep_their_light(backend, size):
    with Upscaler(backend=backend, hdr=True, output_size=size) as upscale:
        for night, light, rows, columns in [(0.1, 1000, 1, 1), (0.1, 1000, 2, 2), (0, 30, 1, 9), (40, 60000, 1, 1)]:
            frame = np.full((48, 48, 3), night, np.float32)
            frame[23 : 23 + rows, 22 : 22 + columns] = light
            assert upscale(frame).mean() == pytest.approx(frame.mean(), rel=0.1)


def test_sharpening_fades_in(backend):
    frame = sample_frame()
    with Upscaler(backend=backend) as upscale:
        plain, changes = upscale(frame), []
        for upscale.sharpness in (0.01, 0.05, 0.1):
            changes.append(levels_apart(upscale(frame), plain))
            expected = np.rint(255 * reference_picture(upscale.model, frame / 255, None, upscale.sharpness))
            assert levels_apart(upscale(frame), expected) <= 1
    assert changes[0] <= 1 < changes[1] < changes[2] / 3


@pytest.mark.parametrize("size", [(128, 60), (32, 32), (8, 8), (4, 300), (1, 1)])
def test_shrinking_skips_no_pixels_of_colour_or_alpha(backend, size):
    frame = np.zeros((256, 512, 4), np.uint8)
    frame[:, ::4] = 255
    with Upscaler("fast", backend=backend) as upscale:
        small = upscale(frame, output_size=size)[:, 2:-2] if size[0] > 4 else upscale(frame, output_size=size)
        assert np.abs(small - upscale(frame).mean((0, 1))).max() < 3
        frame = noise_bytes(90, 120, 4)
        expected = 255 * reference_picture(upscale.model, frame[..., :3] / 255, size=size)
        assert levels_apart(upscale(frame, output_size=size)[..., :3], expected) < 0.6


@pytest.mark.parametrize("hdr", [False, True])
def test_nan_and_infinity_stay_local(backend, hdr):
    frame, depth = noise(60, 60), noise(60, 60, 1)[..., 0]
    with Upscaler(random_model("rendersr"), backend=backend, hdr=hdr, sharpness=0.5) as upscale:
        clean = upscale(frame, depth)
        frame[30, 30], depth[30, 30:32] = (np.nan, np.inf, -np.inf), (np.nan, -np.inf)
        spoiled = upscale(frame, depth)
    assert np.isfinite(spoiled).all()
    spoiled[40:84, 40:84] = clean[40:84, 40:84]
    assert np.array_equal(spoiled, clean)


def test_every_depth_convention_gives_the_same_picture(backend, ctx):
    colour, standard = Scene(ctx).read(160, 90, 0)
    distance = NEAR * FAR / (FAR - standard.astype(np.float64) * (FAR - NEAR))
    bits24 = np.rint(standard.astype(np.float64) * 0xFFFFFF).astype(np.uint32)
    planes = {"near": NEAR, "far": FAR}
    conventions = [
        (DepthConvention(), np.rint(standard * 65535).astype(np.uint16)),
        (DepthConvention(), bits24 << 8 | 0xA5),
        (DepthConvention(low_24_bits=True), bits24 | 0xA5000000),
        (DepthConvention("reversed"), 1 - standard),
        (DepthConvention(infinite_far=True, **planes), 1 - NEAR / distance),
        (DepthConvention("reversed", infinite_far=True, **planes), NEAR / distance),
        (DepthConvention("reversed", infinite_far=True), NEAR / distance),
        (DepthConvention("linear", **planes), distance),
    ]
    # The shipped weights lean on depth too little to tell a wrong convention from a right one at 50 dB.
    model = load_model("rendersr-depth")
    model.nodes[1].weights["weight"][:, 3] *= 8
    with Upscaler(model, backend=backend) as upscale:
        expected = upscale(colour, standard)
        assert psnr(upscale(colour, 0 * standard), expected) < 50, "the model must care about depth"
    for convention, depth in conventions:
        with Upscaler(model, backend=backend, depth_convention=convention) as upscale:
            assert psnr(upscale(colour, depth), expected) >= 50, convention


def test_odd_strided_and_read_only_arrays(upscale):
    frame = noise_bytes(337, 543, 3)
    assert levels_apart(upscale(frame), np.rint(255 * reference_picture(upscale.model, frame / 255))) <= 1
    frame.flags.writeable = False
    for view in (
        frame[:30],
        frame[:1],
        frame[40::-3, 5:60:2, ::-1],
        np.asfortranarray(frame[:9, :7]),
        np.broadcast_to(frame[0, :5], (4, 5, 3)),
    ):
        assert np.array_equal(upscale(view), upscale(view.copy()))


def test_out_may_be_strided_or_overlap_the_frame(upscale):
    canvas = noise_bytes(40, 60, 3)
    frame = canvas.reshape(-1)[: 20 * 30 * 3].reshape(20, 30, 3)
    expected, wide = upscale(frame), np.zeros((40, 120, 3), np.uint8)
    upscale(frame, out=wide[:, ::2])
    assert np.array_equal(wide[:, ::2], expected) and not wide[:, 1::2].any()
    assert upscale(frame, out=canvas) is canvas and np.array_equal(canvas, expected)


def test_a_call_returns_a_new_array_and_sees_new_contents(upscale):
    frame = noise_bytes(8, 8, 3)
    first = upscale(frame)
    kept, frame[:] = first.copy(), 7
    assert (upscale(frame) == 7).all() and np.array_equal(first, kept)


def test_a_viewport_is_a_frame_of_its_own(upscale):
    frame = noise_bytes(40, 50, 3)
    assert np.array_equal(upscale(frame, viewport=(7, 3, 21, 30)), upscale(frame[3:33, 7:28]))


def test_an_empty_frame_gives_an_empty_result(upscale):
    assert upscale(np.zeros((0, 0, 4), np.uint8)).shape == (0, 0, 4)
    assert upscale(np.zeros((0, 5, 3), np.float32)).shape == (0, 10, 3)
    assert upscale(np.zeros((0, 0, 3), np.uint8), output_size=(8, 8)).size == 0
    assert upscale(np.zeros((4, 4, 3), np.uint8), output_size=(0, 0)).size == 0


@pytest.mark.parametrize("size", [(261, 157), (302, 182), (342, 206), (603, 363), (500, 130)])
def test_other_output_sizes_resample_then_sharpen(backend, size):
    frame = sample_frame()
    with Upscaler("fast", backend=backend, sharpness=0.6, output_size=size) as upscale:
        assert (
            levels_apart(upscale(frame), np.rint(255 * reference_picture(upscale.model, frame / 255, None, 0.6, size)))
            <= 1
        )


def test_a_window_of_one_pixel_gets_the_frames_mean(backend):
    with Upscaler("fast", backend=backend, output_size=(1, 1)) as upscale:
        assert levels_apart(upscale(noise_bytes(200, 300, 3)), np.full((1, 1, 3), 127.5)) < 6


def test_a_mosaic_equals_its_packed_planes(backend):
    mosaic = (noise(20, 30, 1)[..., 0] * 2000).astype(np.uint16)
    with Upscaler("syenet-isp", backend=backend) as develop:
        picture = develop(mosaic)
        assert np.array_equal(picture, develop(pack_mosaic(mosaic)))
        assert levels_apart(picture / 65535, reference_picture(develop.model, pack_mosaic(mosaic) / 4095)) < 1e-4
        with pytest.raises(InputError, match="even sides"):
            develop(mosaic[1:])


def test_render_settings():
    assert render_settings((1920, 1080)) == ((960, 540), -0.75)
    assert render_settings((3840, 2160), "quality") == ((2560, 1440), pytest.approx(-0.439, abs=1e-3))
    assert render_settings((0, 0)).size == (0, 0)
    with pytest.raises(InputError, match="ultra-quality"):
        render_settings((640, 360), "best")


FRAME, DEPTH = np.zeros((4, 6, 3), np.uint8), np.zeros((4, 6), np.float32)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"frame": FRAME.astype(np.int32)}, "dtype is int32"),
        ({"frame": np.zeros((3, 8, 8), np.uint8)}, "channels last"),
        ({"frame": FRAME[None]}, "shape is"),
        (
            {
                "frame": np.broadcast_to(np.uint8(0), (9000, 9000, 3)),
                "depth": np.broadcast_to(np.float32(0), (9000, 9000)),
            },
            "7680x4320",
        ),
        ({"depth": None}, "needs depth"),
        ({"depth": DEPTH[:2]}, "depth is 6x2, but the frame is 6x4"),
        ({"depth": DEPTH.astype(np.uint8)}, "depth's dtype"),
        ({"out": np.zeros((8, 12, 3), np.float32)}, r"uint8 array of shape \(8, 12, 3\)"),
        ({"viewport": (2, 0, 5, 4)}, "leaves the 6x4 frame"),
        ({"output_size": (10**6, 10**6)}, "impossible"),
        ({"output_size": (8.5, 3)}, "whole numbers"),
    ],
)
def test_bad_frames_are_refused_by_name(arguments, message):
    with Upscaler(random_model("rendersr")) as upscale, pytest.raises(InputError, match=message):
        upscale(**({"frame": FRAME, "depth": DEPTH} | arguments))


@pytest.mark.parametrize(
    "options",
    [
        {"sharpness": 2},
        {"sharpness": np.nan},
        {"plan": "quick"},
        {"backend": "cuda"},
        {"alpha": "x"},
        {"bits": 3},
        {"depth_convention": "reversed"},
        {"sharpness": "high"},
        {"hdr": "no"},
        {"bgr": [1]},
        {"device": "gpu"},
        {"variant": "rows"},
        {"output_size": 1080},
        {"plan": ["fused"]},
        {"bits": "10"},
        {"motion_scale": 2},
    ],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Upscaler(**options)
