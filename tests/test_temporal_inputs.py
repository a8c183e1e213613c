"""Whatever a game hands a temporal model: formats, conventions, order, and bad input."""

import json

import numpy as np
import pyopencl as cl
import pytest
from gl_support import busy_state, download, upload, upload_depth
from support import forbid, levels_apart, noise, noise_bytes, rsr
from temporal_support import TOLERANCE, last_picture, played, random_temporal_model, rough_frames

from rsr_runtime import DepthConvention, InputError, Upscaler, jitter_offset, reprojection_matrix
from rsr_runtime.backends.opencl import executor
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.runtime import pipeline

SIZE, DISPLAY = (26, 18), (43, 31)
CALLS = rough_frames(SIZE)


def temporal(backend="opencl", model=None, **options):
    return Upscaler(model or random_temporal_model(), backend=backend, **({"output_size": DISPLAY} | options))


@pytest.fixture
def upscale(backend):
    with temporal(backend) as upscaler:
        yield upscaler


@pytest.fixture(scope="module")
def expected():
    return played(random_temporal_model(), DISPLAY, CALLS)[0]


def with_each(calls=CALLS, **changes):
    return [call | {name: change(call.get(name)) for name, change in changes.items()} for call in calls]


@pytest.mark.parametrize("dtype, white, order", [("uint8", 255, -1), ("uint16", 65535, 1)])
def test_integer_frames_half_vectors_and_packed_depth(backend, dtype, white, order):
    exact = with_each(frame=lambda f: np.rint(f * white) / white, motion=lambda m: m.astype(np.float16))
    stored = with_each(
        exact,
        frame=lambda f: np.rint(f[..., ::order] * white).astype(dtype),
        depth=lambda d: ((1 - d.astype(np.float64)) * 0xFFFFFF).astype(np.uint32) << 8 | 0x5A,
    )
    with temporal(backend, bgr=order < 0, depth_convention=DepthConvention("reversed")) as upscale:
        picture = last_picture(upscale, stored)[..., ::order] / white
    assert levels_apart(picture, played(upscale.model, DISPLAY, exact)[0]) < TOLERANCE + 0.5 / white


def test_hdr_is_accumulated_as_logarithms_and_alpha_follows_the_frame(backend):
    def encoded(light):
        return np.log2(1 + 64 * light) / 22

    expected, _ = played(random_temporal_model(), DISPLAY, with_each(frame=lambda f: encoded(f / 9)))
    calls = with_each(frame=lambda f: np.dstack([f / 9, np.full(f.shape[:2], 0.25)]).astype(np.float32))
    calls[-1]["frame"][:, 13:, 3] = 1
    with temporal(backend, hdr=True) as upscale:
        picture = last_picture(upscale, calls)
        assert levels_apart(encoded(picture[..., :3]), expected) < TOLERANCE
        assert levels_apart(picture[:, :18, 3], np.full((31, 18), 0.25)) < 1e-4 and (picture[:, 25:, 3] == 1).all()
        for call in calls:
            call["frame"][9, 9, :3] = 500
        assert 5 < last_picture(upscale, calls).max() < 500.2


def test_textures_equal_arrays_with_y_up_and_keep_the_callers_state(ctx, backend):
    calls = with_each(frame=lambda f: (f * 255).astype(np.uint8), reactive=lambda _: noise_bytes(18, 26, 1) // 4)
    with temporal() as arrays:
        expected, kept = last_picture(arrays, calls), arrays.history_kept()

    def padded(array):
        return np.pad(np.atleast_3d(array), [(1, 2), (3, 4), (0, 0)])

    with TextureUpscaler(ctx, random_temporal_model(), backend=backend, output_size=DISPLAY) as upscale:
        for call in calls:
            colour, depth = upload(ctx, padded(call["frame"])), upload_depth(ctx, padded(call["depth"])[..., 0])
            in_uv = np.dstack([call["motion"] * (1, -1) / SIZE, call["motion"]]).astype(np.float32)
            inputs = {"motion": upload(ctx, padded(in_uv), "f4"), "reactive": upload(ctx, padded(call["reactive"]))}
            jitter = call["jitter"][0], -call["jitter"][1]
            with busy_state(ctx):
                texture = upscale(colour, depth, **inputs, jitter=jitter, motion_scale=SIZE, viewport=(3, 2, *SIZE))
        assert levels_apart(download(texture)[..., :3], expected) <= 1
        assert levels_apart(upscale.history_kept(), kept) < TOLERANCE
        with pytest.raises(InputError, match="RG16F"):
            upscale(colour, depth, motion=colour, jitter=jitter)


@pytest.mark.parametrize(
    "convention",
    [
        DepthConvention(),
        DepthConvention("reversed", zero_to_one=True),
        DepthConvention("linear", near=0.5, far=50),
    ],
    ids=lambda convention: convention.kind,
)
def test_a_reprojection_matrix_equals_the_cameras_vectors(backend, convention):
    near, far = 0.5, 50
    projection = np.array(
        [
            [1.2, 0, 0, 0],
            [0, 1.7, 0, 0],
            [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)],
            [0, 0, -1, 0],
        ]
    )
    last_view = np.array([[0.999, 0, 0.04, 0.1], [0, 1, 0, -0.07], [-0.04, 0, 0.999, 0.2], [0, 0, 0, 1]])
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    with_vectors, with_matrix = [], []
    for call in CALLS:
        clip = [2 * (x - call["jitter"][0]) / SIZE[0] - 1, 1 - 2 * (y - call["jitter"][1]) / SIZE[1]]
        point = np.dstack([*clip, 2.0 * call["depth"] - 1, np.ones_like(x)]) @ np.linalg.inv(projection).T
        last = point @ (projection @ last_view).T
        motion = (last[..., :2] / last[..., 3:] - np.dstack(clip)) * (SIZE[0] / 2, -SIZE[1] / 2)
        with_vectors.append(call | {"motion": motion})
        own = projection.copy()
        if convention.kind == "reversed":
            own[2] = (projection[3] - projection[2]) / 2
        depth = {"standard": call["depth"], "reversed": 1 - call["depth"], "linear": -point[..., 2] / point[..., 3]}
        matrix = reprojection_matrix(own, own @ last_view)
        with_matrix.append(call | {"motion": None, "depth": depth[convention.kind], "reprojection": matrix})
    with temporal(backend, depth_convention=convention) as upscale:
        expected, _ = played(upscale.model, DISPLAY, with_vectors)
        assert levels_apart(last_picture(upscale, with_matrix), expected) < TOLERANCE


def test_a_new_output_size_or_a_warm_up_starts_afresh(upscale):
    fresh = upscale(**CALLS[0])
    assert not np.array_equal(upscale(**CALLS[0]), fresh)
    upscale(**CALLS[1], output_size=(44, 31))
    assert np.array_equal(upscale(**CALLS[0]), fresh)
    upscale.warm_up(CALLS[1]["frame"], CALLS[1]["depth"], motion=CALLS[1]["motion"])
    assert np.array_equal(upscale(**CALLS[0]), fresh) and not upscale.history_kept().any()


def test_submitted_frames_and_calls_keep_their_order_in_one_history(upscale):
    calls = rough_frames(SIZE, 7)
    expected = [upscale(**call, reset=call is calls[0]) for call in calls]
    futures = [upscale.submit(**call, reset=call is calls[0]) for call in calls[:-1]]
    last = upscale(**calls[-1])
    assert np.array_equal([*(future.result() for future in futures), last], expected)


REFUSED = [
    ({"motion": None}, "needs motion"),
    ({"jitter": None}, "needs jitter"),
    ({"depth": None}, "needs depth"),
    ({"jitter": (0.2, 1.5)}, "beyond a pixel"),
    ({"jitter": (np.nan, 0)}, "two finite numbers"),
    ({"jitter": 0.3}, "two finite numbers"),
    ({"motion": np.zeros((30, 43, 2), np.float32)}, "motion is 43x30, but the frame is 26x18 and the output 43x31"),
    ({"motion": np.zeros((2, 18, 26), np.float32)}, "give HxWx2"),
    ({"motion": np.zeros((18, 26, 2), np.int16)}, "float16 or float32"),
    ({"reactive": np.zeros((9, 13), np.float32)}, "reactive is 13x9"),
    ({"reprojection": np.eye(4)}, "both motion and reprojection"),
    ({"motion": None, "reprojection": np.eye(3)}, "4x4"),
    ({"motion_scale": (np.inf, 1)}, "motion_scale"),
    ({"reset": "no"}, "True or False"),
    ({"out": np.zeros((3, 3, 3), np.float32), "reset": True}, "out does not fit"),
    ({"out": np.zeros((3, 3, 3), np.float32), "output_size": (90, 70)}, "out does not fit"),
    ({"viewport": (0, 0, 99, 99)}, "leaves"),
]


def test_a_refused_frame_gets_one_line_and_leaves_the_history_as_it_was(upscale, expected):
    last_picture(upscale, CALLS[:-1])
    for change, message in REFUSED:
        with pytest.raises(InputError, match=message) as caught:
            upscale(**(CALLS[0] | change))
        assert "\n" not in str(caught.value)
    assert upscale(**CALLS[0], output_size=(0, 0)).size == 0  # nor does a minimised window touch it
    assert levels_apart(upscale(**CALLS[-1]), expected) < TOLERANCE


@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf, 3e38])
def test_no_nan_infinity_or_huge_vector_stays_in_the_history(backend, poison):
    still = {"frame": np.full((18, 26, 3), 0.5, np.float32), "depth": np.full((18, 26), 0.9, np.float32)}
    still |= {"motion": np.zeros((18, 26, 2), np.float32), "reactive": np.zeros((18, 26), np.float32)}
    with temporal(backend, "temporal-fast") as upscale:
        for name in still:
            for number in range(30):
                call = {key: array.copy() for key, array in still.items()}
                if number == 3:
                    call[name][5:9, 7:12] = poison
                picture = upscale(**call, jitter=jitter_offset(number, SIZE, DISPLAY), reset=not number)
                assert np.isfinite(picture).all()
            assert np.abs(picture - 0.5).max() < 2 / 255, name


def test_a_single_frame_model_ignores_the_temporal_arguments(backend):
    with Upscaler("fast", backend=backend) as upscale:
        plain = upscale(CALLS[0]["frame"])
        assert np.array_equal(upscale(**CALLS[0], reset=True, reactive=noise(2, 2), reprojection=1), plain)
        with pytest.raises(InputError, match="temporal model"):
            upscale.history_kept()


def test_a_frame_allocates_compiles_and_binds_nothing_and_a_new_render_size_only_binds(monkeypatch):
    with temporal() as upscale:
        out = upscale(**CALLS[0])
        for owner, name in [(cl, "Buffer"), (executor, "build_program"), (pipeline, "make_plan")]:
            forbid(monkeypatch, owner, name)
        for viewport in [(0, 0, 20, 12), (2, 1, 15, 17)]:
            upscale(**CALLS[0], viewport=viewport, out=out)
        for name in ("bind", "attach"):
            forbid(monkeypatch, executor.Executor, name)
        before = out.copy()
        upscale(**(CALLS[0] | {"jitter": (0.1, 0.2)}), viewport=viewport, out=out)
        assert not np.array_equal(out, before)


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced"])
def test_the_state_at_1080p_takes_under_48_mb(name, backend, capsys):
    assert rsr("plan", "-m", name, "--backend", backend, "--size", "960x540", "--json") == 0
    assert 1920 * 1080 * 6 < json.loads(capsys.readouterr().out)["persistent_bytes"] < 48e6


def test_profile_and_verify_take_temporal_models(capsys):
    assert rsr("profile", "-m", "temporal-fast", "-m", "fast", "--size", "16x9", "--frames", 2, "--json") == 0
    first, second = json.loads(capsys.readouterr().out)
    assert [step["name"] for step in first["steps"]][:2] == ["warp", "compare"] and second["model"] == "fast"
    assert rsr("verify", "-m", "temporal-fast", "--size", "40x24") == 0
