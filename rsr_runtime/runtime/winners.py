"""Which kernel variant runs: the default, or the winner among those that `rsr tune` tries."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from ..data.cache import read_cached, write_cached
from ..model import Model
from ..plan import PixelFormat, Traits, Variant, default_variant
from .backend import Device
from .options import Settings

DEFAULT_PRECISIONS = ("half", "half-storage", "float")  # fastest first. Tensor cores must win a tuning


def safe_precisions(device: Device, model: Model) -> tuple[str, ...]:
    """Those that the device has and the model's file vouches for."""
    return tuple(each for each in device.precisions if each in ("float", *model.precisions))


def candidates(traits: Traits, precisions: tuple[str, ...]) -> list[Variant]:
    if traits.vector_width:
        shapes = [(64, 1), (128, 1), (128, 2), (256, 1), (256, 2), (256, 4), (512, 2)]
        rows = [Variant("rows", strip_width=width, batch=batch) for width, batch in shapes]
        return list(dict.fromkeys([default_variant(traits), *rows, Variant("rows", winograd=False)]))
    layouts = [
        ((32, 32), 256, 4, 32),  # the default
        ((32, 32), 256, 2, 32),
        ((32, 16), 128, 4, 16),
        ((32, 16), 128, 2, 24),
        ((64, 32), 512, 4, 64),
        ((32, 8), 64, 4, 8),
    ]
    tiles = [
        Variant("tiles", precision, tile, items, rows, kilobytes << 10)
        for precision in precisions
        for tile, items, rows, kilobytes in layouts
    ]
    return tiles + [Variant(precision="half", winograd=False)] * ("half" in precisions)


def choose_variant(device: Device, model: Model, settings: Settings, pixels: PixelFormat) -> Variant:
    if settings.variant:
        return settings.variant
    reduced = _may_reduce(device, model, settings, pixels)
    precisions = safe_precisions(device, model) if reduced else ("float",)
    default = default_variant(
        device.traits, settings.plan, min(set(precisions) - {"tensor"}, key=DEFAULT_PRECISIONS.index)
    )
    if settings.plan == "layered":
        return default
    winner = read_winner(device.identity, model, not reduced, candidates(device.traits, precisions))
    return default if winner is None or (settings.precision, winner.precision) == ("half", "float") else winner


def _may_reduce(device: Device, model: Model, settings: Settings, pixels: PixelFormat) -> bool:
    if settings.precision != "auto":
        return settings.precision == "half"
    # A single frame is vouched for to one 8-bit level, which deeper formats would show. A history is in halves anyway.
    return (model.temporal or pixels.element == "UINT8") and settings.plan == "fused" and not device.traits.vector_width


def read_winner(device: str, model: Model, exact: bool, among: list[Variant]) -> Variant | None:
    stored = read_cached("tuning", _key(device, model, exact))
    return next((variant for variant in among if repr(variant).encode() == stored), None) if stored else None


def write_winner(device: str, model: Model, exact: bool, variant: Variant) -> bool:
    return write_cached("tuning", _key(device, model, exact), repr(variant).encode())


def _key(device: str, model: Model, exact: bool) -> str:
    """Speed depends on the graph and not on its weights, so a fine-tuned model shares its parent's winners."""
    graph = [(node.op, node.inputs, [array.shape for array in node.weights.values()]) for node in model.nodes]
    return f"{device} {graph} {model.features} {model.controls} {exact or model.precisions} {_kernel_sources()}"


@cache
def _kernel_sources() -> str:
    folders = (Path(str(files(f"rsr_runtime.{name}"))) for name in ("kernels", "shaders"))
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".cl", ".glsl", ".comp"))
    return "".join(path.read_text(encoding="utf-8") for path in paths)
