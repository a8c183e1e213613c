"""Depth buffers: their conventions, and the one encoding that networks see."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..errors import InputError

DEPTH_KINDS = ("standard", "reversed", "linear")


@dataclass(frozen=True)
class DepthConvention:
    """What a depth buffer's values mean.

    kind: "standard" (0 is near), "reversed" (1 is near), or "linear" (distance along the view axis, in the units of
    `near` and `far`, which it then needs). With `infinite_far`, give `near` and the `far` that a finite projection
    would have had, to get the same picture as from that projection.

    A uint32 array holds depth in its upper 24 bits, as OpenGL reads it back, or with `low_24_bits` in its lower ones,
    as Direct3D and Vulkan do. The other 8 may be stencil.

    `zero_to_one` says that clip space's z is the depth itself, as in Direct3D and Vulkan, where OpenGL's runs from -1
    to 1. Only a `reprojection` matrix needs it.
    """

    kind: str = "standard"
    near: float | None = None
    far: float | None = None
    infinite_far: bool = False
    low_24_bits: bool = False
    zero_to_one: bool = False

    def __post_init__(self) -> None:
        if self.kind not in DEPTH_KINDS:
            raise InputError(f"the depth kind {self.kind!r} is unknown; choose one of {', '.join(DEPTH_KINDS)}")
        for name, distance in (("near", self.near), ("far", self.far)):
            if not (distance is None or isinstance(distance, Real)):
                raise InputError(f"{name} is {distance!r}; give the plane's distance as a number")
        if self.kind == "linear" and self.near is None:
            raise InputError("linear depth needs the near plane's distance; give near, and far if there is one")
        if self.far is not None and self.near is None:
            raise InputError("a far plane needs a near plane; give near too")
        if self.near is not None and not 0 < self.near < (np.inf if self.far is None else self.far):
            raise InputError(f"near is {self.near} and far is {self.far}; they must satisfy 0 < near < far")

    @property
    def nearness_terms(self) -> tuple[float, float]:
        """(gain, offset) that turn 1 - d, d or 1 / d, by kind, into what 1 - d is in a standard, finite buffer."""
        finite = self.near is not None and self.far is not None and (self.infinite_far or self.kind == "linear")
        ratio = self.near / self.far if finite and self.near and self.far else 0.0
        unit = self.near if self.kind == "linear" and self.near else 1.0
        return unit / (1 - ratio), -ratio / (1 - ratio)

    @property
    def clip_z_terms(self) -> tuple[float, float]:
        """(slope, intercept) that turn the same into clip space's z. Linear depth stands for a standard projection."""
        gain, offset = self.nearness_terms
        slope, intercept = {"standard": (-1.0, 1.0), "reversed": (1.0, 0.0), "linear": (-gain, 1 - offset)}[self.kind]
        return (slope, intercept) if self.zero_to_one else (2 * slope, 2 * intercept - 1)


STANDARD_DEPTH = DepthConvention()


def unit_depth(depth: np.ndarray, low_24_bits: bool) -> np.ndarray:
    if depth.dtype == np.uint32:
        return (depth & 0xFFFFFF if low_24_bits else depth >> 8) / 0xFFFFFF
    return depth / 65535 if depth.dtype == np.uint16 else depth.astype(np.float64)


def nearness(depth: np.ndarray, convention: DepthConvention) -> np.ndarray:
    """What 1 - d would be in a standard buffer."""
    values = unit_depth(depth, convention.low_24_bits)
    if convention.kind == "linear":
        values = 1 / np.maximum(values, 1e-20)
    elif convention.kind == "standard":
        values = 1 - values
    gain, offset = convention.nearness_terms
    return np.clip(np.nan_to_num(values * gain + offset), 0, 1)


def encode_depth(depth: np.ndarray, convention: DepthConvention = STANDARD_DEPTH) -> np.ndarray:
    """tanh(8 (L - the 3x3 mean of L)), L = log(nearness + 1e-4): edges stand out at every distance."""
    level = np.log(nearness(depth, convention) + 1e-4)
    padded = np.pad(level, 1, mode="edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return np.tanh(8 * (level - (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9)).astype(np.float32)
