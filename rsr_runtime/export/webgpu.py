"""A folder for the package in web/: a plan for each precision and set of features, with WGSL and weights."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import ModelError
from ..model import Model
from ..plan import Picture, PixelFormat, Plan, Request, Traits, Variant, make_plan, usual_planes
from ..plan.frame import Constants
from ..plan.manifest import describe, resource_names
from .glsl import TERMS_FILE
from .webgpu_shaders import SAMPLER_BINDING, wgsl_shaders

MANIFEST_VERSION = 3
DEFAULT_LIMITS = Traits(shared_memory=16384, group_size=128, step_outputs=4)  # of compatibility mode too
# No image of a plan's own has this format, so a host puts its output's in place of the word.
TARGET_FORMAT = "rgba32float"
EVERY_OPTION = PixelFormat("FLOAT32", 4, hdr=True, rgba_target=True)
OPTIONAL_PLANES = Picture("reactive", "UINT8", 1), Picture("exposure", "FLOAT32", 1)


def export_webgpu(model: Model, terms: str) -> dict[str, str | bytes]:
    """File names and their content. The manifest comes last."""
    if model.task not in ("game", "temporal"):
        raise ModelError(f"WebGPU runs the game models, and this one's task is {model.task!r}; export it --to onnx")
    plans = list(_plans(model))
    shaders = wgsl_shaders([plan for _, plan in plans])
    files = _Files()
    entries = [_entry(plan, features, shaders[plan], files) for features, plan in plans]
    manifest = {
        "manifest_version": MANIFEST_VERSION,
        "language": "wgsl",
        "terms": TERMS_FILE,
        "scale": model.scale,
        "temporal": model.temporal,
        "needs_depth": model.needs_depth,
        "sharpness": model.sharpness,
        "target_format": TARGET_FORMAT,
        "sampler_binding": SAMPLER_BINDING,
        "plans": entries,
    }
    contents: dict[str, str | bytes] = {name: content for content, name in files.names.items()}
    return contents | {TERMS_FILE: terms, "manifest.json": sealed(manifest)}


class _Files:
    """Plans share what is the same."""

    def __init__(self) -> None:
        self.names: dict[bytes, str] = {}

    def add(self, content: bytes, suffix: str) -> str:
        number = sum(name.endswith(suffix) for name in self.names.values())
        return self.names.setdefault(content, f"pass{number}{suffix}")


def _plans(model: Model) -> Iterator[tuple[list[str], Plan]]:
    precisions = ("float", "half") if "half" in model.precisions else ("float",)
    for precision, (features, request) in itertools.product(precisions, _requests(model)):
        yield features, make_plan(model, request, DEFAULT_LIMITS, Variant(precision=precision))


def _requests(model: Model) -> Iterator[tuple[list[str], Request]]:
    """A temporal plan leaves every choice to its options."""
    if model.temporal:
        yield [], Request(EVERY_OPTION, (*usual_planes(model), *OPTIONAL_PLANES), sharpen=True, open_options=True)
        return
    for sharpen, resample in itertools.product((False, True), ("none", "enlarge")):
        features = ["sharpening"] * sharpen + ["resampling"] * (resample != "none")
        yield features, Request(EVERY_OPTION, sharpen=sharpen, resample=resample, open_options=True)


def _entry(plan: Plan, features: list[str], shaders: list[str], files: _Files) -> dict[str, Any]:
    entry = {"precision": plan.variant.precision, "features": features, **describe(plan, Constants())}
    for step, shader in zip(entry["steps"], shaders, strict=True):
        step["file"] = files.add(shader.encode(), ".wgsl")
        step["overrides"] = sorted(map(int, re.findall(r"@id\((\d+)\)", shader)))
    for resource, described in zip(resource_names(plan), entry["resources"], strict=True):
        if resource.content:
            described["file"] = files.add(resource.content, ".weights")
    return entry


def sealed(manifest: Mapping[str, Any]) -> str:
    """With a checksum of the text that JavaScript's `JSON.stringify` gives, which no change of layout disturbs."""
    plain = json.loads(json.dumps(manifest), parse_float=_as_javascript_writes)
    text = json.dumps(plain, separators=(",", ":"), ensure_ascii=False)
    return json.dumps(plain | {"checksum": hashlib.sha256(text.encode()).hexdigest()}, indent=1) + "\n"


def _as_javascript_writes(text: str) -> float:
    """The two languages agree on numbers with few decimals, unless they are whole."""
    number = round(float(text), 4)
    return int(number) if number.is_integer() else number
