"""Self-contained compute shaders, from the sources that the GLSL back end runs, and what a host must know of them."""

import json
from importlib.resources import files
from string import Template
from typing import Any

from ..errors import ModelError
from ..frames.depth import DepthConvention
from ..model import Model
from ..plan import Plan, Request, Step, Traits, Variant, make_plan
from ..plan.schedule import FRAME_FIELDS, GATE_BLOCKS
from ..plan.source import glsl_source

PHONE = Traits(local_memory=16384, group_size=128)
ES_FORMATS = ("rgba8", "rgba16f", "rgba32f")
GROUPS = {
    "tile": ("(even(width) + {edges}) / {tile[0]}", "(even(height) + {edges}) / {tile[1]}"),
    "output": ("(out_width + {edges}) / {tile[0]}", "(out_height + {edges}) / {tile[1]}"),
    "row": ("1", "height"),
    "single": ("1", "1"),
}


def export_glsl(
    model: Model,
    request: Request,
    target_format: str,
    sharpness: float,
    depth: DepthConvention,
    es: bool = False,
    half: bool = False,
) -> dict[str, str | bytes]:
    """File names and their content."""
    if es and target_format not in ES_FORMATS:
        raise ModelError(f"OpenGL ES cannot store to {target_format}; choose one of {', '.join(ES_FORMATS)}")
    plan = make_plan(model, request, PHONE if es else Traits(), Variant(precision="half-storage" if half else "float"))
    version = "310 es" if es else "430"
    shaders = {
        f"pass{number}.comp": glsl_source(
            step, request, target_format, version, {"WEIGHT_VALUES": _weight_values(step)}
        )
        for number, step in enumerate(plan.steps)
    }
    defaults = {"sharpness": sharpness, **dict(zip(("depth_gain", "depth_offset"), depth.nearness_terms, strict=True))}
    manifest = _manifest(plan, list(shaders), version, target_format, defaults)
    return {
        **shaders,
        **{f"pass{number}.weights": step.weights.astype("<f4").tobytes() for number, step in enumerate(plan.steps)},
        "manifest.json": json.dumps(manifest, indent=2) + "\n",
        "manifest.h": _header(plan, target_format, defaults),
    }


def _weight_values(step: Step) -> str:
    vectors = [f"vec4({', '.join(f'{value:.8e}' for value in row)})" for row in step.weights.reshape(-1, 4).tolist()]
    return "\\\n    " + ", \\\n    ".join(vectors)


def _manifest(
    plan: Plan, names: list[str], version: str, target_format: str, defaults: dict[str, float]
) -> dict[str, Any]:
    edges = 2 * plan.apron
    fixed = {"band_rows": "height", "out_rows": "out_height", "strips": 1, "source_pitch": 0, "target_pitch": 0}
    fixed |= dict.fromkeys(("band_top", "out_top", "job_rows"), 0)
    bindings: list[dict[str, Any]] = [
        {"name": "frame", "kind": "uniform buffer", "binding": 0, "bytes": 4 * len(FRAME_FIELDS)},
        {
            "name": "maps",
            "kind": "storage buffer",
            "binding": 1,
            "bytes": f"16 + {plan.cell_bytes} * (even(width) + {edges}) * (even(height) + {edges}) / 4",
        },
        {
            "name": "gate",
            "kind": "storage buffer",
            "binding": 2,
            "bytes": f"16 * ({GATE_BLOCKS} + {plan.gate_blocks} * height)",
        },
        {"name": "source", "kind": "sampler2D", "binding": 4},
        *[{"name": "depth", "kind": "sampler2D", "binding": 5}] * plan.reads_depth,
        {"name": "target", "kind": "image2D", "binding": 0, "vulkan_binding": 6, "format": target_format},
    ]
    return {
        "manifest_version": 1,
        "glsl_version": version,
        "scale": plan.scale,
        "any_output_size": plan.request.resample,
        "formulas": "even(n) rounds n up to an even number; every division rounds up",
        "frame": [
            {"name": name, "type": kind, "offset": 4 * index}
            | ({"value": value} if (value := (fixed | defaults).get(name)) is not None else {})
            for index, (name, kind) in enumerate(FRAME_FIELDS.items())
        ],
        "bindings": bindings,
        "passes": [
            {
                "file": name,
                "stages": step.name,
                "local_size": [step.group_size, 1, 1],
                "shared_bytes": step.local_bytes,
                "groups": [side.format(edges=2 * step.apron, tile=step.tile) for side in GROUPS[step.grid]],
                "optional_weights": {
                    "file": name.replace(".comp", ".weights"),
                    "kind": "uniform buffer" if step.defines["UNIFORM_WEIGHTS"] else "storage buffer",
                    "binding": 3,
                },
                "barrier_after": "image" if step is plan.steps[-1] else "storage buffer",
            }
            for name, step in zip(names, plan.steps, strict=True)
        ],
    }


def _header(plan: Plan, target_format: str, defaults: dict[str, float]) -> str:
    passes = (
        f'    {{"pass{number}.comp", RSR_{step.grid.upper()}, {step.tile[0]}, {step.tile[1]}, {step.apron}}},'
        for number, step in enumerate(plan.steps)
    )
    return Template(files(__package__).joinpath("manifest.h").read_text(encoding="utf-8")).substitute(
        {name: f"{value:.8e}f" for name, value in defaults.items()},
        fields="\n".join(f"    {kind} {name};" for name, kind in FRAME_FIELDS.items()),
        passes="\n".join(passes),
        count=len(plan.steps),
        scale=plan.scale,
        target_format=target_format.upper(),
        cell_bytes=plan.cell_bytes,
        apron=plan.apron,
        gate_start=GATE_BLOCKS,
        gate_blocks=plan.gate_blocks,
    )
