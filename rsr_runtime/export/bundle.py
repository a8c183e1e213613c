"""One file for the C library in sdk/: a plan for each API, precision and set of features, with shaders and weights."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ..frames.depth import DEPTH_KINDS, DepthConvention
from ..model import Model
from ..plan import Picture, PixelFormat, Plan, Request, Step, Traits, Variant, make_plan
from ..plan.declarations import IMAGE_FORMATS
from ..plan.frame import FRAME_BYTES, FRAME_FIELDS, Constants
from ..plan.manifest import describe
from ..plan.resources import Resource
from ..plan.source import glsl_source
from ..plan.steps import Binding
from .bundle_file import BundleFile, name_words, words
from .bundle_shaders import Source, shader_pieces
from .glsl import ES_FORMATS, PHONE

# The library knows each of these by its place in the list.
APIS = {"vulkan": "450", "opengl": "430", "opengl-es": "310 es"}  # with their versions of GLSL
PRECISIONS = ("float", "half-storage", "half")
FEATURES = ("sharpening", "resampling", "motion", "reprojection", "reactive")
FORMATS = ("rgba8", "rgba16f", "rgba32f", "rgba16", "rgb10_a2")
GEOMETRY = ("", "width", "height", "out_width", "out_height", "band_rows", "out_rows")
KINDS = ("uniform", "storage", "texture", "image")
ROLES = ("source", "depth", "motion", "reactive", "target", "frame", "constant", "scratch", "persistent")

# A sampler reads every format, so one shader serves them all.
DEPTH, MOTION, REACTIVE = (
    Picture("depth", "FLOAT32", 1),
    Picture("motion", "FLOAT32", 2),
    Picture("reactive", "UINT8", 1),
)


def export_bundle(model: Model, pixels: PixelFormat, depth: DepthConvention, sharpness: float, terms: str) -> bytes:
    file = BundleFile()
    terms_blob = file.blob(terms.encode() + b"\0")  # first, where a curious reader finds it
    defaults = Constants(sharpness, *depth.nearness_terms)
    starts = defaults._asdict()
    file.add("fields", [name_words(name) + words(float(starts.get(name, 0))) for name in FRAME_FIELDS])
    plans = list(_plans(model, Request(pixels, depth_kind=depth.kind)))
    shaders = shader_pieces({source for api, _, plan in plans for source in _sources(plan, api)})
    writer = _PlanWriter(file, defaults, shaders)
    for api, features, plan in plans:
        writer.add(plan, api, features)
    flags = model.temporal, model.needs_depth, pixels.hdr, pixels.srgb
    kinds = DEPTH_KINDS.index(depth.kind), FORMATS.index(IMAGE_FORMATS[pixels.element])
    clip_z = dataclasses.replace(depth, zero_to_one=True).clip_z_terms
    return file.finish(words(*flags, *kinds, model.scale, terms_blob, FRAME_BYTES, *map(float, (sharpness, *clip_z))))


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class _BundledPlan(Plan):
    """A resource has one binding in all the plans of a bundle. Most of their shaders are then the same."""

    slots: list[tuple[str, str]]  # the kinds and names that they have used so far

    @cached_property
    def bindings(self) -> dict[Resource, Binding]:
        bindings = {}
        for resource in self.resources:
            if (slot := (resource.kind, resource.name)) not in self.slots:
                self.slots.append(slot)
            place = self.slots.index(slot)
            bindings[resource] = Binding(sum(kind == resource.kind for kind, _ in self.slots[:place]), place)
        return bindings


def _plans(model: Model, plain: Request) -> Iterator[tuple[str, set[str], Plan]]:
    slots: list[tuple[str, str]] = []
    for api, precision in itertools.product(APIS, PRECISIONS):
        es = api == "opengl-es"
        if es and (precision == "half" or IMAGE_FORMATS[plain.pixels.element] not in ES_FORMATS):
            continue
        for features, request in _requests(model, plain):
            plan = make_plan(model, request, PHONE if es else Traits(), Variant(precision=precision))
            fields = {field.name: getattr(plan, field.name) for field in dataclasses.fields(plan)}
            yield api, features, _BundledPlan(**fields, slots=slots)


def _sources(plan: Plan, api: str) -> list[Source]:
    return [Source(glsl_source(plan, step, APIS[api]), api == "vulkan") for step in plan.steps]


def _requests(model: Model, plain: Request) -> Iterator[tuple[set[str], Request]]:
    """Every set of features that a frame may ask for."""
    choices = [("", "sharpening")]
    choices += [("motion", "reprojection"), ("", "reactive")] if model.temporal else [("", "resampling")]
    for chosen in itertools.product(*choices):
        features = set(filter(None, chosen))
        planes = [DEPTH] if model.needs_depth else []
        planes += [plane for plane in (MOTION, REACTIVE) if plane.name in features]
        resample, sharpen = "enlarge" if "resampling" in features else "none", "sharpening" in features
        yield features, dataclasses.replace(plain, planes=tuple(planes), sharpen=sharpen, resample=resample)


def _count(count: Mapping[str, Any]) -> tuple[int, int, int]:
    return GEOMETRY.index(count["of"]), count["add"], count["per"]


class _PlanWriter:
    def __init__(self, file: BundleFile, defaults: Constants, shaders: Mapping[Source, list[bytes]]) -> None:
        self._file, self._defaults, self._shaders = file, defaults, shaders
        self._histories: dict[str, int] = {}

    def add(self, plan: Plan, api: str, features: set[str]) -> None:
        file, manifest = self._file, describe(plan, self._defaults)
        bands = manifest["bands"]
        resources = [self._resource(*pair) for pair in zip(plan.resources, manifest["resources"], strict=True)]
        steps = [self._step(plan, *pair) for pair in zip(plan.steps, _sources(plan, api), strict=True)]
        passes = [words(*file.indices(each.steps), each.banded) for each in plan.passes]
        record = words(
            list(APIS).index(api),
            PRECISIONS.index(plan.variant.precision),
            sum(1 << FEATURES.index(feature) for feature in features),
            *file.add("resources", resources),
            *file.add("steps", steps, identity=plan),  # each step has descriptor sets of its own
            *file.add("passes", passes),
            *_count(bands["rows"]),
            *(bands[key] for key in ("min_rows", "margin_rows", "margin_out_rows", "scratch_limit")),
        )
        file.add("plans", [record])

    def _resource(self, resource: Resource, entry: Mapping[str, Any]) -> bytes:
        identity = 0
        if resource.content:
            identity = self._file.blob(resource.content)
        elif resource.lifetime == "persistent":
            identity = self._histories.setdefault(resource.name, len(self._histories))
        role = resource.name if resource.lifetime in ("input", "output") else resource.lifetime
        extents = [words(part["bytes"], *_count(part["across"]), *_count(part["down"])) for part in entry["size"]]
        bindings = entry["binding"], entry["vulkan_binding"]
        return words(
            KINDS.index(resource.kind), ROLES.index(role), *bindings, identity, *self._file.add("extents", extents)
        )

    def _step(self, plan: Plan, step: Step, source: Source) -> bytes:
        file = self._file
        record = words(*file.indices(map(file.blob, self._shaders[source])), step.group_size, step.local_bytes)
        # Steps that share a shader share its descriptor set layout, too.
        layout = tuple((resource.kind, plan.bindings[resource]) for resource in step.resources)
        shader, _ = file.add("shaders", [record], identity=layout)
        across, down = (_count(count._asdict()) for count in step.groups)
        return words(shader, *across, *down, *file.indices(map(plan.resources.index, step.resources)))
