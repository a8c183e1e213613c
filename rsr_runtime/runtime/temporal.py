"""From a temporal call's arguments to the frame's constants."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..frames.depth import DepthConvention
from ..frames.jitter import checked_matrix
from ..plan.frame import Constants
from .options import Pair, finite_pair, flag

MAX_JITTER = 1.0
REPROJECTION_FIELDS = [name for name in Constants._fields if name.startswith("last_")]


def temporal_constants(
    constants: Constants,
    depth: DepthConvention,
    bottom_up: bool,
    has_motion: bool,
    jitter: Pair | None,
    reset: bool,
    reprojection: Any,
    motion_scale: Pair,
) -> Constants:
    if has_motion and reprojection is not None:
        raise InputError("both motion and reprojection were given; pass the vectors, or the matrix if there are none")
    if not has_motion and reprojection is None:
        raise InputError("this model needs motion; pass motion= vectors, or the camera's reprojection= matrix")
    if jitter is None:
        raise InputError("this model needs jitter; draw the frame moved by jitter_offset(...), and pass it as jitter=")
    jitter_x, jitter_y = finite_pair("jitter", jitter)
    if max(abs(jitter_x), abs(jitter_y)) > MAX_JITTER:
        raise InputError(
            f"the jitter ({jitter_x:g}, {jitter_y:g}) is beyond a pixel; give it in render pixels, from -0.5 to 0.5"
        )
    scale_x, scale_y = finite_pair("motion_scale", motion_scale)
    down = -1 if bottom_up else 1
    return constants._replace(
        reset=float(flag("reset", reset)),
        jitter_x=jitter_x,
        jitter_y=jitter_y * down,
        motion_scale_x=scale_x,
        motion_scale_y=scale_y * down,
        **({} if has_motion else _reprojection_terms(checked_matrix(reprojection, "reprojection"), depth)),
    )


def _reprojection_terms(matrix: np.ndarray, depth: DepthConvention) -> dict[str, float]:
    """Clip space's z is put in here, in double precision: far surfaces differ only in its last bits."""
    slope, intercept = depth.clip_z_terms
    rows = matrix[[0, 1, 3]] / (np.abs(matrix).max() or 1)  # any multiple is the same mapping
    terms = np.column_stack([rows[:, 0], rows[:, 1], rows[:, 2] * slope, rows[:, 3] + rows[:, 2] * intercept])
    return dict(zip(REPROJECTION_FIELDS, terms.ravel().tolist(), strict=True))
