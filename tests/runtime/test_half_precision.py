"""Half precision: the proof behind the default, and whom the default applies to."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from parity_support import TOLERANCE, error
from support import levels_apart, random_model, sample_frame
from temporal_support import last_picture, played, rough_frames

from rsr_runtime import BuildError, Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.plan import PixelFormat, Traits, Variant, fusion, source, tile_steps
from rsr_runtime.runtime.options import read_options
from rsr_runtime.runtime.probe import probe_frame
from rsr_runtime.runtime.tuner import Tuner
from rsr_runtime.runtime.winners import choose_variant, write_winner
from rsr_runtime.training.half_precision import with_safe_precisions
from rsr_runtime.training.reference import reference_picture

GAME_MODELS = ("fast", "balanced", "quality", "rendersr", "rendersr-depth")
EVERY = ("float", "half-storage", "half", "tensor")


def vouching(name, *precisions):
    return dataclasses.replace(load_model(name), precisions=precisions)


def chosen(model, element="UINT8", has=EVERY, vector_width=0, **options):
    device = SimpleNamespace(traits=Traits(vector_width=vector_width), identity="a GPU", precisions=has)
    return choose_variant(device, model, read_options(model, options), PixelFormat(element)).precision


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_file_vouches_for_what_its_weights_pass_in(name):
    model = load_model(name)
    assert set(model.precisions) <= set(with_safe_precisions(model).precisions)
    assert bool(model.precisions) == (model.task in ("game", "temporal"))
    assert "half" in model.precisions or not (model.temporal or name in ("fast", "balanced"))


@pytest.mark.parametrize("name", ["fast", "temporal-fast"])
def test_weights_that_give_the_same_picture_through_huge_features_are_not_vouched_for(name):
    model = load_model(name)
    first = next(node for node in model.nodes if node.op == "conv")
    for key in first.weights.keys() - {"slope"}:
        first.weights[key][...] *= 2**13
    for node in model.nodes:
        if node.op == "conv" and node.inputs == (first.name,):
            node.weights["weight"][...] /= 2**13
    assert with_safe_precisions(model).precisions == ()


@pytest.mark.parametrize("name", GAME_MODELS)
def test_half_storage_really_keeps_a_model_within_a_level(name):
    """In GLSL, since Mesa cuts floats to halves where OpenCL rounds them. Full sharpening magnifies each error most."""
    model = load_model(name)
    frame, depth = probe_frame(model, 96, 48)
    frame = np.vstack([frame, sample_frame()[:48, :96]])
    depth = None if depth is None else np.vstack([depth, depth])
    with Upscaler(model, backend="glsl", sharpness=1) as upscale:
        for size in [(192, 192), (123, 141)] if name == "fast" else [(192, 192)]:
            picture = upscale(frame, depth, output_size=size)
            assert upscale.kernel_precision == "half-storage"
            exact = np.rint(255 * reference_picture(model, frame / 255, depth, 1, size))
            assert levels_apart(picture, exact) <= 1 and np.mean(picture != exact) < 0.2


def test_the_default_is_the_fastest_that_the_device_has_and_the_file_vouches_for():
    model, temporal = vouching("balanced", *EVERY[1:]), vouching("temporal-fast", *EVERY[1:])
    assert chosen(model) == chosen(temporal) == chosen(temporal, "FLOAT16", hdr=True) == "half"
    assert chosen(model, "FLOAT32", precision="half") == "half"
    assert chosen(model, has=EVERY[:2]) == chosen(vouching("balanced", "half-storage", "tensor")) == "half-storage"
    others = [
        chosen(vouching("balanced")),
        chosen(vouching("balanced"), precision="half"),
        chosen(vouching("temporal-fast")),
        chosen(model, "UINT16"),
        chosen(model, "FLOAT16"),
        chosen(model, vector_width=8),
        chosen(temporal, precision="float"),
        chosen(model, plan="layered"),
    ]
    assert set(others) == {"float"}


def test_a_tuned_precision_is_kept_to_eight_bit_frames_and_files_that_vouch_for_it():
    model = vouching("fast", *EVERY[1:])
    write_winner("a GPU", model, False, Variant(precision="tensor"))
    assert chosen(model) == "tensor"
    assert chosen(model, "UINT16") == chosen(vouching("fast")) == chosen(model, precision="float") == "float"


def test_no_setting_overflows_the_low_light_model_on_pure_blue():
    model, frame = load_model("syenet-lowlight"), np.zeros((16, 16, 3), np.uint8)
    frame[4:12, 4:12, 2] = 255
    with Upscaler(model, backend="glsl", precision="half") as upscale:
        assert levels_apart(upscale(frame), np.rint(255 * reference_picture(model, frame / 255))) <= 1
    assert {variant.precision for variant in Tuner(model, (8, 8), {"backend": "glsl"}).variants} == {"float"}
    assert (probe_frame(model, 96, 16)[0][:, 80:] == (0, 0, 255)).all(), "the probes hold that patch"


def test_a_driver_that_fails_at_half_arithmetic_gets_fp32(opencl, monkeypatch, caplog):
    real, model = source.read_source, vouching("fast", "half")
    broken = "\n#if HALF_MATH\n#error no\n#endif\n"
    monkeypatch.setattr(source, "read_source", lambda name: real(name) + broken * (name == "tiles/geometry.cl"))
    monkeypatch.setattr(Device, "precisions", property(lambda _: EVERY))
    with Upscaler(model, backend="opencl", precision="half") as upscale:
        upscale(sample_frame()[:9, :9])
        assert upscale.kernel_precision == "float" and "using fp32" in caplog.text
    with Upscaler(model, backend="opencl", variant=Variant(precision="half")) as upscale, pytest.raises(BuildError):
        upscale(sample_frame()[:9, :9])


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
