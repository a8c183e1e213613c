"""From a model to kernel launches, as plain data. Nothing here touches a device."""

import dataclasses

from ..model import Model
from .fusion import fused_groups, layered_groups
from .lowering import lower
from .request import Picture, PixelFormat, Request
from .rows import plan_rows
from .steps import Plan, Step
from .tiles import plan_tiles
from .variants import Traits, Variant, default_variant

__all__ = ["Picture", "PixelFormat", "Plan", "Request", "Step", "Traits", "Variant", "default_variant", "make_plan"]


def make_plan(model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    """The plan serves every frame size, so a change of size compiles nothing."""
    if model.needs_depth and not request.planes:
        request = dataclasses.replace(request, planes=usual_planes(model))
    stages = lower(model, request, variant.shape, traits)
    if variant.shape == "rows":
        return plan_rows(stages, model, request, traits, variant)
    grouping = layered_groups if variant.shape == "layered" else fused_groups
    return plan_tiles(grouping(stages, traits, variant), model, request, traits, variant)


def usual_planes(model: Model) -> tuple[Picture, ...]:
    """For a plan that is made with no frame at hand."""
    depth, motion = Picture("depth", "FLOAT32", 1), Picture("motion", "FLOAT16", 2)
    return (depth, motion) if model.temporal else (depth,) if model.needs_depth else ()
