"""What each Python interface adds to the kernels' own time, at sizes that nothing was tuned to."""

from collections.abc import Callable
from functools import partial

import moderngl

from rsr_runtime import Upscaler
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.gl.probe import as_textures
from rsr_runtime.runtime.frontend import Frontend
from rsr_runtime.runtime.options import BACKENDS, Options, Size

from .report import Report, table
from .timing import race, wall
from .workload import arguments_for

SHAPES = {
    "160x90 to 320x180": ((160, 90), (320, 180)),
    "1129x635 to 1919x1079": ((1129, 635), (1919, 1079)),
    "1920x1080 to 3840x2160": ((1920, 1080), (3840, 2160)),
}
Way = tuple[Frontend, Callable[[], object]]


def measure_interfaces(report: Report, names: list[str], device: int | None, rounds: int) -> None:
    ctx, rows = headless_context(430), []
    for name in names:
        for backend in BACKENDS:
            engine = Options(backend=backend, device=device if backend == "opencl" else None)
            with Upscaler(name, **engine) as arrays, TextureUpscaler(ctx, name, **engine) as textures:
                cells: dict[str, list[str]] = {}
                for size, output_size in SHAPES.values():
                    arrays.output_size = textures.output_size = output_size
                    for label, way in _ways(arrays, textures, ctx, size).items():
                        cells.setdefault(label, []).append(_kernels_and_rest(way, rounds))
            rows += [[f"`{name}`", f"{label}, {backend}", *row] for label, row in cells.items()]
    ctx.release()
    report.add(
        "## Interfaces",
        "Milliseconds in the kernels + the rest of the call, until its result is complete.",
        table(["Model", "Interface", *SHAPES], rows),
    )


def _ways(arrays: Upscaler, textures: TextureUpscaler, ctx: moderngl.Context, size: Size) -> dict[str, Way]:
    frame, inputs = arguments_for(arrays.model, size)
    colour, given = as_textures(ctx, frame, inputs)

    def with_textures() -> None:
        textures(colour, **given)
        ctx.finish()

    with_textures()
    return {
        "arrays with `out`": (arrays, partial(arrays, frame, **inputs, out=arrays(frame, **inputs))),
        "arrays": (arrays, partial(arrays, frame, **inputs)),
        "textures": (textures, with_textures),
    }


def _kernels_and_rest(way: Way, rounds: int) -> str:
    upscale, call = way
    whole, kernels = wall(call), list[float]()

    def rest() -> float:
        milliseconds = whole()
        kernels.append(upscale.timings.compute_ms)
        return milliseconds - kernels[-1]

    beyond = race({"rest": rest}, rounds)["rest"]
    return f"{min(kernels):.2f} + {beyond:.2f}"
