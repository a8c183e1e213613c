"""A step's shader as the pieces that a bundle stores."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..plan.source import ORIGIN, locate_errors

COMPILER = "glslangValidator"


class Source(NamedTuple):
    text: str
    for_vulkan: bool


def shader_pieces(sources: Collection[Source]) -> dict[Source, list[bytes]]:
    def pieces(source: Source) -> list[bytes]:
        return [_spirv(source.text)] if source.for_vulkan else _glsl_pieces(source.text)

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


@lru_cache(maxsize=256)
def _spirv(source: str) -> bytes:
    compiler = shutil.which(COMPILER)
    if not compiler:
        raise InputError(
            f"a bundle's SPIR-V is compiled by {COMPILER}, which is not on the PATH; "
            "install the Vulkan SDK, or the package glslang-tools or glslang"
        )
    with tempfile.TemporaryDirectory() as folder:
        command = compiler, "-V", "-Os", "-g0", "--stdin", "-S", "comp", "-o", "shader.spv"
        result = subprocess.run(command, input=source.encode(), capture_output=True, cwd=folder)
        if result.returncode:
            log = locate_errors(source, (result.stdout + result.stderr).decode(errors="replace"))
            raise InputError(f"{compiler} failed ({' '.join(log.split())[:200]}); install a newer one")
        return Path(folder, "shader.spv").read_bytes()
