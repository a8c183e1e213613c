"""What the array and texture upscalers share: options, and the way from a frame's shape to a plan."""

import dataclasses
import operator
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypedDict

from ..errors import ClosedError, InputError
from ..frames.depth import STANDARD_DEPTH, DepthConvention
from ..frames.limits import check_input_size, check_output_size
from ..model import ModelSource, load_model
from ..plan import PixelFormat, Plan, Request, Traits, Variant, default_variant, make_plan
from ..plan.request import ALPHA_MODES
from ..plan.schedule import FrameValues
from ..plan.variants import KERNEL_PRECISIONS
from .timings import Timings
from .winners import candidates, read_winner

BACKENDS = ("opencl", "glsl")
PLANS = ("fused", "layered")
PRECISIONS = ("auto", "float", "half")

Size = tuple[int, int]
Viewport = tuple[int, int, int, int]
Framing = tuple[Viewport | None, Size | None, float]  # what may change with every call; the last is the sharpness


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
    variant: Variant | None


class Target(Protocol):
    """A device, as far as planning goes."""

    @property
    def name(self) -> str: ...
    @property
    def identity(self) -> str: ...
    @property
    def traits(self) -> Traits: ...
    @property
    def precisions(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Job:
    """One shape of frame, ready for a back end. `largest` is the same without the viewport, to size buffers by."""

    plan: Plan
    values: FrameValues
    largest: FrameValues


class UpscalerBase(ABC):
    default_alpha: str
    device: Target

    def __init__(self, model: ModelSource, options: Options) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
        self.model = load_model(model)
        self.plan = _choice("plan", options.get("plan", "fused"), PLANS)
        self.precision = _choice("precision", options.get("precision", "auto"), PRECISIONS)
        _choice("backend", options.get("backend") or BACKENDS[0], BACKENDS)
        raw, bits = self.model.task == "isp", options.get("bits")
        if bits is not None and bits not in range(8, 17):
            raise InputError(f"bits is {bits!r}; a 16-bit sample can have 8 to 16 bits in use")
        if raw and (options.get("hdr") or options.get("bgr")):
            raise InputError("a RAW model takes neither hdr nor bgr; leave them out")
        self._pixels = PixelFormat(
            alpha=_choice("alpha", options.get("alpha") or self.default_alpha, ALPHA_MODES),
            bgr=bool(options.get("bgr")),
            hdr=bool(options.get("hdr")),
            bits=bits or (12 if raw else 16),
            raw=raw,
        )
        self.depth_convention = options.get("depth_convention", STANDARD_DEPTH)
        self._variant = options.get("variant")
        self._plans: dict[Request, Plan] = {}
        self._needs_depth, self._closed = self.model.needs_depth, False
        self.sharpness = self.model.sharpness if (sharpness := options.get("sharpness")) is None else sharpness
        self.output_size = options.get("output_size")

    @property
    def sharpness(self) -> float:
        """0 is off. It may change between frames."""
        return self._sharpness

    @sharpness.setter
    def sharpness(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise InputError(f"the sharpness is {value}; give 0 (off) to 1")
        self._sharpness = float(value)

    @property
    def output_size(self) -> Size | None:
        """(width, height), or None for the model's own factor. It may change between frames."""
        return self._output_size

    @output_size.setter
    def output_size(self, value: Size | None) -> None:
        self._output_size = None if value is None else _output_size(value)

    @property
    @abstractmethod
    def timings(self) -> Timings: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise ClosedError("this upscaler is closed; make a new one")

    def _framing(self, viewport: Viewport | None, output_size: Size | None) -> Framing:
        return (
            None if viewport is None else _whole_numbers("viewport", viewport, 4),
            self._output_size if output_size is None else _output_size(output_size),
            self._sharpness,
        )

    def _check_depth(self, size: Size, depth_size: Size | None) -> None:
        if depth_size is None:
            raise InputError("this model needs depth; pass the frame's depth buffer, or choose a model without it")
        if depth_size != size:
            raise InputError(
                f"depth is {depth_size[0]}x{depth_size[1]}, but the frame is {size[0]}x{size[1]}; "
                "pass the depth buffer of the low-resolution render"
            )

    def _job(
        self,
        size: Size,
        framing: Framing,
        depth_element: str,
        bottom_up: bool,
        **format: Any,
    ) -> Job:
        """A job whose `values` have no width stands for an empty frame, and is not run."""
        check_input_size(*size)
        viewport, chosen, sharpness = framing
        x, y, width, height = _viewport(viewport, size)
        native = width * self.model.scale, height * self.model.scale
        out_width, out_height = chosen or native
        if not width * height * out_width * out_height:
            width = height = 0
            out_width, out_height = (0, 0) if chosen and all(chosen) else (out_width, out_height)
        pixels = dataclasses.replace(self._pixels, **format)
        if pixels.hdr and not pixels.element.startswith("FLOAT"):
            raise InputError("HDR frames hold linear light as floats, and this one holds integers; leave out hdr")
        depth = self.depth_convention
        if self._needs_depth and depth.kind == "linear" and not depth_element.startswith("FLOAT"):
            raise InputError("linear depth holds distances as floats, and this holds integers; convert it to float")
        request = Request(pixels, sharpen=sharpness > 0, resample=True)
        if self._needs_depth:
            request = dataclasses.replace(request, depth_element=depth_element, depth_kind=depth.kind)
        # Under dynamic resolution, a frame that happens to fit exactly must not bring in another plan.
        exact = dataclasses.replace(request, resample=False)
        dynamic = viewport is not None or request in self._plans
        if not chosen or (chosen == native and (exact in self._plans or not dynamic)):
            request = exact
        if request not in self._plans:
            self._plans[request] = make_plan(self.model, request, self.device.traits, self._choose_variant(pixels))
        gain, offset = depth.nearness_terms
        values = FrameValues(
            width,
            height,
            out_width,
            out_height,
            source_x=x,
            source_y=y + (height - 1) * bottom_up,
            source_pitch=size[0],
            target_y=(out_height - 1) * bottom_up,
            target_pitch=out_width,
            row_step=-1 if bottom_up else 1,
            sharpness=sharpness,
            depth_gain=gain,
            depth_offset=offset,
        )
        whole = chosen or (size[0] * self.model.scale, size[1] * self.model.scale)
        return Job(self._plans[request], values, FrameValues(*size, *whole))

    def _choose_variant(self, pixels: PixelFormat) -> Variant:
        device, half = self.device, self.precision == "half"
        default = default_variant(device.traits, self.plan, "half-storage" if half else "float")
        if self._variant or self.plan == "layered":
            return self._variant or default
        # Half precision was checked to one 8-bit level, which deeper formats would show.
        exact = self.precision == "float" or (pixels.element != "UINT8" and not half)
        among = candidates(device.traits, KERNEL_PRECISIONS)
        for only_float in dict.fromkeys((exact, True)):
            winner = read_winner(device.identity, self.model, only_float, among)
            if winner and not (half and winner.precision == "float"):
                return winner
        return default


def _choice(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}")
    return value


def _whole_numbers(name: str, values: Sequence[int], count: int) -> Any:
    try:
        if len(values) == count:
            return tuple(map(operator.index, values))
    except TypeError:
        pass
    raise InputError(f"{name} is {values!r}; give {count} whole numbers")


def _output_size(size: Size) -> Size:
    width, height = _whole_numbers("output_size", size, 2)
    check_output_size(width, height)
    return width, height


def _viewport(viewport: Viewport | None, size: Size) -> Viewport:
    x, y, width, height = viewport or (0, 0, *size)
    if min(x, y, width, height) < 0 or x + width > size[0] or y + height > size[1]:
        raise InputError(f"the viewport {viewport} leaves the {size[0]}x{size[1]} frame; give (x, y, width, height)")
    return x, y, width, height
