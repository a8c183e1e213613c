"""A step's shader as the pieces that a bundle stores."""

import os
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..plan.source import ORIGIN
from .spirv import compile_spirv


class Source(NamedTuple):
    text: str
    for_vulkan: bool


def shader_pieces(sources: Collection[Source]) -> dict[Source, list[bytes]]:
    def pieces(source: Source) -> list[bytes]:
        return [compile_spirv(source.text)] if source.for_vulkan else _glsl_pieces(source.text)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(sources, pool.map(pieces, sources), strict=True))


def _glsl_pieces(source: str) -> list[bytes]:
    """Cut at each file of kernels/ and at each change of defines, so that shaders share the files' text."""
    pieces = []
    for number, part in enumerate(ORIGIN.split(source)):
        if number % 2 == 0:  # the others are the files' names
            code = re.sub(r"\n\s+", "\n", re.sub(r" *//.*", "", part))
            pieces += re.split(r"(?=^#undef)", code, maxsplit=1, flags=re.M)
    return [piece.encode() for piece in pieces if piece]
