"""Which end of a depth buffer is near, told from what hides what."""

import numpy as np
import pytest

from rsr_runtime import jitter_offset
from rsr_runtime.quality.depth_order import greater_is_farther, uncovered_votes
from rsr_runtime.quality.sampling import pixel_places

SIZE = 160, 160
NEAR, FAR = 0.4, 0.6  # neither crowds an end, so only the votes can tell


def disc(x, y):
    return np.hypot(x, y) < 40


def spokes(x, y):
    """Thinner than a pixel, so that the samples catch them only now and then."""
    return (x + 0.3 * y) % 9 < 0.6


def order(shape, growth, turned):
    """The shape grows about the middle by this factor in each frame, before a still wall."""
    votes, last = np.zeros(2, int), None
    for number in range(24):
        jitter = np.array(jitter_offset(number, SIZE, (320, 320)))
        places = pixel_places(*SIZE) - jitter - 80
        on_shape = shape(*(places / growth**number).transpose(2, 0, 1))
        depth = np.where(on_shape != turned, NEAR, FAR)
        if last:
            flow = on_shape[..., None] * places * (1 / growth - 1) + last[1] - jitter
            votes += uncovered_votes(depth, last[0], flow)
        last = depth, jitter
    answer = greater_is_farther(votes, depth)
    return answer and answer[0]


@pytest.mark.parametrize("turned", [False, True])
def test_a_thing_that_draws_away_shows_which_end_is_near(turned):
    assert order(disc, 0.97, turned) is (not turned)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("shape", [disc, spokes])
def test_a_thing_that_comes_nearer_uncovers_nothing_and_so_tells_nothing(shape, turned):
    assert order(shape, 1.02, turned) is None
