"""A temporal call's arguments, which both upscalers take, and the frame's constants that they become."""

from typing import Any, NamedTuple, TypedDict

import numpy as np

from ..errors import InputError
from ..frames.depth import DepthConvention
from ..frames.jitter import checked_matrix
from ..plan.frame import Constants
from .options import Pair, Settings, checked_motion_scale, finite_pair, flag, shown

MAX_JITTER = 1.0
MAX_EXPOSURE = 1e12  # or its inverse. The kernels multiply and divide several of them in fp32
REPROJECTION_FIELDS = [name for name in Constants._fields if name.startswith("last_")]


class TemporalArguments(TypedDict, total=False):
    """docs/temporal.md explains each. Pictures are arrays or textures, as the frame is."""

    motion: Any
    jitter: Pair | None
    reset: bool
    reactive: Any
    reprojection: Any
    motion_scale: Pair | None
    jittered_motion: bool | None
    pre_exposure: float | None
    exposure: Any


TEMPORAL_NAMES = TemporalArguments.__optional_keys__


class Call(NamedTuple):
    """What comes with a frame's colour."""

    planes: dict[str, Any]
    constants: Constants
    jittered_motion: bool = False


def temporal_call(
    depth: Any, given: TemporalArguments, constants: Constants, settings: Settings, textures: bool
) -> Call:
    motion, reprojection = given.get("motion"), given.get("reprojection")
    if motion is not None and reprojection is not None:
        raise InputError("both motion and reprojection were given; pass the vectors, or the matrix if there are none")
    if motion is None and reprojection is None:
        raise InputError("this model needs motion; pass motion= vectors, or the camera's reprojection= matrix")
    jitter_x, jitter_y = _checked_jitter(given.get("jitter"))
    scale, jittered = given.get("motion_scale"), given.get("jittered_motion")
    scale_x, scale_y = settings.motion_scale if scale is None else checked_motion_scale(scale)
    jittered = settings.jittered_motion if jittered is None else flag("jittered_motion", jittered)
    down = -1 if textures else 1
    terms = {
        "reset": float(flag("reset", given.get("reset", False))),
        "jitter_x": jitter_x,
        "jitter_y": jitter_y * down,
        "motion_scale_x": scale_x,
        "motion_scale_y": scale_y * down,
    }
    planes = {"depth": depth}
    if reprojection is not None:
        terms |= _reprojection_terms(checked_matrix(reprojection, "reprojection"), settings.depth_convention)
    else:
        planes["motion"] = motion
    if (reactive := given.get("reactive")) is not None:
        planes["reactive"] = reactive
    if (pre_exposure := given.get("pre_exposure")) is not None:
        terms["pre_exposure"] = _checked_exposure("pre_exposure", pre_exposure)
    if (exposure := given.get("exposure")) is not None:
        if not textures or isinstance(exposure, float | np.floating):  # a whole number is a texture's name
            terms["exposure"] = _checked_exposure("exposure", exposure)
        elif settings.pixels.hdr:
            planes["exposure"] = exposure
    return Call(planes, constants._replace(**terms), jittered and motion is not None)


def _checked_exposure(name: str, value: Any) -> float:
    number = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise InputError(f"{name} is {shown(value)}; give the one number that multiplies the colour")
    if not 1 / MAX_EXPOSURE <= number <= MAX_EXPOSURE:
        raise InputError(f"{name} is {shown(number)}; give a factor from 1e-12 to 1e12, not a count of stops")
    return float(number)


def _checked_jitter(jitter: Pair | None) -> Pair:
    if jitter is None:
        raise InputError("this model needs jitter; draw the frame moved by jitter_offset(...), and pass it as jitter=")
    x, y = finite_pair("jitter", jitter)
    if max(abs(x), abs(y)) > MAX_JITTER:
        raise InputError(f"the jitter ({x:g}, {y:g}) is beyond a pixel; give it in render pixels, from -0.5 to 0.5")
    return x, y


def _reprojection_terms(matrix: np.ndarray, depth: DepthConvention) -> dict[str, float]:
    """Clip space's z is put in here, in double precision: far surfaces differ only in its last bits."""
    slope, intercept = depth.clip_z_terms
    rows = matrix[[0, 1, 3]] / (np.abs(matrix).max() or 1)  # any multiple is the same mapping
    terms = np.column_stack([rows[:, 0], rows[:, 1], rows[:, 2] * slope, rows[:, 3] + rows[:, 2] * intercept])
    return dict(zip(REPROJECTION_FIELDS, terms.ravel().tolist(), strict=True))
