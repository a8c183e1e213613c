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
}


def check_given(name: str, picture: object) -> None:
    if picture is None:
        meaning = PLANES[name].meaning
        raise InputError(f"this model needs {name}; pass the frame's {meaning}, or choose a model without it")


def check_size(name: str, size: tuple[int, int], frame_size: tuple[int, int]) -> None:
    if size != frame_size:
        raise InputError(
            f"{name} is {size[0]}x{size[1]}, but the frame is {frame_size[0]}x{frame_size[1]}; "
            f"pass the {PLANES[name].meaning} of the low-resolution render"
        )
