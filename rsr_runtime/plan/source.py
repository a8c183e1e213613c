"""A step's source text: its declarations, then the files of kernels/ and shaders/, each under its own defines."""

import re
from functools import cache
from importlib.resources import files

from .declarations import glsl_declarations, opencl_declarations
from .frame import FRAME_FIELDS
from .resources import CELLS
from .steps import Defines, Plan, Section, Step

# What a step gets with each resource that it uses, in the order that the files build on one another.
LIBRARIES = {"source": "pixels/colour.cl", "depth": "pixels/depth.cl", "target": "pixels/output.cl"}
ORIGIN = re.compile(r'(?://)?#line 1 "(.+)"')


@cache
def read_source(name: str) -> str:
    package = "rsr_runtime.kernels" if name.endswith(".cl") else "rsr_runtime.shaders"
    return files(package).joinpath(*name.split("/")).read_text(encoding="utf-8")


def opencl_source(plan: Plan, step: Step) -> str:
    head = ["dialect.cl", "formulas.cl", "grids.cl"]
    head += ["tiles/memory.cl", "tiles/geometry.cl"] if step.shape == "tiles" else ["rows/dialect.cl", "rows/memory.cl"]
    parts = [opencl_declarations(step), *map(_file, head)]
    return _join(plan, step, parts, ("pixels/buffers.cl", "pixels/fetch.cl"), f"{step.shape}/entry.cl")


def glsl_source(plan: Plan, step: Step, version: str = "") -> str:
    """By default for desktop OpenGL. glslang, which some drivers are built on, packs halves only from version 450."""
    version = version or ("450" if plan.variant.precision == "half" else "430")
    head = ["formulas.cl", "grids.cl", "memory.glsl", "tiles/geometry.cl"]
    parts = [_file("dialect.glsl"), glsl_declarations(plan, step), *map(_file, head)]
    body = _join(plan, step, parts, ("textures.glsl", "fetch.glsl"), "entry.comp")
    # GLSL's own #line takes no file name, so `locate_errors` reads these instead.
    return f"#version {version}\n" + body.replace('#line 1 "', '//#line 1 "')


def locate_errors(source: str, log: str) -> str:
    """Turns the lines in a GLSL compiler's log, written 0:12 or 0(12), into our own files and lines."""
    lines = source.splitlines()

    def locate(match: re.Match[str]) -> str:
        line = int(match[1] or match[2])
        for above in reversed(range(min(line - 1, len(lines)))):
            if origin := ORIGIN.fullmatch(lines[above]):
                return f"{origin[1]}:{line - above - 1}"
        return match[0]

    return re.sub(r"\b0(?::(\d+)|\((\d+)\))", locate, log)


def _join(plan: Plan, step: Step, head: list[str], access: tuple[str, str], entry: str) -> str:
    defines = {"FRAME_FIELDS": " ".join(f"{kind} {name};" for name, kind in FRAME_FIELDS.items()), **step.defines}
    used = {resource.name for resource in step.resources}
    pictures = [resource for resource in step.resources if resource.is_picture]
    sections: list[Section] = []
    if pictures:  # other steps are the same for every format, and compile once
        defines |= plan.request.defines()
        defines |= {f"USES_{name.upper()}": 1 for name in sorted(used)}
        defines |= {f"{picture.name.upper()}_ELEMENT": picture.format for picture in pictures}
        if plan.request.open_options:
            sections.append(Section(("options.glsl",), {}))
        else:
            defines |= plan.request.options()
        sections.append(Section(("pixels/formats.cl", access[0]), {}))
    for picture in pictures:
        if picture.lifetime == "input":
            names: Defines = {"PICTURE": picture.name, "FETCH": f"fetch_{picture.name}"}
            names = {**names, "TEXEL": f"texel_{picture.name}"}
            layout: Defines = {"PICTURE_ELEMENT": picture.format, "PICTURE_CHANNELS": picture.channels}
            sections.append(Section((access[1],), {**names, **layout}))
    sections += [Section((file,), {}) for name, file in LIBRARIES.items() if name in used]
    if "target" in used and step.shape == "tiles" and plan.grid != CELLS:
        sections.append(Section(("pixels/highlights.cl", "pixels/finish.cl"), {}))
    parts = [_define(defines), *head]
    for section in (*sections, *step.sections):
        parts += [_define(section.defines), *map(_file, section.files)]
        parts.append("".join(f"#undef {name}\n" for name in section.defines))
    return "\n".join([*filter(None, parts), _file(entry)])


def _file(name: str) -> str:
    folder = "kernels" if name.endswith(".cl") else "shaders"
    return f'#line 1 "{folder}/{name}"\n{read_source(name)}'


def _define(defines: Defines) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in defines.items())
