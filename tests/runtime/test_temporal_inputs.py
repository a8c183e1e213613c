"""Whatever a game hands a temporal model: formats, conventions, order, and bad input."""

import json
from functools import partial

import numpy as np
import pyopencl as cl
import pytest
from gl_support import busy_state, download, upload, upload_depth
from support import forbid, levels_apart, noise, noise_bytes, rsr
from temporal_support import TOLERANCE, last_picture, played, random_temporal_model, rough_frames

from rsr_runtime import DepthConvention, InputError, Upscaler, jitter_offset, reprojection_matrix
from rsr_runtime.backends.opencl import executor
from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.gl.probe import as_textures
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


def shown(light):
    return light / (1 + light)


def in_hdr(**each):
    calls = with_each(frame=lambda f: 20 * f**4)
    return [call | {name: values[number] for name, values in each.items()} for number, call in enumerate(calls)]


def through_textures(ctx, upscale, calls):
    for call in calls:
        colour, inputs = as_textures(ctx, call["frame"], {name: call[name] for name in call.keys() - {"frame"}})
        with busy_state(ctx):
            texture = upscale(colour, **inputs, reset=call is calls[0])
    return download(texture, np.float32)[..., :3]


def test_exposure_as_a_number_an_array_or_a_texture_and_metered(ctx, backend):
    steps, exposures = (1, 4, 0.5), (8.0, 0.5, 2.0)
    metered, given = in_hdr(pre_exposure=steps), in_hdr(pre_exposure=steps, exposure=exposures)
    in_arrays = in_hdr(pre_exposure=steps, exposure=np.float32(exposures).reshape(3, 1, 1))
    unset = in_hdr(pre_exposure=steps, exposure=np.float32([0, np.nan, -1]).reshape(3, 1, 1))
    options = {"backend": backend, "hdr": True, "output_size": DISPLAY}
    model = random_temporal_model()
    by_meter, by_exposure = (shown(played(model, DISPLAY, calls, hdr=True)[0]) for calls in (metered, given))
    assert levels_apart(by_meter, by_exposure) > 10 * TOLERANCE, "or the exposure could go unread"
    with Upscaler(model, **options) as arrays, TextureUpscaler(ctx, model, **options) as textures:
        for calls, right in [(metered, by_meter), (given, by_exposure), (in_arrays, by_exposure)]:
            assert levels_apart(shown(last_picture(arrays, calls)), right) < TOLERANCE
            assert levels_apart(shown(through_textures(ctx, textures, calls)), right) < TOLERANCE
        assert levels_apart(shown(through_textures(ctx, textures, unset)), by_meter) < TOLERANCE
        colour, inputs = as_textures(ctx, CALLS[0]["frame"], {name: CALLS[0][name] for name in ("depth", "motion")})
        for wrong in (9999, colour.glo, "bright"):
            with pytest.raises(InputError, match="as a float"):
                textures(colour, **inputs, exposure=wrong)


def test_exposure_means_nothing_without_hdr(upscale, expected):
    calls = [call | {"pre_exposure": 4.0**number, "exposure": 9.0} for number, call in enumerate(CALLS)]
    assert levels_apart(last_picture(upscale, calls), expected) < TOLERANCE


def display_motion(calls):
    return [call | {"motion": wide["motion"]} for call, wide in zip(calls, rough_frames(DISPLAY), strict=True)]


@pytest.mark.parametrize("kind", ["CPU", "discrete GPU"])
def test_motion_at_the_displays_size_has_no_viewport(ctx, backend, kind, monkeypatch):
    calls, model = display_motion(CALLS), random_temporal_model()
    expected, _ = played(model, DISPLAY, calls)
    padded = with_each(
        calls, frame=lambda f: np.pad(f, [(2, 2), (3, 4), (0, 0)]), depth=lambda d: np.pad(d, [(2, 2), (3, 4)])
    )
    padded = [call | {"viewport": (3, 2, *SIZE)} for call in padded]
    with temporal(backend) as arrays, TextureUpscaler(ctx, model, backend=backend, output_size=DISPLAY) as textures:
        monkeypatch.setattr(Device, "kind", kind)
        arrays.warm_up(calls[0]["frame"], calls[0]["depth"], motion=calls[0]["motion"])
        assert levels_apart(last_picture(arrays, padded), expected) < TOLERANCE
        assert levels_apart(through_textures(ctx, textures, padded), expected) < TOLERANCE


@pytest.mark.parametrize("at_display", [False, True])
def test_jitter_is_taken_out_of_vectors_even_as_the_render_size_changes(ctx, backend, at_display):
    calls = [rough_frames(size, seed=seed)[0] for seed, size in enumerate([SIZE, (30, 21), (22, 16)])]
    calls, model = display_motion(calls) if at_display else calls, random_temporal_model()
    shifts = [np.divide(call["jitter"], call["depth"].shape[::-1]) for call in calls]
    jittered = [
        call | {"motion": np.float32(call["motion"] + (before - now) * call["motion"].shape[1::-1])}
        for call, before, now in zip(calls, [shifts[0], *shifts], shifts, strict=False)
    ]
    expected, _ = played(model, DISPLAY, calls)
    with temporal(backend) as upscale:
        assert levels_apart(last_picture(upscale, jittered), expected) > 10 * TOLERANCE
        assert levels_apart(last_picture(upscale, jittered, jittered_motion=True), expected) < TOLERANCE
    with TextureUpscaler(ctx, model, backend=backend, output_size=DISPLAY, jittered_motion=True) as upscale:
        assert levels_apart(through_textures(ctx, upscale, jittered), expected) < TOLERANCE


@pytest.mark.parametrize("emptied", [{"viewport": (0, 0, 0, 0)}, {"output_size": (0, 0)}])
def test_a_reset_on_an_empty_frame_holds_for_the_next(ctx, upscale, emptied):
    colour, inputs = as_textures(ctx, CALLS[0]["frame"], {name: CALLS[0][name] for name in ("depth", "motion")})
    with TextureUpscaler(ctx, upscale.model, backend=upscale.backend, output_size=DISPLAY) as textures:
        for owner, call in [
            (upscale, partial(upscale, **CALLS[0])),
            (upscale, partial(upscale.submit, **CALLS[0])),
            (textures, partial(textures, colour, **inputs)),
        ]:
            for reset in (False, True):
                call(), call(**emptied, reset=reset), call()
                assert owner.history_kept().any() != reset


def test_a_frame_of_textures_makes_no_gl_object(ctx, monkeypatch):
    colour, inputs = as_textures(ctx, CALLS[0]["frame"], {name: CALLS[0][name] for name in ("depth", "motion")})
    with TextureUpscaler(ctx, random_temporal_model(), backend="glsl", output_size=DISPLAY) as upscale:
        upscale(colour, **inputs)
        for name in ("create", "TexImage2D", "TexSubImage2D", "BufferData", "CreateProgram"):
            forbid(monkeypatch, upscale._state.gl, name)
        for viewport in [None, (0, 0, 20, 12), (2, 1, 15, 17)]:
            upscale(colour, **inputs, viewport=viewport)
        assert upscale.history_kept().any()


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
        assert levels_apart(upscale.history_kept(), kept) < 1.5 / 255  # it is stored in 8 bits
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


EXPOSURES = ("pre_exposure", "exposure")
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
    ({"motion_scale": (0, 0)}, "cancel the motion"),
    ({"motion_scale": (26, 0)}, "cancel the motion"),
    ({"jittered_motion": "no"}, "True or False"),
    *(({name: value}, "not a count of stops") for name in EXPOSURES for value in (0, -1.5, np.nan, np.inf, 10**400)),
    *(({name: value}, "the one number") for name in EXPOSURES for value in ("1", True, [1, 2], np.ones((2, 2)))),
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
    with pytest.raises(TypeError, match="preexposure"):
        upscale(**CALLS[0], preexposure=2)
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
        for owner, name in [(cl, "Buffer"), (cl, "create_image"), (executor, "build_program"), (pipeline, "make_plan")]:
            forbid(monkeypatch, owner, name)
        for viewport in [(0, 0, 20, 12), (2, 1, 15, 17)]:
            upscale(**CALLS[0], viewport=viewport, out=out)
        for name in ("bind", "attach"):
            forbid(monkeypatch, executor.Executor, name)
        before = out.copy()
        upscale(**(CALLS[0] | {"jitter": (0.1, 0.2)}), viewport=viewport, out=out)
        assert not np.array_equal(out, before)


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced"])
def test_the_state_at_1080p_takes_under_48_mb_on_a_gpu(name, backend, capsys):
    assert rsr("plan", "-m", name, "--backend", backend, "--size", "960x540", "--json") == 0
    plan = json.loads(capsys.readouterr().out)
    most = 51e6 if backend == "opencl" and choose_device().kind == "CPU" else 48e6  # rows pack the state less tightly
    assert 1920 * 1080 * 6 < plan["persistent_bytes"] < most


def test_profile_and_verify_take_temporal_models(capsys):
    assert rsr("profile", "-m", "temporal-fast", "-m", "fast", "--size", "16x9", "--frames", 2, "--json") == 0
    first, second = json.loads(capsys.readouterr().out)
    assert all(step["gb_per_s"] > 0 for step in first["steps"]) and second["model"] == "fast"
    assert rsr("verify", "-m", "temporal-fast", "--size", "40x24") == 0
