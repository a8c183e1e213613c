"""From a model to kernel launches, as plain data. Nothing here touches a device."""

from ..model import Model
from .fusion import fused_groups, layered_groups
from .request import PixelFormat, Request
from .rows import plan_rows
from .stages import lower
from .steps import Plan, Step
from .tiles import plan_tiles
from .variants import Traits, Variant, default_variant

__all__ = ["PixelFormat", "Plan", "Request", "Step", "Traits", "Variant", "default_variant", "make_plan"]


def make_plan(model: Model, request: Request, traits: Traits, variant: Variant) -> Plan:
    """The plan serves every frame size, so a change of size compiles nothing."""
    stages = lower(model, request)
    if variant.shape == "rows":
        return plan_rows(stages, model, request, traits, variant)
    groups = layered_groups(stages) if variant.shape == "layered" else fused_groups(stages, traits, variant)
    return plan_tiles(groups, model, request, traits, variant)
