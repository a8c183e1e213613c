"""The frames that every runner is given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rsr_runtime import Upscaler
from rsr_runtime.model import Model
from rsr_runtime.runtime.probe import probe_calls

SIZES = {"360p": (640, 360), "540p": (960, 540), "1080p": (1920, 1080)}


def game_frame(size: tuple[int, int], channels: int = 3) -> np.ndarray:
    sample = Image.open(Path(__file__).parent.parent / "demo" / "sample.png")
    return np.array(sample.convert("RGB" if channels == 3 else "RGBA").resize(size))


def arguments_for(model: Model, size: tuple[int, int]) -> tuple[np.ndarray, dict[str, Any]]:
    """A frame of the demo scene, and whatever else the model takes. A temporal model's vectors turn the picture."""
    probe, inputs = next(probe_calls(model, *size))
    return game_frame(size, probe.shape[2]), inputs | {"reset": False}


def call_of(upscale: Upscaler, size: tuple[int, int]) -> Callable[[], np.ndarray]:
    frame, inputs = arguments_for(upscale.model, size)
    out = upscale(frame, **inputs)
    return lambda: upscale(frame, **inputs, out=out)
