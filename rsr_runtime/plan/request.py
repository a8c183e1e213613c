"""What a frame asks of the kernels, apart from its size."""

from dataclasses import dataclass
from typing import NamedTuple

from ..frames.depth import DEPTH_KINDS
from ..model import Model

ELEMENT_BYTES = {"UINT8": 1, "UINT16": 2, "FLOAT16": 2, "FLOAT32": 4, "RGB10_A2": 1, "HIGH24": 4, "LOW24": 4}
ALPHA_MODES = ("straight", "premultiplied", "independent")
ALPHA_CODES = ("none", "independent", "straight", "premultiplied")
PLAIN_SWIZZLE = "RGBA"
THUMBNAIL_RATIO = 16  # past it, the filter is too wide for one thread's loops


class Picture(NamedTuple):
    """The format of one picture that goes in or comes out."""

    name: str
    element: str
    channels: int

    @property
    def bytes(self) -> int:
        return ELEMENT_BYTES[self.element] * self.channels


@dataclass(frozen=True)
class PixelFormat:
    element: str = "UINT8"
    channels: int = 3  # grey, grey and alpha, RGB or RGBA
    bgr: bool = False
    alpha: str = "independent"
    hdr: bool = False
    bits: int = 16  # of a UINT16 sample that are in use
    raw: bool = False  # the four channels are Bayer planes, and the output is RGB
    srgb: bool = False  # a texture whose sampler decodes to linear light
    rgba_target: bool = False  # the output has four channels whatever the input has, as textures do
    swizzle: str = PLAIN_SWIZZLE  # of a texture that is read without a sampler; each of R, G, B, A, 0 and 1

    @property
    def source(self) -> Picture:
        return Picture("source", self.element, self.channels)

    @property
    def target(self) -> Picture:
        return Picture("target", self.element, 4 if self.rgba_target else 3 if self.raw else self.channels)

    @property
    def has_alpha(self) -> bool:
        return not self.raw and self.channels % 2 == 0 and self.alpha != "none"


@dataclass(frozen=True)
class Request:
    pixels: PixelFormat = PixelFormat()
    planes: tuple[Picture, ...] = ()  # the inputs beside the colour
    depth_kind: str = "standard"
    sharpen: bool = False
    resample: str = "none"  # as `resampling` names it
    display_motion: bool = False  # it sizes the resource `motion`. Kernels go by the geometry's field of this name
    shows_kept: bool = False  # a temporal plan also writes `kept`: the share of its history that each cell kept
    open_options: bool = False  # the shaders leave `options` to the host, and serve all that this request names

    def options(self) -> dict[str, int]:
        """What a host may choose for one and the same shader. kernels/pixels/formats.cl names the values."""
        planes = [picture.name for picture in self.planes]
        return {
            "HDR": int(self.pixels.hdr),
            "SRGB": int(self.pixels.srgb),
            "ALPHA": ALPHA_CODES.index(self.pixels.alpha) if self.pixels.has_alpha else 0,
            "DEPTH_KIND": DEPTH_KINDS.index(self.depth_kind),
            "HAS_MOTION": int("motion" in planes),
            "HAS_REACTIVE": int("reactive" in planes),
            "HAS_EXPOSURE": int("exposure" in planes),
            "SHARPENED": int(self.sharpen),
        }

    def defines(self) -> dict[str, int | str]:
        """For the files in kernels/pixels."""
        pixels = self.pixels
        gain = 65535 / (2**pixels.bits - 1) if pixels.element == "UINT16" else 1.0
        lanes = {"R": "pixel.x", "G": "pixel.y", "B": "pixel.z", "A": "pixel.w", "0": "0.0f", "1": "1.0f"}
        swizzled = f"FLOAT4({', '.join(lanes[lane] for lane in pixels.swizzle)})"
        return {
            "ELEMENT": pixels.element,
            "SOURCE_CHANNELS": pixels.channels,
            "TARGET_CHANNELS": pixels.target.channels,
            "BGR": int(pixels.bgr),
            "SOURCE_GAIN": f"{gain!r}f",
            "TARGET_GAIN": f"{1.0 if pixels.raw else 1 / gain!r}f",
            "SOURCE_IS_UNIT": int(pixels.element == "UINT8" and not self.open_options),
            "SHRINKS": int(self.resample == "shrink"),
            **({"SWIZZLED(pixel)": swizzled} if pixels.swizzle != PLAIN_SWIZZLE else {}),
        }


def resampling(model: Model, size: tuple[int, int], out_size: tuple[int, int]) -> str:
    """How the network's picture is brought to the output's size. A temporal one has that size already."""
    sides = list(zip(size, out_size, strict=True))
    grows = all(side <= out for side, out in sides)
    if model.temporal:
        return "none" if grows else "shrink"
    if all(side * model.scale == out for side, out in sides):
        return "none"
    if grows:
        return "enlarge"
    return "shrink" if all(side * model.scale <= THUMBNAIL_RATIO * out for side, out in sides) else "thumbnail"
