"""The shipped temporal models on what modern engines render: exposure, colour, noise, lights, alpha and vectors."""

import colorsys

import numpy as np
import pytest
from analytic_scenes import DISPLAY, INNER, MODELS, SIZE, broad, centres, fine, play, rms, score, shimmer, truth
from PIL import Image, ImageDraw, ImageFont

from rsr_runtime import jitter_offset
from rsr_runtime.quality.metrics import psnr

pytestmark = pytest.mark.parametrize("model", MODELS)

PAN = (0.7, -0.2)


def paint(mask, inside, outside):
    return np.where(mask[..., None], inside, outside)


def displayed(pictures):
    """HDR in levels, through a tone map and a display's encoding."""
    light = np.maximum(pictures, 0) / 255
    return 255 * (light / (1 + light)) ** (1 / 2.2)


def grown(mask, reach):
    shifts = range(-reach, reach + 1)
    return np.any([np.roll(mask, (y, x), (0, 1)) for y in shifts for x in shifts], 0)


# Exposure


def lit_yard(x, y, number):
    """It pans, past lamps and under a shadow that has no vectors."""
    shade = np.where((x + 0.3 * y + 1.1 * number) % 50 < 14, 0.3, 1)
    x, y = x - PAN[0] * number, y - PAN[1] * number
    return paint(np.hypot(x % 31 - 15, y % 27 - 13) < 1.8, (40, 25, 9), (shade * fine(x, y) ** 2.2)[..., None])


def yard_scores(model, light=lambda number: 1, declared=False):
    """For each of frames 24 to 31, with the yard's light multiplied by `light` and the pictures divided by it."""

    def scene(x, y, number):
        return light(number) * lit_yard(x, y, number)

    def on_display(x, y, number):
        return displayed(255 * lit_yard(x, y, number)) / 255

    def inputs(x, y, number):
        return {"pre_exposure": light(number)} if declared else {}

    pictures = play(model, scene, 32, PAN, inputs, hdr=True)
    return np.array([score(displayed(pictures[n] / light(n)), on_display, n) for n in range(24, 32)])


@pytest.mark.parametrize("stops", [-2, 2])
def test_a_declared_step_of_exposure_costs_nothing(model, stops):
    stepped = yard_scores(model, lambda number: 2.0**stops if number >= 24 else 1.0, declared=True)
    assert (yard_scores(model) - stepped).max() <= 0.1


def test_the_lights_scale_does_not_matter(model):
    scores = [yard_scores(model, lambda number, scale=scale: scale).mean() for scale in (0.001, 0.03, 1, 16)]
    assert np.ptp(scores) <= 0.2


@pytest.mark.parametrize("cause", ["a floodlight comes on", "a floodlight goes off", "the game's exposure jumps"])
def test_a_jump_in_metering_does_not_pop(model, cause):
    """The wall on the right never changes, whatever happens at frame 48."""

    def scene(x, y, number):
        flooded = cause == ("a floodlight comes on" if number >= 48 else "a floodlight goes off")
        return np.where((x < 56) & flooded, 300, 0.5 * fine(x, y))

    def inputs(x, y, number):
        return {"exposure": 8.0 if number >= 48 else 1.0} if "exposure" in cause else {}

    wall = displayed(play(model, scene, 64, inputs=inputs, hdr=True))[:, 6:-6, 66:-6]
    steps = np.array([rms(step) for step in np.diff(wall, axis=0)])
    assert steps[47:].max() < steps[32:47].max() + 0.5
    assert np.ptp(wall[40:].mean((1, 2, 3))) < 1.5


# Colour


@pytest.mark.parametrize("luma", [(1 / 3, 1 / 3, 1 / 3), (0.25, 0.5, 0.25), (0.2126, 0.7152, 0.0722)])
def test_edges_between_hues_of_one_brightness_settle_and_are_resolved(model, luma):
    """Six diamonds, each on a ground of the opposite hue."""
    tints = np.array([colorsys.hsv_to_rgb(hue / 12, 1, 0.5) for hue in range(6)])
    tints -= (tints @ luma)[:, None]

    def scene(x, y, _):
        patch = (x // 32 % 3 + 3 * (y // 32 % 2)).astype(int)
        inside = np.abs(x % 32 - 16.3) + 0.8 * np.abs(y % 32 - 15.6) < 10
        return 0.5 + paint(inside, 1, -1) * tints[patch]

    pictures = play(model, scene, 80)
    patches = [np.s_[y + 2 : y + 30, x + 2 : x + 30] for y in (0, 32) for x in (0, 32, 64)]
    assert max(shimmer(pictures, patch) for patch in patches) < 2
    assert score(pictures[-1], scene, 0) > score(pictures[0], scene, 0) + 3


# Noise


def gradient_noise(x, y, number):
    """Interleaved, with one value for each render pixel."""
    x, y = x // 2 + 5.588238 * number, y // 2 + 5.588238 * number
    return 52.9829189 * ((0.06711056 * x + 0.00583715 * y) % 1) % 1


def white_noise(x, y, number):
    return np.random.default_rng(number).random(x.shape)


@pytest.mark.parametrize("velocity", [(0, 0), PAN], ids=["at rest", "in a pan"])
@pytest.mark.parametrize("noise, left", [(gradient_noise, 1 / 6), (white_noise, 1 / 4)], ids=["gradient", "white"])
def test_dither_and_noisy_shadows_come_out_smooth(model, noise, left, velocity):
    """A mean of 16 frames leaves a quarter of white noise. Gradient noise is made to cancel sooner."""

    def cover(x, y, number):
        return 0.5 + 0.35 * np.sin(0.08 * (x - velocity[0] * number))

    def scene(x, y, number):
        return np.where(noise(x, y, number) < cover(x, y, number), 0.25, 0.65)

    def smooth(x, y, number):
        return 0.65 - 0.4 * cover(x, y, number)

    settled, right = np.s_[6:-12, 30:-6], truth(smooth, 47)
    given = rms(255 * scene(*centres(), 47) - right[..., 0])
    assert rms((play(model, scene, 48, velocity)[-1] - right)[settled]) < left * given


@pytest.mark.parametrize("period, velocity", [(2.7, (0.9, 0)), (3.2, (0.3, 0.45))])
def test_fine_stripes_in_a_pan_do_not_turn_into_false_ones(model, period, velocity):
    def scene(x, y, number):
        x, y = x - velocity[0] * number, y - velocity[1] * number
        return 0.45 + 0.3 * np.cos(2 * np.pi * (0.98 * x - 0.2 * y) / period)

    def false_part(number):
        """What remains when the true stripes, however faint, are taken out."""
        seen, right = (each[20:-6, 40:-6] - 0.45 * 255 for each in (pictures[number], truth(scene, number)))
        return rms(seen - right * np.vdot(seen, right) / np.vdot(right, right))

    pictures = play(model, scene, 40, velocity)
    assert false_part(39) < false_part(0) / 2


# Ghosts


@pytest.mark.parametrize("ground", [lambda x, y: 0.1 + 0 * x, broad], ids=["plain", "textured"])
def test_thin_rings_that_are_switched_off_are_gone_in_four_frames(model, ground):
    def rings(x, y):
        return np.hypot(x - 45, y - 30) % 11 < 1

    def scene(x, y, number):
        return np.where(rings(x, y) & (number < 40), 1, ground(x, y))

    traces = (play(model, scene, 44)[[39, 43]] - truth(scene, 43))[:, rings(*centres())].mean((1, 2))
    assert traces[0] > 60, "they were never shown"
    assert traces[1] < traces[0] / 8


def printed(*lines):
    """Where the ink is, as a function of x and y. Lines are 16 display pixels apart, and repeat downwards."""
    page = Image.new("1", (8 * DISPLAY[0], 8 * 16 * len(lines)))
    for row, line in enumerate(lines):
        ImageDraw.Draw(page).text((40, 8 * 16 * row), line, 1, ImageFont.load_default(8 * 11))
    ink = np.asarray(page)
    return lambda x, y: ink[(8 * y).astype(int) % page.height, (8 * x).astype(int) % page.width]


def test_digits_that_change_are_gone_in_four_frames(model):
    old, new = printed("08:59:58 360 98", "2 400 968 05 36"), printed("11:17:41 717 14", "7 171 147 71 41")

    def scene(x, y, number):
        return paint((old if number < 40 else new)(x, y), (0.4, 1, 0.5), (0.05, 0.08, 0.05))

    vacated = old(*centres()) & ~grown(new(*centres()), 1)
    traces = (play(model, scene, 44)[[39, 43]] - truth(scene, 43))[:, vacated, 1].mean(1)
    assert vacated.sum() > 100 and traces[1] < traces[0] / 8


def left_on_the_page(picture, scene, number):
    """Levels over a page of 0.1, wherever no ink is within two pixels."""
    clear = ~grown(truth(scene, number)[..., 0] > 0.1 * 255 + 1, 2)
    return picture[INNER][clear[INNER], 0] - 0.1 * 255


@pytest.mark.parametrize("speed", [1.5, 3])
def test_credits_that_roll_leave_the_space_between_their_lines_clean(model, speed):
    ink = printed("Lead artist 1998", "Sound and music", "Thanks to all 42")

    def scene(x, y, number):
        return np.where(ink(x, y + speed * number), 0.95, 0.1)

    pictures = play(model, scene, 32)
    traces = np.concatenate([left_on_the_page(pictures[number], scene, number) for number in range(24, 32)])
    assert len(traces) > 4000 and rms(traces) < 0.05 * 0.85 * 255  # a twentieth of the ink's contrast


@pytest.mark.parametrize("speed", [3, 4, 6])
def test_a_dense_list_that_scrolls_quickly_is_not_taken_for_noise(model, speed):
    ink = printed("8038 6090 5886 0839", "9680 3808 0568 8906", "0865 9830 8086 5098")

    def scene(x, y, number):
        return np.where(ink(x, y + speed * number), 0.9, 0.1)

    traces = left_on_the_page(play(model, scene, 40)[39], scene, 39)
    assert len(traces) > 400 and rms(traces) < 0.06 * 0.8 * 255  # a smear leaves a quarter of the ink's contrast


# Light


@pytest.mark.parametrize("light", [20, 500])
def test_a_small_lamp_at_rest_keeps_its_light(model, light):
    def scene(x, y, _):
        return np.where((np.abs(x - 43) < 2) & (np.abs(y - 30.5) < 1.5), light, 0.1 * broad(x, y))

    lamp = np.s_[24:38, 36:50]
    kept = play(model, scene, 80, hdr=True)[-16:, *lamp].mean() / truth(scene, 0)[lamp].mean()
    assert 0.8 < kept < 1.2


@pytest.mark.parametrize("velocity", [(0, 0), (0.55, 0.15)], ids=["at rest", "in a pan"])
def test_stars_keep_their_light(model, velocity):
    """They are 1.4 display pixels wide, so most frames miss each one."""

    def scene(x, y, number):
        x, y = x - velocity[0] * number, y - velocity[1] * number
        return np.where(np.hypot((x + 0.31 * y) % 13.3 - 6, y % 9.7 - 5) < 0.7, 0.9, 0.04)

    settled, sky = np.s_[:, 12:-4, 32:-4], 0.04 * 255
    seen, right = play(model, scene, 64, velocity)[56:], np.array([truth(scene, number) for number in range(56, 64)])
    assert 0.75 < (seen - sky)[settled].sum() / (right - sky)[settled].sum() < 1.25


def emitter_pictures(model, colour, wall, **options):
    """The last 8 of a disc that passes over a grey wall, as displayed."""

    def scene(x, y, number):
        return paint(np.hypot(x - 30.4 - PAN[0] * number, y - 36.3 - PAN[1] * number) < 6, colour, wall)

    return displayed(play(model, scene, 32, PAN, hdr=True, **options)[-8:])


@pytest.mark.parametrize("colour, wall", [((200, 60, 5), 0.3), ((50, 30, 3), 0.04)])
def test_a_warm_emitter_has_no_olive_fringe(model, colour, wall):
    """It looks nearly white. Every pixel must look like some mix of it and the wall, within a twentieth of white."""
    ends = displayed(255 * np.array([colour, [wall] * 3]))
    mixes = np.linspace(*ends, 64)
    pixels = emitter_pictures(model, colour, wall)[:, 16:48, 36:64].reshape(-1, 1, 3)
    assert np.abs(pixels - mixes).max(2).min(1).max() < 255 / 20


@pytest.mark.parametrize("sharpness", [0, 1])
def test_an_emitter_has_no_dark_ring(model, sharpness):
    pictures = emitter_pictures(model, (60, 40, 15), 0.04, sharpness=sharpness)
    assert pictures.max() > 250 and pictures.min() > displayed(255 * 0.04) - 3


@pytest.mark.parametrize("across, down", [(0.29, 0.05), (0.2, 0.23)], ids=["upright", "slanted"])
def test_fine_contrast_neither_grows_nor_fades_at_rest(model, across, down):
    def scene(x, y, _):
        return 0.45 + 0.15 * np.cos(2 * np.pi * (across * x + down * y))

    assert play(model, scene, 400)[-1][INNER].std() == pytest.approx(truth(scene, 0)[INNER].std(), rel=0.1)


# Alpha


@pytest.mark.parametrize("alpha", ["independent", "straight", "premultiplied"])
def test_a_cut_out_and_its_thin_stalk_are_resolved_in_alpha_and_hold_still(model, alpha):
    def stalk(x, y):
        return np.abs(x - 62 - 0.13 * y) < 0.5

    def scene(x, y, _):
        leaf = np.hypot(x - 30, 1.4 * (y - 32)) < 15 + 3 * np.sin(0.7 * y)
        return paint(leaf | stalk(x, y), (0.3, 0.7, 0.2, 1), 0)

    alphas, right, on_stalk = play(model, scene, 80, alpha=alpha)[..., 3], truth(scene, 0)[..., 3], stalk(*centres())
    assert alphas[-1][on_stalk].mean() > 0.7 * right[on_stalk].mean()
    assert psnr(alphas[-1], right) > psnr(alphas[0], right) + 5
    assert shimmer(alphas) < 2


def test_a_mask_that_changes_over_a_still_picture_is_gone_in_eight_frames(model):
    def scene(x, y, number):
        mask = (x + 0.4 * y) % 8 < 4 if number < 48 else (x + 0.4 * y) % 8 >= 4
        return np.dstack([fine(x, y)] * 3 + [mask])

    old, new = truth(scene, 47)[..., 3], truth(scene, 55)[..., 3]
    flipped = np.abs(new - old) > 254
    assert np.abs(play(model, scene, 56)[-1, ..., 3] - new)[flipped].mean() < 255 / 10


# Vectors


def on_ball(x, y, number):
    return np.hypot(x - 22 - 1.7 * number, y - 40 + 0.6 * number) < 15


def ball(x, y, number):
    return np.where(on_ball(x, y, number), fine(x - 1.7 * number, y + 0.6 * number), broad(x, y))


def ball_motion(x, y, number):
    """In display pixels."""
    return paint(on_ball(x, y, number), (-1.7, 0.6), 0.0)


def last_of_ball(model, motion, **options):
    def inputs(x, y, number):
        return {"depth": np.where(on_ball(x, y, number), 0.8, 0.95), "motion": motion(x, y, number)}

    return play(model, ball, 24, inputs=inputs, **options)[-1]


def test_vectors_at_the_displays_size_serve_as_well_as_at_the_renders(model):
    small, large, halved = (
        score(last_of_ball(model, motion), ball, 23)
        for motion in (
            lambda x, y, number: ball_motion(x, y, number) / 2,
            lambda x, y, number: ball_motion(*centres(), number),
            lambda x, y, number: ball_motion(*centres(), number) / 2,
        )
    )
    assert large > small - 0.3 and large > halved + 2


def test_jitter_in_the_vectors_is_taken_out_when_declared(model):
    def jittered(x, y, number):
        before, now = (jitter_offset(max(each, 0), SIZE, DISPLAY) for each in (number - 1, number))
        return ball_motion(x, y, number) / 2 + np.subtract(before, now)

    clean = last_of_ball(model, lambda x, y, number: ball_motion(x, y, number) / 2)
    assert rms(last_of_ball(model, jittered, jittered_motion=True) - clean) < 0.25
    assert rms(last_of_ball(model, jittered) - clean) > 2, "the scene would hide the fault"
