"""The faults that users of temporal upscalers report, each as a small scene for the shipped models."""

import numpy as np
import pytest
from analytic_scenes import DISPLAY, INNER, MODELS, broad, fine, play, score, shimmer, single_frame, truth
from PIL import Image, ImageDraw, ImageFont

from rsr_runtime.quality.metrics import psnr

pytestmark = pytest.mark.parametrize("model", MODELS)


def still(x, y, _):
    return fine(x, y)


def test_a_still_picture_neither_shakes_nor_shimmers_nor_decays_without_end(model):
    pictures = play(model, still, 3400)
    assert shimmer(pictures) < 1.5
    # History tends to the point samples, which are a little sharper than this truth. It must then stay there.
    settled, last = (score(pictures[number], still, 0) for number in (2119, 3399))
    assert last > settled - 0.1 and last > score(single_frame(still, 0), still, 0) + 8


def test_a_still_picture_has_settled_after_1000_frames(model):
    pictures = play(model, still, 1480)
    assert score(pictures[1479], still, 0) > score(pictures[999], still, 0) - 0.1


def railings(x, y, number):
    """Bars thinner than a display pixel, which the renders show as broad bands of moiré."""
    return np.where((x + 0.02 * y) % 2.15 < 0.8, 0.1, 0.7)


def test_moire_at_rest_is_not_taken_for_change(model):
    pictures = play(model, railings, 160, inputs=lambda x, y, _: {"depth": 0.93 + 0.05 * railings(x, y, 0)})
    assert shimmer(pictures) < 2  # the renders change by over 100


def test_a_spark_over_a_still_texture_is_shown_and_then_gone(model):
    def scene(x, y, number):
        return np.where((np.maximum(np.abs(x - 43), np.abs(y - 31)) < 3) & (32 <= number < 36), 1, fine(x, y) - 0.2)

    pictures, inside = play(model, scene, 39), np.s_[28:34, 40:46]
    assert pictures[34][inside].mean() > 200 and abs((pictures[38] - pictures[31])[inside].mean()) < 4


def test_a_very_slow_pan_does_not_wear_the_picture_down(model):
    def scene(x, y, number):
        return railings(0.3 * (x - 0.01 * number), y, 0) * fine(x - 0.01 * number, y)

    old = play(model, scene, 609, (0.01, 0))[-1]
    young = play(model, lambda x, y, number: scene(x, y, number + 576), 33, (0.01, 0))[-1]
    assert score(old, scene, 608) > score(young, scene, 608) - 0.3


@pytest.mark.parametrize("velocity", [(0.3, 0.1), (3.4, -1.3)])
def test_edges_stay_anti_aliased_and_detail_resolved_in_motion(model, velocity):
    def scene(x, y, number):
        x, y = x - velocity[0] * number, y - velocity[1] * number
        return np.where((x + 0.2 * y) % 24 < 12, fine(x, y), 0.05)

    settled = np.s_[6:-26, 56:-6]  # it has been on the screen for a while
    picture = play(model, scene, 32, velocity)[-1]
    assert score(picture, scene, 31, settled) > score(single_frame(scene, 31), scene, 31, settled) + 3


def test_a_far_sky_follows_the_cameras_matrix(model):
    def scene(x, y, number):
        return fine(x - 1.5 * number, y)

    turn = np.eye(4)
    turn[0, 3] = -2 * 1.5 / DISPLAY[0]
    sky = play(model, scene, 24, inputs=lambda x, *_: {"depth": np.ones(x.shape), "motion": None, "reprojection": turn})
    assert score(sky[-1], scene, 23) > score(play(model, scene, 24, (1.5, 0))[-1], scene, 23) - 0.1


def test_nothing_smears_in_from_the_screens_edge(model):
    def scene(x, y, number):
        return np.where((x - 7 * number) % 70 < 35, 0.9, 0.1) + 0 * y

    for number, picture in enumerate(play(model, scene, 12, (7, 0))):
        error = np.abs(picture - truth(scene, number))[:, :7]
        plain = np.ptp([scene(np.arange(-5, 12.0), 0, number)]) == 0
        assert not plain or error.max() < 3


def test_what_moves_with_no_vectors_does_not_ghost(model):
    """As scrolling textures and skinned meshes often do."""

    def scene(x, y, number):
        return broad(x - 2.5 * number, y + 1.5 * number)

    lagging = psnr(truth(scene, 14)[INNER], truth(scene, 15)[INNER])
    assert score(play(model, scene, 16)[-1], scene, 15) > lagging + 10  # under a third of a frame's lag


@pytest.mark.parametrize("camera", [0, 1.3])
def test_print_that_scrolls_with_no_vectors_leaves_no_ink_behind(model, camera):
    page = Image.new("L", (1600, 512), 215)
    for top, text, size in [
        (60, "Ferry 1.4 km  Inn 11 mi  Mill", 22),
        (280, "at a quarter past, mind the wet steps", 14),
    ]:
        ImageDraw.Draw(page).text((0, top), text, 40, ImageFont.load_default(8 * size))

    def scene(x, y, number):
        x = x + (1 - camera) * number  # a pixel a frame to the left, on a board that moves with the camera
        return np.asarray(page)[(8 * y).astype(int) % page.height, (8 * x).astype(int) % page.width] / 255

    truths, settled = np.array([truth(scene, number) for number in range(32, 40)]), np.s_[:, 6:-6, 30:-6]
    around = [np.roll(truths, (y, x), (1, 2)) for y in range(-1, 2) for x in range(-2, 3)]
    clear_of_ink = np.min(around, 0) > 214
    lately_inked = np.min([np.roll(truths, frames, 2) for frames in (3, 4, 5)], 0) < 100
    ink_left = (truths - play(model, scene, 40, (camera, 0))[32:])[settled][(clear_of_ink & lately_inked)[settled]]
    assert ink_left.size > 1000 and np.percentile(ink_left, 98) < 20  # of 175 levels


def test_a_reactive_mask_leaves_no_trail_of_a_faint_particle(model):
    def puff(x, y, number):
        return np.hypot(x - 10 - 5 * number, y - 32) < 8

    def scene(x, y, number):
        return 0.5 + 0.04 * puff(x, y, number)

    def mask(x, y, number):
        return {"reactive": np.hypot(x - 7.5 - 5 * number, y - 32) < 15}

    assert np.abs(play(model, scene, 14, inputs=mask)[-1][:, :62] - 127.5).max() < 1


@pytest.mark.parametrize("hdr, light, trace", [(False, 1.0, 6), (True, 200.0, 10)])
def test_a_bright_line_that_vanishes_is_gone_in_three_frames(model, hdr, light, trace):
    def scene(x, y, number):
        return np.where((np.abs(x - 40 - 0.1 * y) < 1.2) & (number < 20), light, 0.15)

    pictures = play(model, scene, 23, hdr=hdr)
    assert pictures[19].max() > 150 and np.abs(pictures[22] - 0.15 * 255).max() < trace


def test_a_bright_mover_has_no_dark_ring_and_uncovers_a_clean_background(model):
    def lamp(x, y, number):
        return np.hypot(x - 15 - 2.3 * number, y - 30 - 0.4 * number) < 7

    def inputs(x, y, number):
        inside = lamp(x, y, number)
        return {"depth": np.where(inside, 0.8, 0.95), "motion": inside[..., None] * np.array([-1.15, -0.2])}

    picture = play(model, lambda x, y, number: np.where(lamp(x, y, number), 1, 0.2), 24, inputs=inputs)[-1]
    assert picture.min() > 0.2 * 255 - 20 and np.abs(picture[:, :54] - 0.2 * 255).max() < 4


def test_a_small_highlight_does_not_flash_for_bloom(model):
    def scene(x, y, _):
        return np.where(np.hypot(x - 40.3, y - 30.6) < 0.7, 1000.0, 0.1)

    peaks = play(model, scene, 96, hdr=True)[32:].max((1, 2, 3)) / 255
    assert peaks.max() <= 1001 and peaks.std() < 100  # in the renders it is 1000 or absent, and deviates by 490
