"""What a single-frame network is shown in training, and how its errors are weighed."""

import numpy as np
import pytest
import torch
from support import noise_bytes

from rsr_runtime.model import load_model
from rsr_runtime.quality.pairs import PairSpec
from rsr_runtime.training import losses
from rsr_runtime.training.batches import Batches
from rsr_runtime.training.checkpoint import Checkpoint, Settings
from rsr_runtime.training.cluster import Cluster
from rsr_runtime.training.dataset import Dataset, StoredPair
from rsr_runtime.training.graph_network import GraphNetwork
from rsr_runtime.training.recipe import Recipe
from rsr_runtime.training.trainer import Trainer

CPU = torch.device("cpu")


def dataset(spec, sources, folders=None, targets=None):
    """Each truth repeats its input's pixels, and depth is the sum of their channels. Errors number the pairs."""
    content, pairs = bytearray(), []
    for number, source in enumerate(sources):
        target = targets[number] if targets else source[..., :3].astype(np.uint8)
        target = target if targets else target.repeat(spec.scale, 0).repeat(spec.scale, 1)
        offsets = []
        for array in (source, target, source.sum(2).astype(np.float16)):
            offsets.append(len(content))
            content += array.tobytes() + bytes(-array.nbytes % 8)
        pairs.append(StoredPair(folders[number] if folders else 0, source.shape[:2], *offsets, number))
    return Dataset(spec, np.frombuffer(content, np.uint8), pairs, [])


def batches(data, margin=0, **recipe):
    return Batches(data, Recipe(**{"steps": 1, "batch": 64, "crop": 8} | recipe), margin, CPU, [0])


@pytest.mark.parametrize("task, scale, margin", [("game", 2, 3), ("sr", 4, 0), ("lowlight", 1, 0), ("isp", 2, 0)])
def test_input_and_truth_stay_together_through_every_flip_and_turn(task, scale, margin):
    channels, dtype, white = (4, np.uint16, 4095) if task == "isp" else (3, np.uint8, 255)
    sources = [noise_bytes(*size, channels).astype(dtype) for size in ((17, 23), (31, 15))]
    pixels, target, _ = batches(dataset(PairSpec(task, scale), sources), margin).draw()
    inner = pixels[:, :3, margin : margin + 8, margin : margin + 8] * white
    assert torch.equal(inner.repeat_interleave(scale, 2).repeat_interleave(scale, 3).round(), (target * 255).round())


def test_depth_follows_its_frame_and_all_eight_turns_come():
    y, x = np.mgrid[:14, :19]
    source = np.dstack([y + 8 * x] * 3).astype(np.uint8)
    pixels, *_ = batches(dataset(PairSpec(with_depth=True), [source]), 2).draw()
    assert torch.equal(pixels[:, 3], (pixels[:, :3] * 255).sum(1).round())
    assert len({(int(crop[1, 0] - crop[0, 0]), int(crop[0, 1] - crop[0, 0])) for crop in pixels[:, 3]}) == 8


def test_a_low_light_crop_shows_most_of_its_picture():
    ramp = np.tile(np.arange(200, dtype=np.uint8)[:, None], (200, 1, 3))
    pixels, *_ = batches(dataset(PairSpec("lowlight", 1), [ramp]), crop=16).draw()
    assert ((pixels.amax((1, 2, 3)) - pixels.amin((1, 2, 3))) * 255 > 60).all()


def test_exposure_jitter_moves_the_input_alone():
    grey = np.full((16, 16, 3), 16, np.uint8)
    pixels, target, _ = batches(dataset(PairSpec("lowlight", 1), [grey]), batch=400, exposure_jitter=1).draw()
    assert (pixels / target).log2().std() == pytest.approx(1, abs=0.1) and target.log2().std() < 0.15


@pytest.mark.parametrize("shares, expected", [((), [1 / 2, 1 / 8, 3 / 8]), ((1, 4), [0.2, 0.2, 0.6])])
def test_folders_keep_their_shares_whichever_frames_are_favoured(shares, expected):
    drawing = batches(dataset(PairSpec(), [noise_bytes(8, 8, 3)] * 3, [0, 1, 1]), batch=2000, shares=shares)
    drawing.favour(np.array([9, 1, 3]))
    assert np.bincount(drawing.draw().baseline_error.int()) / 2000 == pytest.approx(expected, abs=0.03)


def test_frames_on_which_the_network_gains_least_are_drawn_most(tmp_path):
    network, source = GraphNetwork(load_model("fast")), noise_bytes(24, 24, 3) // 2 + 64
    pixels = torch.tensor(source / np.float32(255)).permute(2, 0, 1)[None]
    easy, hard = network(pixels), torch.nn.functional.interpolate(pixels, scale_factor=2, mode="bicubic")
    targets = [(255 * each[0].permute(1, 2, 0)).round().clamp(0, 255).byte().numpy() for each in (easy, hard)]
    checkpoint = Checkpoint(Settings({}, [], Recipe(steps=1, batch=200, crop=8, hard_frames=True), None))
    trainer = Trainer(network, dataset(PairSpec(), [source] * 2, targets=targets), checkpoint, tmp_path, Cluster(CPU))
    assert next(trainer._batches([0])).baseline_error.mean() > 0.7


def test_the_relative_loss_weighs_by_the_frames_baseline_and_by_bare_paper():
    paper, rough = torch.ones(1, 3, 8, 8), torch.tensor(noise_bytes(1, 3, 8, 8)) / 255

    def loss(target, baseline_error):
        return float(losses.relative(target - 0.1, target, torch.tensor([baseline_error])))

    assert [loss(rough, 0.01), loss(rough, 0.04), loss(paper, 0.01)] == pytest.approx([1, 0.25, 6], rel=0.01)
    assert np.isfinite(loss(paper, 0.0))


def test_the_detail_loss_sees_noise_that_a_wrong_exposure_hides():
    generator = torch.Generator().manual_seed(0)
    target = torch.linspace(0.2, 0.8, 32).expand(1, 3, 32, 32)
    dim, noisy = 0.7 * target, 0.7 * target + 0.02 * torch.randn(target.shape, generator=generator)
    plain, detailed = (losses.LOSSES[name] for name in ("log", "log+detail"))
    assert plain(noisy, target) - plain(dim, target) < 0.05
    assert detailed(noisy, target) - detailed(dim, target) > 3
