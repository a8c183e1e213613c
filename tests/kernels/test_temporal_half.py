"""The cell kernel in half arithmetic, which only Vulkan runs without a GPU."""

import numpy as np
import pytest
from analytic_scenes import MODELS, draw, fine, truth
from sdk_tools import exported, temporal_model, temporal_stream
from temporal_support import played, rough_frames

from rsr_runtime import jitter_offset
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.runtime.tolerance import Tolerance, compare

SIZE, DISPLAY, INNER = (16, 8), (32, 16), np.s_[2:14, 2:30]  # one work-group
SCORED = 32  # of the last frames


def test_random_weights_match_pytorch(temporal_bundle, runner):
    for size, display in [((33, 17), (33, 17)), ((31, 20), (47, 58)), ((70, 45), (141, 90))]:
        calls = [call | {"frame": np.uint8(255 * call["frame"])} for call in rough_frames(size)]
        picture = runner.frames("vulkan", temporal_bundle, temporal_stream(calls), size, display)[-1, ..., :3]
        check = compare(picture, played(temporal_model(), display, calls)[0], Tolerance(2, 0.35))
        assert runner.precision == "half" and check.passed, f"{size}: {check}"


def panning(velocity, count):
    """The scene, and the stream of its renders."""

    def scene(x, y, number):
        x, y = x - velocity[0] * number, y - velocity[1] * number
        return np.dstack([fine(x, y), fine(y, x), 0.3 * fine(x + 1, y)])

    calls = []
    for number in range(count):
        jitter = jitter_offset(number, SIZE, DISPLAY)
        y, x = 2 * (np.mgrid[: SIZE[1], : SIZE[0]] + 0.5 - np.reshape(jitter[::-1], (2, 1, 1)))
        frame, motion = np.uint8(255 * draw(scene, x, y, number) + 0.5), np.full((*x.shape, 2), velocity) / -2
        calls.append({"frame": frame, "depth": np.full(x.shape, 0.95), "motion": motion, "jitter": jitter})
    return scene, temporal_stream(calls)


@pytest.mark.parametrize("name", MODELS)
def test_halves_score_as_floats_do_in_slow_pans_and_after_2000_frames(name, runner, tmp_path):
    bundle = exported(tmp_path, name, "--api", "vulkan")
    for velocity, count in [((0, 0), 2000), ((0.01, -0.004), 300), ((-0.1, 0.05), 100)]:
        scene, stream = panning(velocity, count)
        right, scores = np.array([truth(scene, number) for number in range(count - SCORED, count)]), {}
        for options in ((), ("--float",)):
            pictures = runner.frames("vulkan", bundle, stream, SIZE, DISPLAY, *options)[-SCORED:, ..., :3]
            scores[runner.precision] = psnr(pictures[:, *INNER], right[:, *INNER])
        allowed = 0.11 if count == 2000 else 0.06  # the shipped weights lose up to 0.087 and 0.043
        assert scores["half"] > scores["float"] - allowed, (velocity, scores)
