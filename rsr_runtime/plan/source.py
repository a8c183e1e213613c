"""A step's source text: the files of kernels/ and shaders/, each under its own defines."""

from functools import cache
from importlib.resources import files

from .request import Request
from .schedule import FRAME_FIELDS
from .steps import Defines, Step

PIXEL_STAGES = ("unpack.cl", "depth.cl", "pack.cl")


@cache
def read_source(name: str) -> str:
    package = "rsr_runtime.kernels" if name.endswith(".cl") else "rsr_runtime.shaders"
    return files(package).joinpath(*name.split("/")).read_text(encoding="utf-8")


def touches_pixels(step: Step) -> bool:
    return any(name.endswith(PIXEL_STAGES) for section in step.sections for name in section.files)


def opencl_source(step: Step, request: Request) -> str:
    if step.grid == "worker":
        head, entry = ["formulas.cl", "rows/memory.cl", "band.cl", "rows/spill.cl"], "rows/entry.cl"
    else:
        head, entry = ["formulas.cl", "tiles/memory.cl", "band.cl", "tiles/geometry.cl"], "tiles/entry.cl"
    return _join(step, request, ["dialect.cl", *head], "buffers.cl", entry, {})


def glsl_source(
    step: Step, request: Request, target_format: str, version: str = "430", extra: Defines | None = None
) -> str:
    head = ["dialect.glsl", "formulas.cl", "memory.glsl", "band.cl", "tiles/geometry.cl"]
    defines = {"TARGET_FORMAT": target_format} if touches_pixels(step) else {}
    return f"#version {version}\n" + _join(
        step, request, head, "textures.glsl", "entry.comp", {**defines, **(extra or {})}
    )


def _join(step: Step, request: Request, head: list[str], memory: str, entry: str, extra: Defines) -> str:
    defines = {
        "FRAME_FIELDS": " ".join(f"{kind} {name};" for name, kind in FRAME_FIELDS.items()),
        **step.defines,
        **extra,
    }
    if touches_pixels(step):  # other steps are the same for every format, and compile once
        defines, head = defines | request.defines(), [*head, memory, "pixels.cl"]
    parts = [_define(defines), *map(read_source, head)]
    for section in step.sections:
        parts += [_define(section.defines), *map(read_source, section.files)]
        parts.append("".join(f"#undef {name}\n" for name in section.defines))
    return "\n".join([*parts, read_source(entry)])


def _define(defines: Defines) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in defines.items())
