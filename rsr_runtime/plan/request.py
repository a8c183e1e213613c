"""What a frame asks of the kernels, apart from its size."""

from dataclasses import dataclass

ELEMENT_BYTES = {"UINT8": 1, "UINT16": 2, "FLOAT16": 2, "FLOAT32": 4, "RGB10_A2": 1, "HIGH24": 4, "LOW24": 4}
ALPHA_MODES = ("straight", "premultiplied", "independent")


@dataclass(frozen=True)
class PixelFormat:
    element: str = "UINT8"
    channels: int = 3  # grey, grey and alpha, RGB or RGBA
    bgr: bool = False
    alpha: str = "straight"
    hdr: bool = False
    bits: int = 16  # of a UINT16 sample that are in use
    raw: bool = False  # the four channels are Bayer planes, and the output is RGB
    srgb: bool = False  # a texture whose sampler decodes to linear light
    rgba_target: bool = False  # the output has four channels whatever the input has, as textures do

    @property
    def target_channels(self) -> int:
        return 4 if self.rgba_target else 3 if self.raw else self.channels

    @property
    def source_bytes(self) -> int:
        return ELEMENT_BYTES[self.element] * self.channels

    @property
    def target_bytes(self) -> int:
        return ELEMENT_BYTES[self.element] * self.target_channels


@dataclass(frozen=True)
class Request:
    pixels: PixelFormat = PixelFormat()
    depth_element: str = "FLOAT32"
    depth_kind: str = "standard"
    sharpen: bool = False
    resample: bool = False

    def defines(self) -> dict[str, int | str]:
        """For pixels.cl, and the file that gives it memory."""
        pixels = self.pixels
        gain = 65535 / (2**pixels.bits - 1) if pixels.element == "UINT16" else 1.0
        return {
            "ELEMENT": pixels.element,
            "SOURCE_CHANNELS": pixels.channels,
            "TARGET_CHANNELS": pixels.target_channels,
            "BGR": int(pixels.bgr),
            "HDR": int(pixels.hdr),
            "SRGB": int(pixels.srgb),
            "ALPHA": "NO_ALPHA" if pixels.raw or pixels.channels % 2 else pixels.alpha.upper(),
            "SOURCE_GAIN": f"{gain!r}f",
            "TARGET_GAIN": f"{1.0 if pixels.raw else 1 / gain!r}f",
            "DEPTH_ELEMENT": self.depth_element,
            "DEPTH_KIND": self.depth_kind.upper(),
        }
