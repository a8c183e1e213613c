"""The moving scene: its jitter, its motion vectors, and the clips that are captured from it."""

import numpy as np
import pytest
from rsr_runtime.demo.scene import AutoExposure, Look, Scene, Shot
from rsr_runtime.demo.scene.clips import Take, choose_take, film
from rsr_runtime.demo.scene.resources import read_texture
from support import refusal, rsr

from rsr_runtime import Clip, ClipRecorder, jitter_offset, reprojection_matrix
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.storing import average_down
from rsr_runtime.quality.metrics import psnr

SIZE, DISPLAY = (128, 72), (256, 144)


@pytest.fixture(scope="module")
def village():
    ctx = headless_context()
    yield Scene(ctx, look=Look(texture_size=64), lively=True)
    ctx.release()


@pytest.fixture
def scene(village):
    with village.ctx:
        yield village


@pytest.fixture(scope="module")
def dusk_village(village):
    with village.ctx:
        return Scene(village.ctx, look=Look(texture_size=64, modern=True), lively=True)


@pytest.fixture
def dusk(dusk_village):
    with dusk_village.ctx:
        yield dusk_village


def frames(scene, shot, count=2, ratio=2):
    return [pair for _, pair in zip(range(count), film(scene, Take(shot, DISPLAY, ratio)), strict=False)]


@pytest.mark.parametrize("up", [False, True], ids=["arrays", "read back from GL"])
def test_camera_motion_is_what_a_recorder_derives_from_the_matrices(scene, up, tmp_path):
    (before, _), (now, frame) = frames(scene, Shot(speed=4, pan=(0.01, 0.005), frozen=True))
    matrix = reprojection_matrix(scene.view_projection(SIZE, now), scene.view_projection(SIZE, before))
    way, (x, y) = -1 if up else 1, frame.jitter
    recorder = ClipRecorder(tmp_path, DISPLAY, top_row_first=not up, motion_scale=(2, -3))
    recorder.add(frame.colour[::way], frame.depth[::way], jitter=(x, y * way), reprojection=matrix)
    assert np.abs(frame.motion).mean() > 0.5 and (frame.depth == 1).any(), "the sky needs vectors too"
    assert np.quantile(np.abs(frame.motion - Clip(tmp_path)[0].motion), 0.999) < 0.01


def test_vectors_lead_moving_things_back_to_where_they_were(scene):
    (_, before), (_, now) = frames(scene, Shot(start=3, speed=0), ratio=1)
    moving = np.abs(now.motion).max(axis=2) > 1
    rows, columns = np.nonzero(moving)

    def error(sign):
        places = np.c_[columns, rows] + sign * now.motion[moving] - now.jitter + before.jitter
        x, y = np.clip(np.rint(places).astype(int), 0, np.array(DISPLAY) - 1).T
        return np.abs(before.colour[y, x].astype(int) - now.colour[moving]).mean()

    assert 0.02 < moving.mean() < 0.5 and error(1) < 0.6 * min(error(0), error(-1))


def test_at_rest_the_jittered_samples_add_up_to_the_truth(scene):
    clip = frames(scene, Shot(speed=0, frozen=True), 32)
    assert not any(frame.motion.any() for _, frame in clip)
    truth = scene.read(512, 288, clip[0][0])[0].reshape(144, 2, 256, 2, 3).mean(axis=(1, 3))

    def gathered(sign):
        total, weight = np.zeros((144, 256, 3)), np.zeros((144, 256, 1))
        for _, frame in clip:
            x, y = np.floor(2 * (0.5 - np.multiply(sign, frame.jitter))).astype(int)
            total[y::2, x::2] += frame.colour
            weight[y::2, x::2] += 1
        return psnr(total / weight, truth)

    assert gathered((1, 1)) > 5 + max(gathered((1, -1)), gathered((-1, 1)))


def test_some_things_change_with_no_vectors(scene):
    shot = Shot(speed=0)
    first, second = (scene.read(*DISPLAY, shot.moment(number, scene.look)) for number in (0, 3))
    changed = np.abs(first[0].astype(int) - second[0]).max(axis=2) > 30
    assert (changed & (first[1] == second[1])).sum() > 50


def test_modern_frames_are_linear_light_times_their_exposure(dusk):
    moment = Shot().moment(0, dusk.look)
    once, twice = (dusk.read(*DISPLAY, moment._replace(exposure=exposure))[0] for exposure in (1, 2))
    assert once.max() > 100 and np.median(once) < 0.2
    np.testing.assert_allclose(twice, 2 * once, rtol=4e-3, atol=1e-6)  # halves, rounded again by each particle


def test_noise_moves_in_every_frame_and_averages_to_a_truth_that_has_none(dusk):
    moment = Shot().moment(0, dusk.look)

    def shown(light):
        return light.astype(float) / (1 + light)

    renders = (dusk.render_jittered(SIZE, moment, moment, (0, 0), 0, number)[0] for number in range(32))
    noisy = np.array([shown(read_texture(render)[..., :3]) for render in renders])
    truth = shown(average_down(dusk.read(3 * SIZE[0], 3 * SIZE[1], moment, supersampling=3)[0], 3))
    speckled = noisy.std(0).max(2) > 0.03
    one, mean = (np.abs(picture - truth)[speckled].mean() for picture in (noisy[0], noisy.mean(0)))
    assert speckled.mean() > 0.005 and mean < 0.6 * one


def test_auto_exposure_eases_towards_what_it_meters(dusk):
    start = Shot().moment(0, dusk.look)
    skyward = start._replace(target=(start.eye[0] + 0.1, 20, start.eye[2]))
    auto_exposure, wanted = AutoExposure(dusk), AutoExposure(dusk).exposed(skyward).exposure
    exposures = [auto_exposure.exposed(moment).exposure for moment in [start] + [skyward] * 30]
    left = np.log2(wanted / np.array(exposures))
    assert left[0] > 0.5 and left[1] > 0.8 * left[0] and abs(left[-1]) < 0.1 * left[0]


def test_capture_records_the_modern_lighting_with_its_exposure(tmp_path):
    choices = "--lighting", "modern", "--display", "64x36", "--frames", 3, "--cut-every", 1
    assert rsr("capture", tmp_path, "--clips", 1, "--seed", 0, *choices) == 0
    clip = Clip(tmp_path / "dusk-0000")
    assert clip.hdr and len(set(clip.pre_exposure)) == 3
    assert np.median(clip.picture("hr", 2)) == pytest.approx(np.median(clip[2].colour), rel=0.2)


def test_random_takes_cover_every_kind_and_keep_what_was_asked_for():
    takes = [choose_take(seed, Look(), DISPLAY) for seed in range(1, 80)]
    kinds = {(bool(take.shot.speed), any(take.shot.pan), take.shot.frozen) for take in takes}
    assert len(kinds) == 6 and {1, 1.5, 2, 3} < {take.ratio for take in takes}
    assert {take.mip_bias for take in takes if take.ratio == 2} == {-1, -2}
    assert choose_take(0, Look(), DISPLAY) == Take(Shot(), DISPLAY, 2, -2)
    asked = choose_take(5, Look(), DISPLAY, camera="rest", frozen=False, ratio=1.5, mip_bias=0)
    assert (asked.shot.speed, asked.shot.frozen, asked.settings) == (0, False, ((171, 96), 0))


def test_capture_writes_clips_beside_those_that_are_there(tmp_path, capsys):
    (tmp_path / "village-0000").mkdir()
    choices = "--ratio", "quality", "--pan-speed", 0.3, "--frozen", "--cut-every", 3, "--scored", 2, "--baselines"
    assert rsr("capture", tmp_path, "--clips", 1, "--seed", 0, "--display", "96x54", "--frames", 4, *choices) == 0
    clip = Clip(tmp_path / "village-0000-2")
    assert (clip.render_size, clip.display_size, clip.resets) == ((64, 36), (96, 54), {3})
    assert [clip.frames_with(part) for part in ("hr", "plain", "native")] == [[2, 3]] * 3
    assert clip[2].jitter == jitter_offset(2, (64, 36), (96, 54))
    assert np.hypot(*clip[1].motion[18, 32]) * 1.5 == pytest.approx(0.3, abs=0.01)
    assert "add --clips" in refusal(capsys, "capture", tmp_path, "--ratio", 2)
    assert "--display" in refusal(capsys, "capture", tmp_path, "--clips", 1, "--size", "64x36")
