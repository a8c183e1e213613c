"""The plans of a bundle, as the C library sees them: shaders that serve every option, and what each of them binds."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model import Model
from ..plan import Picture, PixelFormat, Plan, Request, Step, Traits, Variant, make_plan
from ..plan.declarations import IMAGE_FORMATS
from ..plan.frame import FRAME_FIELDS
from ..plan.resources import DISPLAY, RENDER, Count, Extent, Resource
from ..plan.source import glsl_source, read_source
from ..plan.steps import Pass, Section
from ..plan.temporal import takes_one_launch
from .glsl import PHONE, glsl_version, safe_precisions

APIS = ("vulkan", "opengl", "opengl-es", "d3d12")
TIERS = (Traits(), PHONE)
API_TIERS = {"vulkan": (0, 1), "opengl": (0,), "opengl-es": (1,), "d3d12": (0,)}
OPEN_ELEMENT = "FLOAT32"  # no other image has it, so the output's format is easy to find and replace
TILE = 16, 8  # of the threads of a helper's group

# The `frame` uniform goes on with these, which shaders/bundle_* read.
FIELDS = (
    FRAME_FIELDS
    | dict.fromkeys(("has_motion", "has_reactive", "has_transparency", "has_exposure"), "int")
    | dict.fromkeys(("state_width", "state_height", "record_as", "record_srgb"), "int")
    | dict.fromkeys(("mask_scale", "mask_threshold", "mask_most"), "float")
)
FIELD_LIST = " ".join(f"{kind} {name};" for name, kind in FIELDS.items())

# A sampler reads every format, so one shader serves them all.
PLANES = {"depth": 1, "motion": 2, "reactive": 1, "transparency": 1, "exposure": 1}
RECORDED = (
    ("source", "source"),
    ("depth", "depth"),
    ("motion", "depth"),
    ("reactive", "transparency"),
    ("truth", "truth"),
    ("exposure", "exposure"),
)


class Memory(NamedTuple):
    """What the library finds for a binding."""

    role: str
    name: str = ""  # of a scratch buffer, a state buffer, or a pair of state images
    size: tuple[Extent, ...] = ()
    content: bytes | None = None
    format: str = "rgba8"
    side: int = 0  # 1 for the image of a pair that this frame writes


class Use(NamedTuple):
    memory: Memory
    kind: str
    opengl_binding: int
    vulkan_binding: int
    filtered: bool = False


class Launch(NamedTuple):
    glsl: str
    uses: tuple[Use, ...]
    groups: tuple[Count, Count]
    group_size: int = TILE[0] * TILE[1]
    shared_bytes: int = 0
    only_if: str = ""


@dataclass(frozen=True, eq=False)
class BundledPlan:
    api: str
    purpose: str
    launches: Sequence[Launch]
    passes: Sequence[Pass]
    like: Plan  # whose precision and rules for bands it has
    tier: int = 0
    features: Sequence[str] = ()
    optional_features: Sequence[str] = ()


FRAME_USE = Use(Memory("frame"), "uniform", 0, 0)


def bundled_plans(model: Model, apis: Sequence[str] = APIS) -> Iterator[BundledPlan]:
    for api in apis:
        precisions = safe_precisions(model, api == "opengl-es")
        if model.temporal and takes_one_launch(model, PHONE):  # it stores no features
            precisions = [each for each in precisions if each != "half-storage"]
        for precision, tier, (features, request) in itertools.product(precisions, API_TIERS[api], _requests(model)):
            plan = make_plan(model, request, TIERS[tier], Variant(precision=precision))
            yield _upscaling(plan, api, tier, features, model.temporal)
        if model.temporal:
            yield from _helpers(plan, api)


def _requests(model: Model) -> list[tuple[list[str], Request]]:
    """Each with all that any option needs. A temporal model's always sharpens, and may leave that step out."""
    raw = model.task == "isp"
    pixels = PixelFormat(OPEN_ELEMENT, 4, hdr=not raw, raw=raw, rgba_target=True)
    names = list(PLANES) if model.temporal else ["depth"] * model.needs_depth
    planes = tuple(Picture(name, "FLOAT32", PLANES[name]) for name in names)
    requests = []
    for sharpen, resample in itertools.product((False, True), ("none",) if model.temporal else ("none", "enlarge")):
        features = ["sharpening"] * sharpen + ["resampling"] * (resample == "enlarge")
        request = Request(pixels, planes, sharpen=sharpen or model.temporal, resample=resample, open_options=True)
        requests.append((features, request))
    return requests


def _upscaling(plan: Plan, api: str, tier: int, features: list[str], temporal: bool) -> BundledPlan:
    kept = [step for step in plan.steps if step.only_if != "SHARPENED" or "sharpening" in features]
    numbers = {plan.steps.index(step): number for number, step in enumerate(kept)}
    passes = [Pass(tuple(numbers[old] for old in steps if old in numbers), banded) for steps, banded in plan.passes]
    launches = [_launch(plan, step, api) for step in kept]
    optional = ("motion", "reprojection", "reactive") if temporal else ()
    return BundledPlan(
        api, "upscale", launches, [each for each in passes if each.steps], plan, tier, features, optional
    )


def _launch(plan: Plan, step: Step, api: str) -> Launch:
    masks = [Section(("bundle_masks.glsl",), {})] if any(each.name == "reactive" for each in step.reads) else []
    defines = {**step.defines, "FRAME_FIELDS": FIELD_LIST}
    step = dataclasses.replace(step, defines=defines, sections=(*masks, *step.sections))
    alone = dataclasses.replace(plan, steps=(step,))  # so that its bindings count from 0, within the least limits
    glsl = glsl_source(alone, step, _version(api, plan.variant.precision))
    uses = (Use(_memory(each), each.kind, *alone.bindings[each], each.filter == "linear") for each in step.resources)
    return Launch(
        glsl.replace(read_source("options.glsl"), read_source("bundle_options.glsl")),
        tuple(uses),
        step.groups,
        step.group_size,
        step.shared_bytes,
        "" if step.only_if == "SHARPENED" else step.only_if,
    )


def _version(api: str, precision: str) -> str:
    return "450" if api in ("vulkan", "d3d12") else glsl_version(api == "opengl-es", precision)


def _memory(resource: Resource) -> Memory:
    name = resource.view_of or resource.name
    if resource.lifetime in ("input", "output"):
        return Memory(name)
    if resource.lifetime == "constant":
        return Memory("constant", content=resource.content)
    if not resource.has_texels:
        return Memory("scratch" if resource.lifetime == "scratch" else "state buffer", name, resource.size)
    pair = name.removeprefix("next_")
    return Memory("state image", pair, resource.size, None, IMAGE_FORMATS[resource.format], int(pair != name))


def _helpers(like: Plan, api: str) -> Iterator[BundledPlan]:
    def helper(purpose: str, launches: list[Launch], *features: str) -> BundledPlan:
        return BundledPlan(api, purpose, launches, [Pass(tuple(range(len(launches))), False)], like, 0, features)

    def launch(name: str, uses: list[Use], head: str = "", display: bool = False) -> Launch:
        grid = DISPLAY if display else RENDER
        return Launch(
            _helper_source(name, api, head), (FRAME_USE, *uses), (grid.across(0, TILE[0]), grid.down(TILE[1]))
        )

    def two_textures(*roles: str) -> list[Use]:
        return [Use(Memory(role), "texture", number, number + 1) for number, role in enumerate(roles)]

    images = [_memory(each) for each in like.resources if each.swaps_with]
    head = "#define CLEARED_FORMAT {}\n".format
    yield helper("clear", [launch("clear", [Use(each, "image", 0, 1)], head(each.format), True) for each in images])
    mask = launch("mask", [*two_textures("opaque", "source"), Use(Memory("target"), "image", 0, 3)])
    yield helper("mask", [mask], "making masks")
    readback = Use(Memory("readback"), "storage", 0, 3)
    yield helper("record", [launch("record", [*two_textures(*roles), readback]) for roles in RECORDED], "recording")


def _helper_source(name: str, api: str, head: str) -> str:
    return "\n".join(
        (
            f"#version {_version(api, 'float')}\n#define HALF_MATH 0\n#define FRAME_FIELDS {FIELD_LIST}\n{head}",
            read_source("dialect.glsl"),
            f"layout(local_size_x = {TILE[0]}, local_size_y = {TILE[1]}) in;",
            "layout(std140, binding = 0) uniform frame_block { Frame frame; };",
            *map(read_source, ("bundle_options.glsl", "pixels/formats.cl", f"bundle_{name}.comp")),
        )
    )
