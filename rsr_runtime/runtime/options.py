"""The options that both upscalers take, checked once."""

import math
import numbers
import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from ..errors import InputError
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.limits import check_output_size
from ..model import Model
from ..plan import PixelFormat, Variant
from ..plan.request import ALPHA_MODES

BACKENDS = ("opencl", "glsl")
PLANS = ("fused", "layered")
PRECISIONS = ("auto", "float", "half")

Size = tuple[int, int]
Viewport = tuple[int, int, int, int]
Pair = tuple[float, float]


class Options(TypedDict, total=False):
    """docs/api.md explains each."""

    sharpness: float | None
    output_size: Size | None
    plan: str
    backend: str | None
    device: int | None
    precision: str
    alpha: str | None
    hdr: bool
    bgr: bool
    bits: int | None
    depth_convention: DepthConvention
    motion_scale: Pair
    jittered_motion: bool
    variant: Variant | None


@dataclass(frozen=True)
class Settings:
    """The options that hold for an upscaler's whole life."""

    plan: str
    precision: str
    backend: str | None
    device: int | None
    pixels: PixelFormat
    depth_convention: DepthConvention
    motion_scale: Pair
    jittered_motion: bool
    variant: Variant | None


def read_options(model: Model, options: Options) -> Settings:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
    backend, device, variant = options.get("backend"), options.get("device"), options.get("variant")
    convention = options.get("depth_convention") or STANDARD_DEPTH
    _require_type("device", device, numbers.Integral, "a number from 'rsr devices'")
    _require_type("depth_convention", convention, DepthConvention, "one such as DepthConvention('reversed')")
    _require_type("variant", variant, Variant, "a plan.Variant")
    if backend == "glsl" and device is not None:
        raise InputError("device numbers are OpenCL's; the glsl back end runs on GL's own device")
    return Settings(
        plan=_choice("plan", options.get("plan", "fused"), PLANS),
        precision=_choice("precision", options.get("precision", "auto"), PRECISIONS),
        backend=None if backend is None else _choice("backend", backend, BACKENDS),
        device=device,
        pixels=_pixel_format(model, options),
        depth_convention=convention,
        motion_scale=checked_motion_scale(options.get("motion_scale", (1, 1))),
        jittered_motion=flag("jittered_motion", options.get("jittered_motion")),
        variant=variant,
    )


def checked_sharpness(value: float) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= value <= 1):
        raise InputError(f"the sharpness is {value!r}; give 0 (off) to 1")
    return float(value)


def checked_output_size(size: Size) -> Size:
    width, height = whole_numbers("output_size", size, 2)
    check_output_size(width, height)
    return width, height


def checked_motion_scale(scale: Pair) -> Pair:
    x, y = finite_pair("motion_scale", scale)
    if not (x and y):
        raise InputError(
            f"motion_scale is ({x:g}, {y:g}), which would cancel the motion; vectors in pixels take (1, 1)"
        )
    return x, y


def whole_numbers(name: str, values: Sequence[int], count: int) -> Any:
    try:
        if len(values) == count:
            return tuple(map(operator.index, values))
    except TypeError:
        pass
    raise InputError(f"{name} is {values!r}; give {count} whole numbers")


def finite_pair(name: str, values: Sequence[float]) -> Pair:
    try:
        x, y = values
        if math.isfinite(x) and math.isfinite(y) and max(abs(x), abs(y)) < 1e30:
            return float(x), float(y)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} is {shown(values)}; give two finite numbers, (x, y)")


def shown(value: object) -> str:
    """For a message of one line, whatever was passed."""
    return " ".join(repr(value).split())[:80]


def flag(name: str, value: object) -> bool:
    """Text is refused, since 'false' would count as true."""
    _require_type(name, value, (int, np.integer, np.bool_), "True or False")
    return bool(value)


def _pixel_format(model: Model, options: Options) -> PixelFormat:
    raw, bits = model.task == "isp", options.get("bits")
    hdr, bgr = flag("hdr", options.get("hdr")), flag("bgr", options.get("bgr"))
    if bits is not None and not (isinstance(bits, numbers.Real) and bits in range(8, 17)):
        raise InputError(f"bits is {bits!r}; a 16-bit sample can have 8 to 16 bits in use")
    if raw and (hdr or bgr):
        raise InputError("a RAW model takes neither hdr nor bgr; leave them out")
    if hdr and model.task == "lowlight":
        raise InputError("a low-light model brightens display-encoded pictures; tone map linear light first")
    # A render target's alpha is seldom coverage. It is often a mask, or just the clear value.
    alpha = options.get("alpha")
    alpha = "independent" if alpha is None else _choice("alpha", alpha, ALPHA_MODES)
    return PixelFormat(alpha=alpha, bgr=bgr, hdr=hdr, bits=int(bits or (12 if raw else 16)), raw=raw)


def _choice(name: str, value: str, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}")
    return value


def _require_type(name: str, value: object, kind: Any, remedy: str) -> None:
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{name} is {shown(value)}; give {remedy}")
