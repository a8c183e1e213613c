"""A single-frame model's kernels beside PyTorch."""

import numpy as np
import pytest
from support import levels_apart, noise

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import choose_device
from rsr_runtime.plan import Variant
from rsr_runtime.training.reference import reference_picture

# A few hundred float32 products sum to about 1, and Winograd's transforms cost another digit.
TOLERANCE = 1e-4


def upscaler(model, backend, shape, **options):
    variant = shape if isinstance(shape, Variant) else Variant(shape)
    if variant.shape == "rows" and choose_device().kind != "CPU":
        pytest.skip("row kernels need a CPU device")
    return Upscaler(
        model, backend=backend, variant=variant, plan="layered" if shape == "layered" else "fused", **options
    )


def error(upscale, height, width, size=None):
    frame, depth = noise(height, width), noise(height, width, 1, seed=1)[..., 0] * 0.2
    expected = reference_picture(upscale.model, frame, depth, upscale.sharpness, size)
    assert height * width < 100 or np.mean((expected > 0) & (expected < 1)) > 0.7, "clamping would hide errors"
    return levels_apart(
        upscale(frame, depth, out=np.full(expected.shape, np.nan, np.float32), output_size=size), expected
    )
