"""Made-up footage: stills, print and line art under invented motion. It supplies what short game clips lack."""

import dataclasses
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

from ...frames.jitter import jitter_offset
from .footage import Footage

CANVAS = 320  # texels on a side of a layer's art
SUPERSAMPLING = 3
RATIOS = (1, 1.3, 1.5, 1.5, 1.7, 2, 2, 2, 2, 2.5, 3, 3)
ACTION_FRAMES, SWAY_FRAMES = 24, 128


@dataclass(frozen=True)
class _Layer:
    art: Tensor  # 4 x CANVAS x CANVAS, with alpha
    poses: Tensor  # (T + 1)x3x3: from display pixels to the art's -1..1, starting a frame early
    opacity: Tensor  # T
    nearness: float | None  # None for an effect, which writes neither depth nor motion


def resting_footage(stills: Sequence[np.ndarray], side: int, rng: np.random.Generator) -> Footage:
    """A loop, to be played for hundreds of frames: at rest, or swaying by a fraction of a pixel a frame."""
    ratio = rng.choice(RATIOS)
    sways = rng.random() < 0.45
    length = SWAY_FRAMES if sways else 8 * max(round(ratio**2), 1)
    swing = sways * _log_uniform(rng, 0.01, 0.5) * length / (2 * math.pi)
    turn = 2 * math.pi * np.arange(length + 1)[:, None] / length
    path = swing * np.sin(turn + rng.uniform(0, 2 * math.pi, 2)) * rng.uniform(0.2, 1, 2)
    layers = [_Layer(_art(stills, rng), _poses(path, side, rng), torch.ones(length), 0.05)]
    if rng.random() < 0.6:
        art = _cut_out(_art(stills, rng), rng)
        layers.append(_Layer(art, _poses(path, side, rng), torch.ones(length), rng.uniform(0.05, 0.5)))
    if rng.random() < 0.3:
        layers = _dimmed([*layers, _sparks(length, side, rng)], rng)
    return _film(layers, np.ones(length), side, ratio, loops=True, marks_effects=False)


def still_footage(stills: Sequence[np.ndarray]) -> Footage:
    """One cycle of the jitter at 2x, on a picture with edges in which nothing moves. It is the same every time."""
    rng, side, length = np.random.default_rng(0), 64, 32
    path, opaque = np.zeros((length + 1, 2)), torch.ones(length)
    layers = [
        _Layer(_art(stills, rng), _poses(path, side, rng), opaque, 0.05),
        _Layer(_cut_out(_art(stills, rng), rng), _poses(path, side, rng), opaque, 0.2),
    ]
    return _film(layers, np.ones(length), side, 2, loops=True, marks_effects=False)


def action_footage(stills: Sequence[np.ndarray], side: int, rng: np.random.Generator) -> Footage:
    """A pan with moving cut-outs, and now and then sparks, a flash, or art that scrolls with no vectors."""
    length, opaque = ACTION_FRAMES, torch.ones(ACTION_FRAMES)

    def moving(slowest: float, fastest: float) -> Tensor:
        speed = _log_uniform(rng, slowest, fastest) * (rng.random() < 0.75)
        path = speed * np.cumsum(rng.normal(0, 1, 2) + rng.normal(0, 0.1, (length + 1, 2)), 0)
        return _poses(path - path.mean(0), side, rng, spin=min(speed, 2) * 0.005)

    layers = [_Layer(_art(stills, rng), moving(0.02, 4), opaque, 0.05)]
    if rng.random() < 0.15:
        layers.append(_Layer(_art(stills, rng), moving(0.5, 4), opaque, None))
    for nearness in np.sort(rng.uniform(0.06, 0.5, rng.integers(3))):
        art = _lights(rng, 30) if rng.random() < 0.3 else _cut_out(_art(stills, rng), rng)
        layers.append(_Layer(art, moving(0.1, 4), opaque, nearness))
    if rng.random() < 0.3:
        opacity = opaque * min(rng.uniform(0.2, 1.5), 1)
        layers.append(_Layer(_cut_out(_art(stills, rng), rng), moving(0.2, 4), opacity, None))
    if rng.random() < 0.4:
        layers.append(_sparks(length, side, rng))
    light = (
        np.where(rng.random(length) < 0.25, rng.uniform(0.5, 1, length), 1) if rng.random() < 0.2 else np.ones(length)
    )
    return _film(_dimmed(layers, rng), light, side, rng.choice(RATIOS), loops=False, marks_effects=rng.random() < 0.3)


def _film(
    layers: list[_Layer], light: np.ndarray, side: int, ratio: float, loops: bool, marks_effects: bool
) -> Footage:
    length, size = len(light), round(side / ratio)
    ratio = side / size
    jitter = np.array([jitter_offset(time, (size, size), (side, side)) for time in range(length)])
    samples = (_grid(size) - torch.tensor(jitter).float()[:, None, None]) * ratio
    colour, reactive = _draw(layers, samples), torch.zeros(length, 1, size, size)
    nearness, motion = torch.zeros_like(reactive), torch.zeros(length, 2, size, size)
    for layer in layers:
        alpha = _read(layer, samples)[:, 3:]
        if layer.nearness is None:
            reactive = torch.maximum(reactive, 0.9 * alpha)
            continue
        reactive = reactive * (1 - alpha)
        back = layer.poses[:-1].double().inverse() @ layer.poses[1:].double()
        moved = _transform(back.float(), samples) - samples
        motion = torch.where(alpha > 0.5, moved.permute(0, 3, 1, 2) / ratio, motion)
        nearness = torch.where(alpha > 0.5, layer.nearness, nearness)
    fine = (_grid(side * SUPERSAMPLING) / SUPERSAMPLING).expand(length, -1, -1, -1)
    truth = functional.avg_pool2d(_draw(layers, fine), SUPERSAMPLING)
    brightness = torch.tensor(light).float()[:, None, None, None]
    return Footage(
        colour=_bytes(colour * brightness),
        nearness=nearness.half().numpy(),
        motion=motion.half().numpy(),
        truth=_bytes(truth * brightness),
        jitter=jitter,
        ratio=np.array([ratio, ratio]),
        reactive=_bytes(reactive) if marks_effects else None,
        loops=loops,
        made_up=True,
    )


def _draw(layers: list[_Layer], places: Tensor) -> Tensor:
    picture = _read(layers[0], places)[:, :3]
    for layer in layers[1:]:
        colour, alpha = _read(layer, places).split((3, 1), 1)
        picture = torch.lerp(picture, colour, alpha)
    return picture


def _read(layer: _Layer, places: Tensor) -> Tensor:
    grid = _transform(layer.poses[1:], places).flatten(0, 1)[None]
    texels = functional.grid_sample(layer.art[None], grid, "bilinear", "reflection", align_corners=False)
    texels = texels[0].unflatten(1, places.shape[:2]).transpose(0, 1)
    texels[:, 3] *= layer.opacity[:, None, None]
    return texels


def _transform(matrices: Tensor, places: Tensor) -> Tensor:
    return (places.flatten(1, 2) @ matrices[:, :2, :2].mT + matrices[:, None, :2, 2]).view(places.shape)


def _poses(path: np.ndarray, side: int, rng: np.random.Generator, spin: float = 0.0) -> Tensor:
    """The art slides along `path`, and turns and grows by about `spin` a frame."""
    times = np.arange(len(path)) - len(path) / 2
    tilt = rng.uniform(-math.pi, math.pi) * rng.choice([0, 0.03, 1])
    zoom = rng.uniform(1.2, 3) * 2 / CANVAS * np.exp(1j * tilt + complex(*rng.normal(0, spin, 2)) * times)
    shift = zoom * (path[:, 0] + 1j * path[:, 1] - complex(side, side) / 2) + complex(*rng.uniform(-0.3, 0.3, 2))
    zero = np.zeros(len(path))
    rows = [[zoom.real, -zoom.imag, shift.real], [zoom.imag, zoom.real, shift.imag], [zero, zero, zero + 1]]
    return torch.tensor(np.array(rows)).permute(2, 0, 1).float()


def _art(stills: Sequence[np.ndarray], rng: np.random.Generator) -> Tensor:
    """A piece of an HxWx3 still, soft blobs, waves or a plain colour, often with print and lines on it."""
    kind = rng.choice(["still", "blobs", "waves", "printed", "flat"], p=[0.58, 0.08, 0.1, 0.11, 0.13])
    image = Image.new("RGB", (CANVAS, CANVAS), _colour(rng))
    if kind == "still":
        still = stills[int(rng.integers(len(stills)))]
        y, x = (rng.integers(max(length - CANVAS, 0) + 1) for length in still.shape[:2])
        image = Image.fromarray(still[y : y + CANVAS, x : x + CANVAS]).resize(image.size)
    elif kind == "blobs":
        count = rng.integers(6, 40)
        blobs = _colour(rng) + rng.normal(0, rng.uniform(10, 60), (count, count, rng.choice([1, 3])))
        image = Image.fromarray(blobs.clip(0, 255).astype(np.uint8)).resize(image.size, Image.Resampling.LANCZOS)
    elif kind == "waves":
        rates = rng.normal(0, _log_uniform(rng, 0.08, 0.6), (2, 3)).clip(-1, 1)
        waves = np.sin(_grid(CANVAS).numpy() @ rates) @ rng.uniform(10, 45, 3)
        image = Image.fromarray((waves[..., None] + np.add(_colour(rng), 128) / 2).clip(0, 255).astype(np.uint8))
    pen, chance = ImageDraw.Draw(image), {"still": 0.3, "printed": 1}.get(kind, 0)
    if rng.random() < chance:
        font, ink = ImageFont.load_default(int(rng.integers(12, 40))), _colour(rng)
        lines = ["".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 30)) for _ in range(5)]
        pen.multiline_text((0, int(rng.integers(40, 160))), "\n".join(lines), ink, font)
    for _ in range(rng.integers(12) if rng.random() < chance else 0):
        pen.line(rng.uniform(0, CANVAS, 4).tolist(), _colour(rng), int(rng.integers(1, 6)))
    return _tensor(image.convert("RGBA"))


def _cut_out(art: Tensor, rng: np.random.Generator) -> Tensor:
    """Leaves polygons, or railings."""
    mask = Image.new("L", (CANVAS, CANVAS))
    pen = ImageDraw.Draw(mask)
    if rng.random() < 0.35:
        width = int(rng.integers(1, 7))
        for x in range(0, CANVAS, width + int(rng.integers(5, 30))):
            pen.line((x, 0.3 * CANVAS, x, 0.7 * CANVAS), 255, width)
    else:
        for centre in rng.uniform(0.15, 0.85, (rng.integers(2, 9), 2)) * CANVAS:
            pen.polygon((centre + rng.normal(0, _log_uniform(rng, 8, 50), (4, 2))).ravel().tolist(), 255)
    return torch.cat([art[:3], _tensor(mask)])


def _lights(rng: np.random.Generator, largest: float) -> Tensor:
    """Bright discs and beams."""
    mask = Image.new("L", (CANVAS, CANVAS))
    pen = ImageDraw.Draw(mask)
    for centre in rng.uniform(0, CANVAS, (rng.integers(3, 30), 2)):
        pen.circle(centre.tolist(), _log_uniform(rng, 3, largest), 255)
    for _ in range(rng.integers(4)):
        pen.line(rng.uniform(0, CANVAS, 4).tolist(), 255, int(rng.integers(3, 9)))
    colour = torch.tensor([1, rng.uniform(0.6, 1.4), rng.uniform(0.2, 1.4)]).float().clamp(max=1)
    return torch.cat([colour[:, None, None].expand(-1, CANVAS, CANVAS), _tensor(mask)])


def _sparks(length: int, side: int, rng: np.random.Generator) -> _Layer:
    """Lights that fly or hang, and come and go without warning."""
    path = np.arange(length + 1)[:, None] * rng.normal(0, rng.choice([0, 0, 1, 4]), 2)
    shown = np.cumsum(rng.random(length) < rng.choice([0.1, 0.25])) % 2 == rng.integers(2)
    return _Layer(_lights(rng, 12), _poses(path, side, rng), torch.tensor(shown).float(), None)


def _dimmed(layers: list[_Layer], rng: np.random.Generator) -> list[_Layer]:
    """Now and then all is dark but the last layer, as around an HDR highlight."""
    if len(layers) == 1 or rng.random() < 0.65:
        return layers
    gain = torch.tensor([rng.uniform(0.2, 0.4)] * 3 + [1]).float()[:, None, None]
    return [*(dataclasses.replace(layer, art=layer.art * gain) for layer in layers[:-1]), layers[-1]]


def _grid(side: int) -> Tensor:
    return torch.stack(torch.meshgrid(torch.arange(side), torch.arange(side), indexing="xy"), -1) + 0.5


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(np.clip(rng.uniform(0, 255) + rng.normal(0, 40, 3), 0, 255).astype(int).tolist())


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _tensor(image: Image.Image) -> Tensor:
    return torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1).contiguous() / 255


def _bytes(values: Tensor) -> np.ndarray:
    return (values * 255).round().byte().contiguous().numpy()
