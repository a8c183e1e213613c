"""GLSL as SPIR-V, from which the other shading languages are translated."""

import shutil
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..plan.source import locate_errors

PACKAGES = {"glslangValidator": "glslang-tools or glslang", "spirv-cross": "spirv-cross", "spirv-opt": "spirv-tools"}


@lru_cache(maxsize=256)
def compile_spirv(glsl: str, optimise: bool = True) -> bytes:
    options = ("-Os", "-g0") if optimise else ()
    return run_tool("glslangValidator", "-V", *options, "-S", "comp", "-o", "output", "input", content=glsl.encode())


def run_tool(name: str, *arguments: str, content: bytes) -> bytes:
    """Runs a program that reads `content` from the file `input`, and returns the file `output`."""
    tool = shutil.which(name)
    if not tool:
        raise InputError(
            f"this export needs {name}, which is not on the PATH; "
            f"install the Vulkan SDK, or the package {PACKAGES[name]}"
        )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").write_bytes(content)
        result = subprocess.run([tool, *arguments], capture_output=True, cwd=folder)
        if result.returncode:
            log = (result.stdout + result.stderr).decode(errors="replace").replace("input:", "0:")
            log = locate_errors(content.decode(errors="replace"), log)
            raise InputError(f"{tool} failed ({' '.join(log.split())[:300]}); install a newer one")
        return Path(folder, "output").read_bytes()
