"""Models, frames and checks that several test files use."""

import dataclasses
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rsr_runtime.cli import main
from rsr_runtime.model import GraphBuilder, Model, Node

ROOT = Path(__file__).parent.parent
RSR = [sys.executable, "-m", "rsr_runtime"]


def missing(what):
    """CI has every tool and all reference data, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("RSR_REQUIRE_TOOLS") else pytest.skip)(f"needs {what}")


def shared(*parts):
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        missing(f"../shared/{'/'.join(parts)}")
    return path


def need(*programs):
    if absent := [name for name in programs if not shutil.which(name)]:
        missing(", ".join(absent))


def recent_lavapipe():
    """What to add to a program's environment for the Vulkan driver that run.py installs, which has half arithmetic."""
    folder = ROOT / ".venv" / "lavapipe"
    drivers = list(folder.glob("share/vulkan/icd.d/lvp_icd.*.json"))
    if not drivers:
        missing("conda-forge's mesa-lavapipe in .venv/lavapipe, which run.py installs with micromamba")
    return {"VK_ICD_FILENAMES": str(drivers[0]), "LD_LIBRARY_PATH": str(folder / "lib")}


def rsr(*arguments):
    return main([str(argument) for argument in arguments])


def refusal(capsys, *arguments):
    """The one line with which a command fails."""
    capsys.readouterr()
    assert rsr(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def run(*command, **options):
    result = subprocess.run([str(part) for part in command], capture_output=True, timeout=500, **options)
    assert result.returncode == 0, (result.stdout[-2000:], result.stderr[-3000:])
    return result


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail(f"{name} was called during a frame"))


def noise(height, width, channels=3, seed=0):
    return np.random.default_rng(seed).random((height, width, channels), np.float32)


def noise_bytes(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def sample_frame():
    """Part of a frame of the demo scene."""
    return np.asarray(Image.open(ROOT / "demo" / "sample.png").convert("RGB"))[150:271, 170:371]


def levels_apart(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(np.float64) - second).max()


@contextmanager
def limited(upscale, **limits):
    """Makes the device seem to have other traits."""
    traits = upscale.device.traits
    vars(upscale.device)["traits"] = dataclasses.replace(traits, **limits)
    try:
        yield upscale
    finally:
        vars(upscale.device)["traits"] = traits
        upscale.close()


class RandomGraph(GraphBuilder):
    """Weights that keep features near unit size, and the picture mostly inside 0..1, where errors show."""

    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def normal(self, *shape, gain=1.0):
        return self.rng.standard_normal(shape) * gain

    def conv(self, name, source, inputs, outputs, size, activation="none", gain=1.0, centre=0.0):
        weight = self.normal(outputs, inputs, size, size, gain=gain / (inputs * size * size) ** 0.5)
        slope = self.normal(outputs, gain=0.5) if activation == "prelu" else None
        bias = centre + self.normal(outputs, gain=0.2 * gain)
        return self.add(name, "conv", source, activation=activation, weight=weight, bias=bias, slope=slope)

    def deconv(self, name, source, inputs, outputs, gain=1.0, centre=0.0):
        weight = self.normal(inputs, outputs, 3, 3, gain=gain / (2 * inputs) ** 0.5)
        return self.add(
            name, "conv_transpose", source, weight=weight, bias=centre + self.normal(outputs, gain=0.1 * gain)
        )


@cache
def random_model(kind):
    graph = RandomGraph()
    if kind == "rendersr":  # with depth, and channel counts that fill no block or register group
        graph.conv("conv1", graph.add("inputs", "concat", "colour", "depth"), 4, 13, 3, "relu")
        graph.deconv("deconv", graph.conv("conv2", "conv1", 13, 29, 3, "relu"), 29, 3, 0.2, 0.5)
        return Model(("colour", "depth"), graph.nodes)
    if kind == "tier":
        graph.conv("conv2", graph.conv("conv1", "colour", 3, 9, 3, "prelu"), 9, 7, 3, "prelu")
        graph.add("shuffle", "shuffle", graph.conv("subpixels", "conv2", 7, 12, 1, gain=0.1))
        graph.add("picture", "add", "shuffle", graph.add("skip", "resize", "colour", factor=2))
        return Model(("colour",), graph.nodes)
    assert kind == "everything"  # every operation, with zero padding, at all four scales
    graph.conv("fine", graph.add("centred", "add", "colour", bias=[-0.5, -0.4, -0.6]), 3, 5, 5, "prelu", 3)
    graph.conv("coarse", graph.add("pool", "pool", "fine"), 5, 8, 3)
    graph.add(
        "both", "concat", graph.add("enlarged", "resize", "pool", factor=2), graph.add("shuffled", "shuffle", "coarse")
    )
    graph.add("qcu", "qcu", graph.conv("wide", "both", 7, 5, 3), "fine", bias=graph.normal(5))
    shapes = {
        "squeeze_weight": (6, 5),
        "squeeze_bias": (6,),
        "slope": (6,),
        "excite_weight": (5, 6),
        "excite_bias": (5,),
    }
    graph.add("gate", "se_gate", "qcu", **{key: graph.normal(*shape, gain=0.6) for key, shape in shapes.items()})
    graph.deconv("double", graph.add("sum", "add", "gate", "fine"), 5, 12)
    graph.conv("tail", graph.add("quadruple", "shuffle", "double"), 3, 3, 3, gain=0.1)
    graph.add("picture", "add", "tail", graph.add("skip", "resize", "colour", factor=4))
    return Model(("colour",), graph.nodes, border="zero", task="sr")


@cache
def identity_model():
    return Model(("colour",), (Node("same", "add", ("colour",)),), task="lowlight")
