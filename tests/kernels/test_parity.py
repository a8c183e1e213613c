"""Every kernel against PyTorch in double precision, on random weights."""

import dataclasses

import numpy as np
import pytest
import torch
from parity_support import TOLERANCE, error, upscaler
from support import levels_apart, limited, noise, noise_bytes, random_model

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.frames.depth import encode_depth
from rsr_runtime.plan import Traits, Variant, rows, source
from rsr_runtime.runtime.winners import candidates
from rsr_runtime.training.architectures import build_network
from rsr_runtime.training.batches import to_tensor
from rsr_runtime.training.reference import reference_layers, reference_picture

KINDS = ["rendersr", "tier", "everything"]
SIZES = [(1, 1), (1, 9), (6, 1), (17, 33), (75, 262)]  # the last has several tiles, strips and jobs
ENGINES = [("opencl", "rows"), ("opencl", "tiles"), ("opencl", "layered"), ("glsl", "tiles"), ("glsl", "layered")]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("backend, shape", ENGINES)
def test_floats_and_bytes_match(backend, shape, kind):
    model = random_model(kind)
    with upscaler(model, backend, shape) as upscale:
        for size in SIZES:
            assert error(upscale, *size) < TOLERANCE, size
        upscale.sharpness = 0.7
        for size in SIZES:
            frame, depth = noise_bytes(*size, 3), noise(*size, 1)[..., 0]
            assert (
                levels_apart(upscale(frame, depth), np.rint(255 * reference_picture(model, frame / 255, depth, 0.7)))
                <= 1
            )


@pytest.mark.parametrize("kind", KINDS)
def test_every_layer_matches(backend, kind):
    frame, depth = noise(17, 33), noise(17, 33, 1)[..., 0]
    with upscaler(random_model(kind), backend, "layered") as upscale:
        upscale(frame, depth)
        layers = upscale.layer_outputs()
    for name, expected in reference_layers(upscale.model, frame, depth).items():
        assert levels_apart(layers[name], expected) < TOLERANCE, name


@pytest.mark.parametrize(
    "name, options",
    [
        ("rendersr", {}),
        ("rendersr", {"widths": [10], "colour_space": "ycbcr", "depth": True}),
        ("rendersr", {"widths": [10], "colour_space": "y", "form": "convrep"}),
        ("balanced", {"form": "convrep-merged", "depth": True}),
    ],
)
def test_an_exported_network_matches_the_module_that_was_trained(name, options):
    torch.manual_seed(0)
    network = build_network(name, **options).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.01 * torch.randn_like(parameter)
    frame, depth = noise(19, 23), noise(19, 23, 1)[..., 0]
    pixels = np.dstack([frame, encode_depth(depth)]) if options.get("depth") else frame
    expected = network(to_tensor(pixels[None]))[0].permute(1, 2, 0).clamp(0, 1).numpy()
    with Upscaler(network.to_model()) as upscale:
        assert levels_apart(upscale(frame, depth), expected) < TOLERANCE


def test_rendersr_has_the_papers_parameter_counts():
    assert [build_network("rendersr", depth=depth).to_model().parameter_count for depth in (False, True)] == [
        40451,
        41027,
    ]


@pytest.mark.parametrize("shape", ["rows", "tiles", "layered"])
def test_a_full_frame_on_all_cores_matches_and_repeats_exactly(shape):
    with upscaler(random_model("tier"), "opencl", shape) as upscale:
        assert error(upscale, 540, 960) < TOLERANCE
        first = upscale(noise(540, 960))
        upscale(noise(540, 960, seed=5))
        assert np.array_equal(upscale(noise(540, 960)), first)


@pytest.mark.parametrize("kind", ["rendersr", "everything"])
@pytest.mark.parametrize("width", [4, 8, 16])
def test_row_kernels_match_at_every_vector_width(kind, width):
    with limited(upscaler(random_model(kind), "opencl", "rows"), vector_width=width) as upscale:
        assert error(upscale, 75, 262) < TOLERANCE
        frame, depth = noise_bytes(9, 131, 3), noise(9, 131, 1)[..., 0]
        assert (
            levels_apart(upscale(frame, depth), np.rint(255 * reference_picture(upscale.model, frame / 255, depth)))
            <= 1
        )


@pytest.mark.parametrize("kind, width", [("rendersr", 4), ("tier", 16), ("everything", 8)])
def test_the_taller_steps_of_wide_networks_match(kind, width, monkeypatch):
    monkeypatch.setattr(rows, "TALL_STEPS_FROM", 0)
    with limited(upscaler(random_model(kind), "opencl", "rows"), vector_width=width) as upscale:
        for size in [*SIZES, (140, 530)]:
            assert error(upscale, *size) < TOLERANCE, size
        assert upscale._lane.pipeline.schedule.plan.steps[0].defines["STEP_ROWS"] == 6
        assert error(upscale, 75, 262, (400, 100)) < TOLERANCE  # enlarging keeps to four rows


@pytest.mark.parametrize("kind, width, sharpness", [("tier", 4, 0), ("tier", 16, 0.5), ("everything", 8, 0.5)])
def test_strips_enlarge_to_any_size(kind, width, sharpness):
    rng = np.random.default_rng(0)
    with limited(upscaler(random_model(kind), "opencl", "rows", sharpness=sharpness), vector_width=width) as upscale:
        for height, columns in [*SIZES, (140, 20)]:
            for ratios in [(1, 1), (1.13, 1.5), rng.uniform(1, 3, 2), (9, 1)]:
                size = max(int(columns * ratios[0]), 2), int(height * ratios[1])  # PyTorch errs at a width of 1
                assert error(upscale, height, columns, size) < (3e-3 if sharpness else TOLERANCE), size
                assert "resample" not in upscale.timings.steps[-1].name


@pytest.mark.parametrize("name", ["syenet-lowlight", "syenet-isp"])
def test_gated_models_take_any_output_size(name):
    """Their last launch may touch none of the caller's pictures."""
    frame = noise(24, 24) if name == "syenet-lowlight" else noise(24, 24, 4)
    with upscaler(name, "opencl", "rows") as upscale:
        mean = upscale(frame).mean()
        for size in [(61, 50), (9, 7), (1, 1)]:
            picture = upscale(frame, output_size=size)
            assert picture.shape == (*size[::-1], 3) and picture.mean() == pytest.approx(mean, abs=0.03)


@pytest.mark.parametrize("variant", candidates(Traits(vector_width=16), ()) + candidates(Traits(), ("float",)), ids=str)
def test_every_variant_that_the_tuner_tries_matches(variant):
    with upscaler(random_model("tier"), "opencl", variant) as upscale:
        assert error(upscale, 41, 530) < TOLERANCE


@pytest.mark.parametrize("kind", KINDS)
def test_tiles_fit_the_smallest_gpu(backend, kind):
    with limited(
        upscaler(random_model(kind), backend, Variant(group_size=256)), shared_memory=16384, group_size=128
    ) as upscale:
        assert error(upscale, 37, 45) < TOLERANCE
        assert all(
            step.shared_bytes <= 16384 and step.group_size <= 128 for step in upscale._lane.pipeline.schedule.plan.steps
        )


@pytest.mark.parametrize(
    "kind, size", [("everything", None), ("everything", (101, 217)), ("tier", (5, 9)), ("rendersr", (67, 149))]
)
@pytest.mark.parametrize("backend, shape", ENGINES[:4])
def test_bands_leave_no_seam(backend, shape, kind, size, monkeypatch):
    with limited(upscaler(random_model(kind), backend, shape, sharpness=0.5), buffer_limit=100_000) as upscale:
        monkeypatch.setattr(Device, "kind", "discrete GPU")  # so that frames are copied, a band at a time
        assert error(upscale, 83, 45, size) < 3e-3  # CAS takes a square root near black and white
        upscale.sharpness = 0
        assert error(upscale, 83, 45, size) < TOLERANCE
        assert len(upscale._lane.pipeline.schedule.bands) > 1


def test_half_storage_stays_within_a_level(backend):
    model = dataclasses.replace(random_model("rendersr"), precisions=("half-storage",))
    with Upscaler(model, backend=backend, precision="half") as upscale:
        assert 1e-5 < error(upscale, 37, 45) < 1 / 255


def test_half_arithmetic_stays_close():
    if "half" not in choose_device().precisions:
        pytest.skip("this OpenCL device does not compute in half precision")
    with upscaler(random_model("rendersr"), "opencl", Variant(precision="half")) as upscale:
        assert 1e-5 < error(upscale, 37, 45) < 2 / 255


# PTX's mma.m16n8k16, from the fragment layout in its manual, with local memory in the place of the warp's registers.
EMULATED_MMA = """
FUNCTION float4 mma(PARAMETERS float4 sums, uint2 upper, uint2 lower, uint2 column) {
    int item = get_local_id(0), warp = item / 32 * 32, g = item % 32 / 4, t = item % 4;
    staging[3 * item] = vloada_half4(0, (private half *)&upper);
    staging[3 * item + 1] = vloada_half4(0, (private half *)&lower);
    staging[3 * item + 2] = vloada_half4(0, (private half *)&column);
    BARRIER;
    for (int k = 0; k < 4; k++) {
        local float4 *row = staging + 3 * (warp + 4 * g + k);
        float4 even = staging[3 * (warp + 8 * t + k) + 2], odd = staging[3 * (warp + 8 * t + 4 + k) + 2];
        sums += (float4)(dot(row[0], even), dot(row[0], odd), dot(row[1], even), dot(row[1], odd));
    }
    BARRIER;
    return sums;
}
#undef STAGING_SIZE
#define STAGING_SIZE (3 * GROUP_SIZE)
"""


def test_the_tensor_core_kernel_matches_with_its_instruction_emulated(monkeypatch):
    real = source.read_source
    monkeypatch.setattr(source, "read_source", lambda name: EMULATED_MMA if name == "tiles/mma.cl" else real(name))
    variant = dataclasses.replace(Variant(precision="tensor"), shared_memory=2048)
    with upscaler(random_model("rendersr"), "opencl", variant) as upscale:
        assert 1e-5 < error(upscale, 21, 37) < 1 / 255
