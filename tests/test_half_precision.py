"""Half precision: the proof behind the default, and whom the default applies to."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import levels_apart, random_model, sample_frame
from temporal_support import last_picture, played, rough_frames
from test_parity import TOLERANCE, error

from rsr_runtime import Upscaler
from rsr_runtime.model import load_model
from rsr_runtime.plan import PixelFormat, Traits, Variant, fusion, tile_steps
from rsr_runtime.runtime.options import read_options
from rsr_runtime.runtime.probe import probe_frame
from rsr_runtime.runtime.winners import PROVEN_IN_HALF, choose_variant
from rsr_runtime.training.reference import reference_picture


def default_precision(model, element="UINT8", vector_width=0, **options):
    device = SimpleNamespace(traits=Traits(vector_width=vector_width), identity="untuned")
    return choose_variant(device, model, read_options(model, options), PixelFormat(element)).precision


@pytest.mark.parametrize("name", PROVEN_IN_HALF)
def test_half_storage_keeps_a_proven_model_within_a_level(name):
    """In GLSL, since Mesa cuts floats to halves where OpenCL rounds them. Full sharpening magnifies each error most."""
    model = load_model(name)
    frame, depth = probe_frame(model, 80, 48)
    frame = np.vstack([frame, sample_frame()[:48, :80]])
    depth = None if depth is None else np.vstack([depth, depth])
    with Upscaler(model, backend="glsl", sharpness=1) as upscale:
        for size in [(160, 192), (123, 141)] if name == "fast" else [(160, 192)]:
            picture = upscale(frame, depth, output_size=size)
            assert upscale._pipeline.schedule.plan.variant.precision == "half-storage"
            exact = np.rint(255 * reference_picture(model, frame / 255, depth, 1, size))
            assert levels_apart(picture, exact) <= 1 and np.mean(picture != exact) < 0.2


def test_the_default_is_for_those_weights_and_8_bit_frames_on_a_gpu_alone():
    model, retrained = load_model("balanced"), load_model("balanced")
    retrained.nodes[2].weights["weight"][0, 0, 0, 0] += 1e-3
    assert default_precision(model) == "half-storage"
    others = [
        default_precision(retrained),
        default_precision(load_model("syenet-x2")),
        default_precision(model, "UINT16"),
        default_precision(model, "FLOAT16"),
        default_precision(model, vector_width=8),
        default_precision(model, precision="float"),
        default_precision(model, plan="layered"),
    ]
    assert set(others) == {"float"}


def test_winograds_kernel_matches_in_fp32(monkeypatch):
    """Half arithmetic would hide a small mistake, and few devices without a GPU have it."""
    as_half = fusion.takes_winograd
    for module in (fusion, tile_steps):
        monkeypatch.setattr(module, "takes_winograd", lambda stage, _: as_half(stage, Variant(precision="half")))
    with Upscaler(random_model("rendersr"), backend="opencl", variant=Variant()) as upscale:
        for size in [(1, 1), (37, 45)]:
            assert error(upscale, *size) < TOLERANCE
        steps = upscale._pipeline.schedule.plan.steps
    assert any("tiles/conv_winograd.cl" in section.files for step in steps for section in step.sections)


def test_a_temporal_model_with_half_storage_stays_within_a_level():
    colour = sample_frame()[:30, :40]
    calls = [call | {"frame": colour / np.float32(255)} for call in rough_frames((40, 30), 4)]
    expected, _ = played(load_model("temporal-fast"), (71, 53), calls)
    with Upscaler("temporal-fast", backend="glsl", precision="half", output_size=(71, 53)) as upscale:
        assert 1e-5 < levels_apart(last_picture(upscale, calls), expected) < 1 / 255
