"""Compute shaders, from the sources that the GLSL back end runs, and what a host must know of them."""

import json
from typing import Any

from ..errors import ModelError
from ..model import Model
from ..plan import Plan, Request, Traits, Variant, make_plan
from ..plan.declarations import IMAGE_FORMATS
from ..plan.frame import Constants
from ..plan.manifest import describe, resource_names
from ..plan.source import glsl_source

MANIFEST_VERSION = 3
PHONE = Traits(shared_memory=16384, group_size=128, step_outputs=4)  # all that OpenGL ES 3.1 and Vulkan guarantee
TERMS_FILE = "rsr-terms.txt"  # not LICENSE, which the folder may have already
PRECISIONS = ("float", "half-storage", "half")
ES_FORMATS = ("rgba8", "rgba16f", "rgba32f")


def safe_precisions(model: Model, es: bool) -> list[str]:
    """From the slowest. OpenGL ES has no half arithmetic."""
    return [each for each in PRECISIONS[: 2 if es else 3] if each == "float" or each in model.precisions]


def glsl_version(es: bool, precision: str) -> str:
    """Compilers that are built on glslang have the functions of half arithmetic only from 450."""
    return "310 es" if es else "450" if precision == "half" else "430"


def export_glsl(
    model: Model, request: Request, defaults: Constants, terms: str, es: bool = False, fastest: str = "half"
) -> dict[str, str | bytes]:
    """File names and their content. The manifest comes last. The precision is the fastest that the model's file
    vouches for, up to `fastest`."""
    target_format = IMAGE_FORMATS[request.pixels.element]
    if es and target_format not in ES_FORMATS:
        raise ModelError(f"OpenGL ES cannot store to {target_format}; choose one of {', '.join(ES_FORMATS)}")
    precision = [each for each in safe_precisions(model, es) if PRECISIONS.index(each) <= PRECISIONS.index(fastest)][-1]
    plan = make_plan(model, request, PHONE if es else Traits(), Variant(precision=precision))
    version = glsl_version(es, precision)
    manifest = {
        "manifest_version": MANIFEST_VERSION,
        "glsl_version": version,
        "precision": precision,
        "terms": TERMS_FILE,
        "scale": model.scale,
        "temporal": model.temporal,
        "any_output_size": model.temporal or request.resample != "none",
        "target_format": target_format,
        **describe(plan, defaults),
    }
    files = _shaders(plan, version, manifest) | _weights(plan, manifest)
    return files | {TERMS_FILE: terms, "manifest.json": json.dumps(manifest, indent=2) + "\n"}


def _shaders(plan: Plan, version: str, manifest: dict[str, Any]) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for number, (step, entry) in enumerate(zip(plan.steps, manifest["steps"], strict=True)):
        entry["file"] = f"pass{number}.comp"
        files[entry["file"]] = glsl_source(plan, step, version)
    return files


def _weights(plan: Plan, manifest: dict[str, Any]) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for (resource, name), entry in zip(resource_names(plan).items(), manifest["resources"], strict=True):
        if resource.content:
            entry["file"] = f"pass{name.removeprefix('weights')}.weights"
            files[entry["file"]] = resource.content
    return files
