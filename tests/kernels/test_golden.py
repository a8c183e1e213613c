"""SYENet against its official code's outputs, and CAS against AMD's shader."""

import dataclasses
import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import identity_model, levels_apart, refusal, rsr, shared

from rsr_runtime import Upscaler
from rsr_runtime.model import Node, read_model
from rsr_runtime.training import losses
from rsr_runtime.training.architectures import build_network
from rsr_runtime.training.convrep import ConvRep
from rsr_runtime.training.importer import import_checkpoint
from rsr_runtime.training.syenet import QuadraticUnit, SyeNetX2

TASKS = ["sr_x2", "sr_x4", "lle", "isp"]


def golden(task, part):
    return shared("golden", "syenet", f"{task}_{part}.safetensors")


def assert_close(actual, expected, tolerance, of_peak=False):
    assert actual.shape == expected.shape
    assert (actual - expected).abs().max() <= tolerance * (expected.abs().max() if of_peak else 1)


@pytest.mark.parametrize("task", TASKS)
def test_fusing_gives_the_slim_form(task):
    network, slim = import_checkpoint(golden(task, "train")), load_file(golden(task, "slim"))
    fused = network.state_dict()
    factors = {f"{name}.block2": unit.q for name, unit in network.named_modules() if isinstance(unit, QuadraticUnit)}
    for name, module in network.named_modules():
        if isinstance(module, ConvRep):
            fused[f"{name}.weight"], fused[f"{name}.bias"] = (part * factors.get(name, 1) for part in module.fused())
    for key, expected in slim.items():
        assert_close(fused[key], expected, 1e-5)


@pytest.mark.parametrize("form", ["train", "slim"])
@pytest.mark.parametrize("task", TASKS)
def test_outputs_and_taps(task, form):
    network, io, taps = import_checkpoint(golden(task, form)), load_file(golden(task, "io")), {}
    names = [key.removeprefix("tap.") for key in io if key.startswith("tap.")]
    for name in names:
        network.get_submodule(name).register_forward_hook(lambda _, __, result, name=name: taps.update({name: result}))
    assert_close(network(io["input"]), io["output"], 1e-4)
    for name in names:
        assert_close(taps[name], io[f"tap.{name}"], 1e-4, of_peak=True)


@pytest.mark.parametrize("task", TASKS)
def test_a_training_step(task):
    network, io = import_checkpoint(golden(task, "train")).train(), load_file(golden(task, "io"))
    output = network(io["input"])
    assert_close(output, io["train.output"], 1e-3)
    loss = losses.LOSSES["outlier" if task.startswith("sr") else "outlier+colour"](output, io["target"])
    assert_close(loss.reshape(-1), io["train.loss"].reshape(-1), 1e-5)
    loss.backward()
    gradients = {key.removeprefix("train.grad."): value for key, value in io.items() if key.startswith("train.grad.")}
    assert len(gradients) == 3
    for name, expected in gradients.items():
        assert_close(network.get_parameter(name).grad, expected, 1e-3, of_peak=True)


@pytest.mark.parametrize("task", ["lle", "isp"])
def test_the_masked_warm_up(task):
    network, io = import_checkpoint(golden(task, "train")), load_file(golden(task, "io"))
    output, reconstruction = network.warm_up(io["input"], io["warm.mask"], torch.tensor(True))
    assert_close(output, io["warm.output"], 1e-4)
    assert_close(reconstruction, io["warm.reconstruction"], 1e-4)
    loss = losses.warm_up_loss(output, io["target"], reconstruction, io["input"])
    assert_close(loss.reshape(-1), io["warm.loss"].reshape(-1), 1e-4)
    assert_close(network.warm_up(io["input"], io["warm.mask"], torch.tensor(False))[0], io["output"], 1e-4)


def test_losses_and_their_gradients():
    stored = load_file(shared("golden", "syenet", "losses.safetensors"))
    functions = {
        "outlier_aware": losses.outlier_aware,
        "lle_isp": losses.outlier_aware_and_colour,
        "charbonnier": losses.charbonnier,
    }
    for name, function in functions.items():
        output = stored["output"].clone().requires_grad_()
        loss = function(output, stored["target"])
        assert loss.item() == pytest.approx(stored[name].item(), abs=1e-6)
        if name != "charbonnier":
            assert_close(torch.autograd.grad(loss, output)[0], stored[f"grad.{name}"], 1e-4, of_peak=True)


def test_the_outlier_aware_loss_of_a_perfect_match_is_zero():
    assert losses.outlier_aware(torch.ones(2, 3, 4, 4), torch.ones(2, 3, 4, 4)) == 0


@pytest.mark.parametrize("backend, plan", [("opencl", "fused"), ("opencl", "layered"), ("glsl", "fused")])
@pytest.mark.parametrize("task", TASKS)
def test_the_engine_gives_the_official_outputs(task, backend, plan, tmp_path):
    assert rsr("import", golden(task, "train"), "-o", tmp_path / "m.safetensors") == 0
    model, io = read_model(tmp_path / "m.safetensors"), load_file(golden(task, "io"))
    # The engine clamps and the official code does not, so a last layer brings the whole range into 0..1.
    gain = 0.49 / io["output"].abs().max().item()
    weights = {
        "weight": np.eye(3, dtype=np.float32)[..., None, None] * np.float32(gain),
        "bias": np.full(3, 0.5, np.float32),
    }
    model = dataclasses.replace(model, nodes=(*model.nodes, Node("squeezed", "conv", (model.nodes[-1].name,), weights)))
    with Upscaler(model, backend=backend, plan=plan) as upscale:
        for frame, expected in zip(*(io[key].permute(0, 2, 3, 1).numpy() for key in ("input", "output")), strict=True):
            assert levels_apart((upscale(frame) - 0.5) / gain, expected) < 1e-4


@pytest.mark.parametrize("sharpness", [0.7, 1.0])
@pytest.mark.parametrize("plan", ["fused", "layered"])
def test_cas_matches_amds_shader(backend, plan, sharpness):
    stored = {key: value.numpy() for key, value in load_file(shared("golden", "cas", "cas.safetensors")).items()}
    with Upscaler(identity_model(), backend=backend, plan=plan, sharpness=sharpness) as upscale:
        assert levels_apart(upscale(stored["input"]), stored[f"exact.{sharpness}"]) < 1e-5
        upscale.sharpness = 1e-9  # AMD's 0 still sharpens, and ours has faded out
        assert levels_apart(upscale(stored["input"]), stored["input"]) < 1e-5
        upscale.sharpness = 0
        assert np.array_equal(upscale(stored["input"]), stored["input"])


@pytest.mark.parametrize("name, nesting", [("a.pkl", None), ("a.pth", "params"), ("a.pth", "params_ema")])
def test_import_takes_torch_files_and_basicsrs_nesting(name, nesting, tmp_path):
    state = SyeNetX2().state_dict()
    torch.save({nesting: state, "iter": 5} if nesting else state, tmp_path / name)
    assert rsr("import", tmp_path / name, "-o", tmp_path / "m.safetensors") == 0
    model = read_model(tmp_path / "m.safetensors")
    assert (model.task, model.scale) == ("sr", 2)
    assert np.array_equal(
        next(n for n in model.nodes if n.name == "body.block1").weights["weight"], state["body.block1.weight"]
    )


def test_import_names_what_does_not_fit(tmp_path, capsys):
    state = SyeNetX2().state_dict()
    faults = {
        "tail.1.bias": {key: value for key, value in state.items() if key != "tail.1.bias"},
        "(3, 3, 5, 5)": state | {"tail.1.weight": torch.zeros(3, 3, 5, 5)},
        "extra.weight": state | {"extra.weight": torch.zeros(1)},
        "head.block2.weight": build_network("rendersr").state_dict(),
    }
    for named, fault in faults.items():
        torch.save(fault, tmp_path / "a.pth")
        assert named in refusal(capsys, "import", tmp_path / "a.pth", "-o", tmp_path / "m.safetensors")
    assert not (tmp_path / "m.safetensors").exists()


def test_import_runs_no_pickled_code(tmp_path, capsys):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "a.pkl").write_bytes(pickle.dumps(Trap()))
    assert "state_dict" in refusal(capsys, "import", tmp_path / "a.pkl", "-o", tmp_path / "m.safetensors")
    assert not (tmp_path / "sprung").exists()
