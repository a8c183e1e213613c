"""One file for the C library in sdk/: a plan for each API, precision and set of features, with shaders and weights."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..frames.depth import DepthConvention
from ..model import Model
from ..plan import PixelFormat, Request
from ..plan.frame import Constants
from ..plan.manifest import describe
from ..plan.resources import Count
from .bundle_file import BundleFile, name_words, words
from .bundle_plans import APIS, FIELDS, BundledPlan, Launch, Memory, bundled_plans
from .bundle_shaders import CHOICES, FORMATS, Piece, shader_pieces
from .glsl import PRECISIONS

# The library knows each of these by its place in the list.
FEATURES = ("sharpening", "resampling", "motion", "reprojection", "reactive", "making masks", "recording")
PURPOSES = ("upscale", "clear", "mask", "record")
GEOMETRY = ("", "width", "height", "out_width", "out_height", "band_rows", "out_rows")
KINDS = ("uniform", "storage", "texture", "image")
ROLES = (
    *("source", "depth", "motion", "reactive", "target", "exposure", "transparency", "truth", "opaque"),
    *("frame", "constant", "scratch", "state buffer", "state image", "readback"),
)


def export_bundle(
    model: Model,
    pixels: PixelFormat,
    target_format: str,
    depth: DepthConvention,
    sharpness: float,
    terms: str,
    apis: Sequence[str] = APIS,
) -> bytes:
    """The pixels, the format, the depth and the sharpness are only defaults."""
    file = BundleFile()
    terms_blob = file.blob(terms.encode() + b"\0")  # first, where a curious reader finds it
    starts = Constants()._asdict()
    file.add("fields", [name_words(name) + words(float(starts.get(name, 0))) for name in FIELDS])
    plans = list(bundled_plans(model, apis))
    writer = _PlanWriter(file, _translate(plans))
    for plan in plans:
        writer.add(plan)
    options = Request(pixels, depth_kind=depth.kind).options()
    fixed = ("HDR", "SRGB", "ALPHA") if pixels.raw else ()
    summary = words(
        *(model.temporal, model.needs_depth, options["HDR"], options["SRGB"], options["DEPTH_KIND"]),
        *(list(FORMATS).index(target_format), model.scale, terms_blob, -(-len(FIELDS) // 4) * 16),
        *(float(sharpness), float(depth.near or 0), float(depth.far or 0), depth.infinite_far, options["ALPHA"]),
        *(_bits(range(1 if name in fixed else count)) for name, count in CHOICES.items()),
    )
    return file.finish(summary)


def _translate(plans: Sequence[BundledPlan]) -> dict[tuple[str, str], list[Piece]]:
    """By API and GLSL, each once."""
    launches = {(plan.api, launch.glsl): launch for plan in plans for launch in plan.launches}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pieces = pool.map(shader_pieces, launches.values(), [api for api, _ in launches])
        return dict(zip(launches, pieces, strict=True))


def _bits(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


def _condition(choice: str, values: Iterable[int]) -> tuple[int, int]:
    return list(CHOICES).index(choice), _bits(values)


def _count(count: Count) -> tuple[int, int, int]:
    return GEOMETRY.index(count.of), count.add, count.per


class _PlanWriter:
    def __init__(self, file: BundleFile, shaders: Mapping[tuple[str, str], list[Piece]]) -> None:
        self._file, self._shaders = file, shaders
        self._states: dict[str, int] = {}

    def add(self, plan: BundledPlan) -> None:
        file, bands = self._file, describe(plan.like, Constants())["bands"]
        memories = list(dict.fromkeys(use.memory for launch in plan.launches for use in launch.uses))
        steps = [self._step(launch, plan.api, memories) for launch in plan.launches]
        passes = [words(*file.indices(each.steps), each.banded) for each in plan.passes]
        record = words(
            APIS.index(plan.api),
            PRECISIONS.index(plan.like.variant.precision),
            _bits(map(FEATURES.index, plan.features)),
            *file.add("resources", [self._resource(memory) for memory in memories]),
            *file.add("steps", steps, identity=plan),  # each step has descriptor sets of its own
            *file.add("passes", passes),
            *_count(Count(**bands["rows"])),
            *(bands[key] for key in ("min_rows", "margin_rows", "margin_out_rows", "scratch_limit")),
            PURPOSES.index(plan.purpose),
            plan.tier,
            _bits(map(FEATURES.index, plan.optional_features)),
        )
        file.add("plans", [record])

    def _resource(self, memory: Memory) -> bytes:
        identity = 0
        if memory.content:
            identity = self._file.blob(memory.content)
        elif memory.role.startswith("state"):
            identity = self._states.setdefault(memory.name, len(self._states))
        extents = [words(part.bytes, *_count(part.across), *_count(part.down)) for part in memory.size]
        image = list(FORMATS).index(memory.format), memory.side, memory.size[0].across.times if memory.size else 1
        return words(ROLES.index(memory.role), identity, *self._file.add("extents", extents), *image)

    def _step(self, launch: Launch, api: str, memories: list[Memory]) -> bytes:
        file = self._file
        pieces = self._shaders[api, launch.glsl]
        blobs = [file.blob(piece.content, _condition(piece.choice, piece.values)) for piece in pieces]
        record = words(*file.indices(blobs), launch.group_size, launch.shared_bytes)
        # Steps that share a shader share its descriptor set layout, too.
        shader, _ = file.add("shaders", [record], identity=tuple(use[1:] for use in launch.uses))
        uses = [
            words(memories.index(use.memory), KINDS.index(use.kind), use.filtered, *use[2:4]) for use in launch.uses
        ]
        when = _condition(launch.only_if, [1]) if launch.only_if else (0, 0)
        return words(shader, *_count(launch.groups[0]), *_count(launch.groups[1]), *file.add("uses", uses), *when)
