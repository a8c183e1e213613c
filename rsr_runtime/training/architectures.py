"""Untrained networks by name."""

from collections.abc import Sequence

from ..errors import InputError
from .network import Network
from .rendersr import RenderSR
from .residual import ResidualNet
from .syenet import Restorer, SyeNetX2, SyeNetX4

TIER_WIDTHS = {"fast": (8, 8, 8), "balanced": (12, 12, 12, 12, 12), "quality": (32, 32, 32, 32, 32)}
PLAIN_PIXEL_SCALE = 4.0


def build_network(
    name: str, widths: Sequence[int] | None = None, depth: bool = False, colour_space: str = "rgb", form: str = "plain"
) -> Network:
    if colour_space != "rgb" and name != "rendersr":
        raise InputError(f"only rendersr has a choice of colour space, not {name}")
    if name in TIER_WIDTHS:
        return ResidualNet(widths or TIER_WIDTHS[name], depth, form)
    if widths and len(widths) > 1:
        raise InputError(f"{name} has one width; give a single number")
    if name == "rendersr":
        return RenderSR(widths[0] if widths else 64, depth, colour_space, form)
    width = widths[0] if widths else 12
    if depth or width % 4:
        raise InputError("SYENet takes no depth, and its width is a multiple of 4")
    task = name.removeprefix("syenet-")
    if task in ("lowlight", "isp"):
        return Restorer(task, width, form)
    return {"x2": SyeNetX2, "x4": SyeNetX4}[task](width, form, 255.0 if form == "convrep" else PLAIN_PIXEL_SCALE)
