"""A plan as JSON: all that a host needs to run it. docs/exports.md defines each key."""

from typing import Any

from .frame import FRAME_BYTES, FRAME_FIELDS, Constants
from .resources import Resource
from .schedule import MIN_BAND_ROWS, RESAMPLE_MARGIN_OUT_ROWS, RESAMPLE_MARGIN_ROWS
from .steps import Plan


def resource_names(plan: Plan) -> dict[Resource, str]:
    """Kernels call each step's weights `weights`. Here they are numbered by the first step that reads them."""
    names = {resource: resource.name for resource in plan.resources}
    for number, step in reversed(list(enumerate(plan.steps))):
        names |= {resource: f"weights{number}" for resource in step.reads if resource.lifetime == "constant"}
    return names


def describe(plan: Plan, defaults: Constants) -> dict[str, Any]:
    names, resampled = resource_names(plan), plan.resamples
    starts = defaults._asdict()
    fields = [
        {"name": name, "type": kind, "offset": 4 * index} | ({"default": starts[name]} if name in starts else {})
        for index, (name, kind) in enumerate(FRAME_FIELDS.items())
    ]
    return {
        "frame": {"bytes": FRAME_BYTES, "fields": fields},
        **({"options": list(plan.request.options())} if plan.request.open_options else {}),
        "resources": [_resource(plan, resource, name) for resource, name in names.items()],
        "steps": [
            {
                "name": step.name,
                "reads": [names[resource] for resource in step.reads],
                "writes": [names[resource] for resource in step.writes],
                "groups": [count._asdict() for count in step.groups],
                "group_size": step.group_size,
                "shared_bytes": step.shared_bytes,
            }
            | ({"only_if": step.only_if} if step.only_if else {})
            for step in plan.steps
        ],
        "bands": {
            "rows": plan.grid.down(1)._asdict(),
            "min_rows": MIN_BAND_ROWS,
            "margin_rows": RESAMPLE_MARGIN_ROWS * resampled,
            "margin_out_rows": RESAMPLE_MARGIN_OUT_ROWS * resampled,
            "scratch_limit": plan.scratch_limit,
            "passes": [each._asdict() for each in plan.passes],
        },
    }


def _resource(plan: Plan, resource: Resource, name: str) -> dict[str, Any]:
    links = {"swaps_with": resource.swaps_with, "view_of": resource.view_of}
    return {
        "name": name,
        "kind": resource.kind,
        "lifetime": resource.lifetime,
        "format": resource.format.lower(),
        "channels": resource.channels,
        "grid": resource.grid,
        "size": [
            {"bytes": part.bytes, "across": part.across._asdict(), "down": part.down._asdict()}
            for part in resource.size
        ],
        "binding": plan.bindings[resource].opengl,
        "vulkan_binding": plan.bindings[resource].vulkan,
        **{key: other for key, other in links.items() if other},
        **({"filter": resource.filter} if resource.kind == "texture" else {}),
    }
