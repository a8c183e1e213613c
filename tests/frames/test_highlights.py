"""HDR: a highlight keeps its light, and keeps it to itself."""

import numpy as np
import pytest
from support import noise, sample_frame

from rsr_runtime import Upscaler, jitter_offset
from rsr_runtime.frames.colour import decode_srgb, encode_hdr, tone_map
from rsr_runtime.model import GraphBuilder, Model
from rsr_runtime.plan import Variant
from rsr_runtime.quality.metrics import bicubic


def night(side=24):
    return np.full((side, side, 3), 0.05, np.float32)


def test_a_bulb_keeps_its_light_inside_its_own_footprint(backend):
    with Upscaler("fast", backend=backend, hdr=True) as upscale:
        for light, side in [(30, 1), (2000, 1), (2000, 2), ((900, 40, 2), 3)]:
            for scale in (2, 1.5, 3):
                frame = night()
                frame[11 : 11 + side, 11 : 11 + side] = light
                large = upscale(frame, output_size=(int(24 * scale),) * 2)
                assert large.mean() == pytest.approx(frame.mean(), rel=0.03) and large.max() <= frame.max()
                footprint = slice(int(11 * scale), int(np.ceil((11 + side) * scale)))
                large[footprint, footprint] = 0
                assert large.max() < 0.5, "a ring that a tone map shows as white would fatten the bulb"


@pytest.mark.parametrize("model", ["fast", "balanced"])
@pytest.mark.parametrize("bulbs, least_gain", [(0, 0), (30, -0.5)])
def test_an_aliased_night_holds_up_beside_bicubic(model, bulbs, least_gain):
    """Scored after a tone map. Bicubic comes after it too and keeps no light, which gives it the lead at bulbs."""
    fine = (decode_srgb(sample_frame()[:120, :200] / 255) * 0.5).astype(np.float32).repeat(4, 0).repeat(4, 1)
    rng, (rows, columns) = np.random.default_rng(0), np.indices(fine.shape[:2])
    for y, x, radius in rng.uniform((0, 0, 5), (480, 800, 16), (bulbs, 3)):
        fine[np.hypot(rows - y, columns - x) < radius] = 500, 400, 200
    mean = (fine / (1 + fine)).reshape(120, 4, 200, 4, 3).mean((1, 3))
    frame, truth = np.ascontiguousarray(fine[4::8, 4::8]), tone_map(mean / (1 - mean)).astype(float)
    with Upscaler(model, hdr=True) as upscale:
        ours = np.mean((tone_map(upscale(frame)) - truth) ** 2)
    assert 10 * np.log10(np.mean((bicubic(tone_map(frame), 200, 120) - truth) ** 2) / ours) > least_gain


def test_the_trainers_curve_is_the_one_that_networks_see(backend):
    frame = (2 ** (26 * noise(12, 12) - 10)).astype(np.float32)
    graph = GraphBuilder()
    graph.add("picture", "resize", graph.add("same", "add", "colour"), factor=2)
    with Upscaler(Model(("colour",), graph.nodes), backend=backend, hdr=True, plan="layered") as upscale:
        upscale(frame)
        assert np.abs(255 * upscale.layer_outputs()["same"] - encode_hdr(frame)).max() < 0.51


@pytest.mark.parametrize("sharpness", [0, 0.5])
def test_row_and_tile_kernels_agree(opencl, sharpness):
    frame = (2 ** (14 * noise(21, 37) - 7)).astype(np.float32)
    with (
        Upscaler("fast", hdr=True, sharpness=sharpness) as default,
        Upscaler("fast", hdr=True, sharpness=sharpness, variant=Variant("tiles")) as tiles,
    ):
        for size in [(74, 42), (39, 22), (101, 50)][: 1 if sharpness else None]:
            np.testing.assert_allclose(default(frame, output_size=size), tiles(frame, output_size=size), 2e-3, 1e-4)


@pytest.mark.parametrize("model", ["temporal-fast", "temporal-balanced"])
def test_a_temporal_model_keeps_a_highlight_and_adds_nothing_to_it(model):
    frame, still = night(), {"depth": np.full((24, 24), 0.9, np.float32), "motion": np.zeros((24, 24, 2), np.float32)}
    frame[9:11, 9:11] = 500  # a light of this size covers the same samples at every jitter
    with Upscaler(model, hdr=True, output_size=(40, 40)) as upscale:
        jitters = (jitter_offset(index, (24, 24), (40, 40)) for index in range(8))
        peaks = [upscale(frame, jitter=jitter, **still).max() for jitter in jitters]
    assert peaks[-1] > 20 and max(peaks) < 510, peaks  # a half float on the curve is right to 2% there
