"""The kernel variants that `rsr tune` tries, and the winners that it stores."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..data.cache import read_cached, write_cached
from ..model import Model, load_model
from ..plan import PixelFormat, Traits, Variant, default_variant
from ..plan.variants import KERNEL_PRECISIONS
from .backend import Device
from .options import Settings

# With half storage these shipped weights stay within one 8-bit level of fp32, as tests/test_half_precision.py shows.
PROVEN_IN_HALF = ("fast", "balanced", "quality", "rendersr", "rendersr-depth")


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
    half = settings.precision == "half"
    default = default_variant(device.traits, settings.plan, "half-storage" if half else "float")
    if settings.variant or settings.plan == "layered":
        return settings.variant or default
    # Half precision was checked to one 8-bit level, which deeper formats would show.
    exact = settings.precision == "float" or (pixels.element != "UINT8" and not half)
    among = candidates(device.traits, KERNEL_PRECISIONS)
    for only_float in dict.fromkeys((exact, True)):
        winner = read_winner(device.identity, model, only_float, among)
        if winner and not (half and winner.precision == "float"):
            return winner
    if default.shape == "tiles" and not exact and proven_in_half(model):
        return Variant(precision="half-storage")
    return default


def proven_in_half(model: Model) -> bool:
    return _fingerprint(model) in _proven_fingerprints()


@cache
def _proven_fingerprints() -> frozenset[bytes]:
    return frozenset(_fingerprint(load_model(name)) for name in PROVEN_IN_HALF)


def _fingerprint(model: Model) -> bytes:
    """Of all that decides the network's result."""
    digest = hashlib.sha256(repr((model.inputs, model.border, model.task)).encode())
    for node in model.nodes:
        digest.update(repr((node.name, node.op, node.inputs, node.activation, model.shapes[node.name])).encode())
        for name, array in sorted(node.weights.items()):
            digest.update(f"{name} {array.shape}".encode() + array.tobytes())
    return digest.digest()


def read_winner(device: str, model: Model, exact: bool, among: list[Variant]) -> Variant | None:
    stored = read_cached("tuning", _key(device, model, exact))
    return next((variant for variant in among if repr(variant).encode() == stored), None) if stored else None


def write_winner(device: str, model: Model, exact: bool, variant: Variant) -> bool:
    return write_cached("tuning", _key(device, model, exact), repr(variant).encode())


def _key(device: str, model: Model, exact: bool) -> str:
    """The fastest fp32 variant depends on the graph alone. Whether half precision is safe depends on the weights."""
    graph = [(node.op, node.inputs, [array.shape for array in node.weights.values()]) for node in model.nodes]
    return f"{device} {graph if exact else _fingerprint(model).hex()} {_kernel_sources()}"


@cache
def _kernel_sources() -> str:
    folders = (Path(str(files(f"rsr_runtime.{name}"))) for name in ("kernels", "shaders"))
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".cl", ".glsl", ".comp"))
    return "".join(path.read_text(encoding="utf-8") for path in paths)
