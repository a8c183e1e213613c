"""What each task gives without a network."""

import numpy as np

from ..frames.raw import develop_bilinear
from .metrics import bicubic
from .pairs import Pair

BASELINE_NAMES = {"game": "bicubic", "sr": "bicubic", "lowlight": "input", "isp": "bilinear"}


def baseline(task: str, pair: Pair) -> np.ndarray:
    if task == "isp":
        return develop_bilinear(pair.source)
    return bicubic(pair.source, pair.target.shape[1], pair.target.shape[0])
