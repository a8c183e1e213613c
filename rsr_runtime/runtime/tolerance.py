"""How far a device's picture may lie from the right one."""

from typing import NamedTuple

import numpy as np

from ..model import Model


class Tolerance(NamedTuple):
    """In 8-bit levels."""

    largest: float
    rms: float


FLOAT = Tolerance(0.025, 0.005)
ONE_LEVEL = Tolerance(1, 0.6)
# The state is kept in halves and bytes, and a value that lies between two of their steps may take either.
HISTORY = Tolerance(0.5, 0.05)
SAMPLED_HISTORY = Tolerance(4, 0.25)  # a GPU's sampler keeps 8 bits of a place between texels
HALF_HISTORY = Tolerance(8, 0.6)


class Check(NamedTuple):
    error: Tolerance
    limit: Tolerance

    @property
    def passed(self) -> bool:
        return self.error.largest <= self.limit.largest and self.error.rms <= self.limit.rms

    def __str__(self) -> str:
        (largest, rms), limit = self.error, self.limit
        return f"off by {largest:.2g} levels (at most {limit.largest:g}), RMS {rms:.2g} (at most {limit.rms:g})"


def tolerance(model: Model, floats: bool, same_filter: bool = True) -> Tolerance:
    """`floats`: both frames and kernels are fp32. `same_filter`: no GPU's sampler is set against an exact one."""
    if not model.temporal:
        return FLOAT if floats else ONE_LEVEL
    return HALF_HISTORY if not floats else HISTORY if same_filter else SAMPLED_HISTORY


def compare(picture: np.ndarray, expected: np.ndarray, limit: Tolerance) -> Check:
    """Floats have their white at 1. Beside an 8-bit picture they are rounded too."""
    ours, right = (each.astype(np.float64) * (1 if each.dtype == np.uint8 else 255) for each in (picture, expected))
    errors = np.abs(ours - (np.rint(right) if picture.dtype == np.uint8 else right))
    return Check(Tolerance(float(errors.max()), float(np.sqrt(np.mean(errors**2)))), limit)
