"""From what a game rendered to what frame sets and clips hold. Shapes are checked before anything is copied."""

import numpy as np

from ..errors import InputError
from ..frames.colour import bounded, from_unit
from ..frames.limits import check_output_size

OVERSHOOT = 1.05  # a tone mapper or filter may pass white by a little
USUAL_BITS = 12  # the most that displays take

Size = tuple[int, int]


class Samples:
    """What a recorder's pictures hold: linear light, or else `bits` in use of any 16."""

    def __init__(self, hdr: bool, bits: int | None) -> None:
        if bits is not None and bits not in range(8, 17):
            raise InputError(f"bits is {bits!r}; a 16-bit sample can have 8 to 16 bits in use")
        self.hdr, self._bits = hdr, bits
        self.suffix = ".exr" if hdr else ".png"

    def size(self, picture: np.ndarray, what: str) -> Size:
        """Refuses what is no picture."""
        picture = np.asarray(picture)
        known = picture.dtype.kind == "f" or (picture.dtype in (np.uint8, np.uint16) and not self.hdr)
        if not known or picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
            kinds = "float" if self.hdr else "uint8, uint16 or float"
            raise InputError(f"{what} is {picture.dtype} of shape {picture.shape}; give HxWx3 or HxWx4 {kinds}")
        return size_of(picture)

    def convert(self, picture: np.ndarray, size: Size, what: str, channels: int = 3) -> np.ndarray:
        """Unsigned integers that use their whole range, or floats for HDR. What would be clipped is refused."""
        if (given := self.size(picture, what)) != size:
            raise InputError(f"{what} is {given[0]}x{given[1]}; for this frame it must be {size[0]}x{size[1]}")
        picture = np.asarray(picture)[..., :channels]
        if self.hdr:
            return bounded(picture).astype(np.float16 if picture.dtype == np.float16 else np.float32)
        if picture.dtype.kind == "f":
            return from_unit(_at_most_white(picture, what), np.dtype(np.uint8))
        if picture.dtype == np.uint16 and self._bits is None:
            self._settle_bits(int(picture[..., :3].max()), what)
        return full_range(picture, self._bits or 16, what)

    def averaged(
        self, picture: np.ndarray, wanted: Size, exposure: float | None = None, what: str = "the truth"
    ) -> np.ndarray:
        size = self.size(picture, what)
        _factor(size, wanted, what)
        return average_to(self.convert(picture, size, what), wanted, what, exposure)

    def _settle_bits(self, brightest: int, what: str) -> None:
        if brightest >> USUAL_BITS:
            self._bits = 16
        elif brightest:
            raise InputError(
                f"{what} reaches only {brightest} of 65535, which is nearly black; "
                "give the recorder bits=10 or 12 for such samples, or bits=16 if it is that dark"
            )


def size_of(array: np.ndarray) -> Size:
    return array.shape[1], array.shape[0]


def full_range(pixels: np.ndarray, bits: int, what: str) -> np.ndarray:
    """A picture that is not HDR, as uint8 or uint16 in which white is the largest value."""
    if pixels.dtype.kind != "u":
        return from_unit(_at_most_white(pixels, what), np.dtype(np.uint16))
    if pixels.dtype == np.uint8 or bits == 16:
        return pixels
    if (brightest := int(pixels[..., :3].max())) >= 2**bits:
        raise InputError(f"{what} holds values up to {brightest}, over {bits} bits; correct `bits`")
    return from_unit(pixels / np.float32(2**bits - 1), pixels.dtype)


def average_to(picture: np.ndarray, size: Size, what: str = "the truth", exposure: float | None = None) -> np.ndarray:
    return average_down(picture, _factor(size_of(picture), size, what), exposure)


def average_down(picture: np.ndarray, factor: int, exposure: float | None = None) -> np.ndarray:
    """Floats are light, which is averaged as c / (1 + c) and mapped back. Else a bright sky would swallow thin bars."""
    if factor == 1:
        return picture
    is_light = picture.dtype.kind == "f"
    total, weights = np.zeros((2, *picture[::factor, ::factor].shape), np.float32)
    for row, column in np.ndindex(factor, factor):
        samples = bounded(picture[row::factor, column::factor]) if is_light else picture[row::factor, column::factor]
        weight = 1 / (1 + samples * (exposure or 1)) if is_light else 1
        total += weight * samples
        weights += weight
    return (bounded(total / weights) if is_light else np.rint(total / weights)).astype(picture.dtype)


def _factor(large: Size, size: Size, what: str) -> int:
    factor = large[1] // size[1]
    if large != (factor * size[0], factor * size[1]):
        raise InputError(
            f"{what} is {large[0]}x{large[1]}; render it at {size[0]}x{size[1]} "
            "or a whole multiple, or correct display_size"
        )
    check_output_size(*large)
    return factor


def _at_most_white(pixels: np.ndarray, what: str) -> np.ndarray:
    if (pixels[..., :3] > OVERSHOOT).any():
        raise InputError(
            f"{what} has values up to {np.nanmax(pixels[..., :3]):.4g}, and white is 1; "
            "record linear light with hdr=True, or divide 0..255 by 255"
        )
    return pixels
