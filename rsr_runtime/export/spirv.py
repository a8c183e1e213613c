"""GLSL as SPIR-V, from which the other shading languages are translated."""

import shutil
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..plan.source import locate_errors

PACKAGES = {"glslangValidator": "glslang-tools or glslang", "spirv-cross": "spirv-cross", "spirv-opt": "spirv-tools"}
UNROLLING = (
    *("--loop-unroll", "--ccp", "--simplify-instructions", "--eliminate-dead-branches", "--merge-blocks"),
    *("--scalar-replacement=0", "--ssa-rewrite", "--simplify-instructions", "--redundancy-elimination"),
    *("--eliminate-dead-code-aggressive", "--merge-blocks"),
)


@lru_cache(maxsize=256)
def compile_spirv(glsl: str) -> bytes:
    arguments = "-V", "-Os", "-g0", "-S", "comp", "-o", "output", "input"
    return run_tool("glslangValidator", *arguments, content=glsl.encode())


def unrolled_spirv(glsl: str) -> bytes:
    """For a language whose compilers unroll badly or not at all: arrays that a loop indexes leave the registers."""
    return run_tool("spirv-opt", *UNROLLING, "input", "-o", "output", content=compile_spirv(glsl))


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
