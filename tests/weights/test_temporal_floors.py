"""The shipped temporal models keep their picture on the clips of real games."""

from statistics import fmean

import pytest
from support import shared

from rsr_runtime import Clip
from rsr_runtime.data.clips import find_clips
from rsr_runtime.model import load_model
from rsr_runtime.quality.evaluation import without_border
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.quality.trials import Contestants, Outsider

MEAN_GAINS = {"temporal-fast": 1.95, "temporal-balanced": 2.2}  # dB over bicubic: just under what these weights give
LEAD_OVER_FSR2 = 1.5


@pytest.fixture(scope="module")
def scores():
    """For each clip, each method's PSNR."""
    fsr2, results = Outsider(shared("data", "fsr2"), several_sets=True), []
    with Contestants({name: load_model(name) for name in MEAN_GAINS}, {}) as contestants:
        for clip in map(Clip, find_clips(shared("data", "clips"))):
            frames = [
                {
                    name: psnr(without_border(picture), without_border(trial.truth))
                    for name, picture in (trial.pictures | {"FSR 2": fsr2.picture(trial, clip.folder)}).items()
                }
                for trial in contestants.try_clip(clip, clip.depth_convention)
            ]
            results.append({name: fmean(frame[name] for frame in frames) for name in frames[0]})
    return results


@pytest.mark.parametrize("name", MEAN_GAINS)
def test_a_shipped_model_gains_over_bicubic_and_leads_fsr_2_on_every_clip(name, scores):
    assert fmean(clip[name] - clip["bicubic"] for clip in scores) > MEAN_GAINS[name]
    assert min(clip[name] - clip["FSR 2"] for clip in scores) > LEAD_OVER_FSR2
