"""Jitter, the presets for temporal models, and the camera matrices."""

import numpy as np
import pytest

from rsr_runtime import (
    InputError,
    jitter_offset,
    jitter_phases,
    jittered_projection,
    render_settings,
    reprojection_matrix,
)

PERSPECTIVE = np.array([[1.2, 0, 0, 0], [0, 2.1, 0, 0], [0, 0, -1.01, -0.4], [0, 0, -1, 0]])
POINT = np.array([0.3, -0.2, -5, 1])


def on_screen(matrix, point=POINT):
    clip = matrix @ point
    return clip[:3] / clip[3]


def test_jitter_is_halton_and_repeats_after_its_phases():
    size, display = (320, 180), (640, 360)
    offsets = [jitter_offset(number, size, display) for number in range(64)]
    np.testing.assert_allclose(offsets[:3], [(0, -1 / 6), (-1 / 4, 1 / 6), (1 / 4, -7 / 18)], atol=1e-12)
    assert offsets[:32] == offsets[32:] and len(set(offsets)) == 32
    assert np.abs(offsets).max() < 0.5 and np.abs(np.mean(offsets, axis=0)).max() < 0.03
    assert [jitter_phases((width, 1), (1920, 1)) for width in (1920, 1280, 640, 0)] == [8, 18, 72, 8]


def test_temporal_settings_are_one_mip_level_sharper():
    assert render_settings((1920, 1080), temporal=True) == ((960, 540), -2)
    assert render_settings((1920, 1080), "native", temporal=True) == ((1920, 1080), -1)
    assert render_settings((1920, 1080), "native") == ((1920, 1080), 0)


@pytest.mark.parametrize("projection", [PERSPECTIVE, np.diag([0.1, 0.2, -0.01, 1])], ids=["perspective", "flat"])
@pytest.mark.parametrize("top_row_first, up", [(False, 1), (True, -1)])
def test_the_projection_moves_the_picture_by_the_jitter(projection, top_row_first, up):
    moved = jittered_projection(projection, (0.25, -0.4), (320, 180), top_row_first=top_row_first)
    pixels = (on_screen(moved) - on_screen(projection)) * (160, 90 * up, 1)
    np.testing.assert_allclose(pixels, (0.25, -0.4, 0), atol=1e-9)


def test_reprojection_finds_a_point_in_the_last_frame():
    view = np.eye(4)
    view[:3, 3] = 0.5, 0.1, -1
    matrix = reprojection_matrix(PERSPECTIVE, PERSPECTIVE @ view)
    np.testing.assert_allclose(on_screen(matrix, [*on_screen(PERSPECTIVE), 1]), on_screen(PERSPECTIVE @ view))


@pytest.mark.parametrize(
    "matrix, cause", [(np.eye(3), "4x4"), (np.zeros((4, 4)), "inverse"), (PERSPECTIVE * np.nan, "NaN")]
)
def test_bad_matrices_are_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        reprojection_matrix(matrix, PERSPECTIVE)
