"""The pictures that go in beside the colour, and the formats that each may have."""

from typing import NamedTuple

from ..errors import InputError

FLOATS = ("FLOAT16", "FLOAT32")


class Plane(NamedTuple):
    channels: int
    elements: tuple[str, ...]
    dtypes: str  # the same in words, for arrays
    textures: str  # and for textures
    meaning: str


PLANES = {
    "depth": Plane(
        1,
        ("UINT16", "HIGH24", "LOW24", *FLOATS),
        "uint16, uint32 or float",
        "a depth, R16, R16F or R32F",
        "depth buffer",
    ),
    "motion": Plane(2, FLOATS, "float16 or float32", "an RG16F or RG32F", "motion vectors"),
    "reactive": Plane(1, ("UINT8", "UINT16", *FLOATS), "bool, uint8, uint16 or float", "an R8, R16F or R32F", "mask"),
    "exposure": Plane(1, FLOATS, "float16 or float32", "an R16F or R32F", "exposure"),
}


def check_given(name: str, picture: object) -> None:
    if picture is None:
        meaning = PLANES[name].meaning
        raise InputError(f"this model needs {name}; pass the frame's {meaning}, or choose a model without it")


def check_size(name: str, size: tuple[int, int], frame_size: tuple[int, int]) -> None:
    """Motion is left to `check_motion_size`, which needs the output's size."""
    if name == "exposure" and size != (1, 1):
        raise InputError(f"exposure names a texture of {size[0]}x{size[1]}; give one of 1x1, or the factor as a float")
    if name not in ("exposure", "motion") and size != frame_size:
        raise InputError(
            f"{name} is {size[0]}x{size[1]}, but the frame is {frame_size[0]}x{frame_size[1]}; "
            f"pass the {PLANES[name].meaning} of the low-resolution render"
        )


def check_motion_size(size: tuple[int, int], frame_size: tuple[int, int], out_size: tuple[int, int]) -> None:
    if size not in (frame_size, out_size):
        raise InputError(
            f"motion is {size[0]}x{size[1]}, but the frame is {frame_size[0]}x{frame_size[1]} and the output "
            f"{out_size[0]}x{out_size[1]}; pass motion vectors of either size"
        )
