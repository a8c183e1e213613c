"""What release 0.2.0 stored of temporal models still opens. It wrote all of `stored/temporal2`, by these commands:

    rsr capture clips --clips 2 --seed 3 --display 80x48 --frames 12 --ratio 2 --camera walk
    rsr train clips -o tuned.safetensors --from temporal-fast --steps 30 --batch 2 --crop 32 --rate 0.0005
    rsr export tuned.safetensors --to bundle -o tuned.rsr
    rsr train clips -o stopped.safetensors STOPPED_RUN, with Ctrl-C in the fourth step

`frames.npy` is what its engine made of the second clip with `tuned.safetensors`, in float.
"""

import hashlib
import shutil

import numpy as np
import pytest
from support import ROOT, rsr

from rsr_runtime import Clip, Upscaler
from rsr_runtime.model import load_model
from rsr_runtime.quality.metrics import psnr

STORED = ROOT / "tests" / "stored" / "temporal2"
STOPPED_RUN = "--from temporal-fast --steps 6 --batch 2 --crop 16"
CLIP = STORED / "clips" / "village-0004"


def score(pictures):
    clip = Clip(CLIP)
    return np.mean([psnr(picture, clip.picture("hr", index)) for index, picture in enumerate(pictures)])


def played(model, **options):
    clip = Clip(CLIP)
    with Upscaler(model, output_size=clip.display_size, **options) as upscale:
        return [upscale(frame.colour, **frame.inputs) for frame in clip]


def test_the_clip_gives_the_arrays_that_it_gave():
    clip, digest = Clip(CLIP), hashlib.sha256()
    for index, frame in enumerate(clip):
        for array in (frame.colour, frame.depth, frame.motion, np.float64(frame.jitter), clip.picture("hr", index)):
            digest.update(array.tobytes())
    assert digest.hexdigest().startswith("efd5e14b1c0af42a")


def test_the_fine_tuned_model_scores_as_it_did(backend):
    """The step has changed since, so the pixels differ a little."""
    pictures, earlier = played(STORED / "tuned.safetensors", backend=backend), np.load(STORED / "frames.npy")
    assert score(pictures) == pytest.approx(score(earlier), abs=0.3)
    assert psnr(np.array(pictures), earlier) > score(earlier) + 6, "it is the same model, and not just as good a one"


def test_the_stopped_run_goes_on_from_its_own_weights(tmp_path, capsys):
    output = tmp_path / "stopped.safetensors"
    shutil.copy(STORED / "stopped.safetensors", output)
    shutil.copy(STORED / "stopped.resume", tmp_path / "stopped.safetensors.resume")
    assert rsr("train", STORED / "clips", "-o", output, *STOPPED_RUN.split()) == 0
    assert "6 steps" in capsys.readouterr().out and not (tmp_path / "stopped.safetensors.resume").exists()
    for before, after in zip(load_model(STORED / output.name).nodes, load_model(output).nodes, strict=True):
        for name, weights in before.weights.items():
            assert after.weights[name] == pytest.approx(weights, abs=0.05)
