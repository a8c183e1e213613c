"""What happens in made-up shots: the situations that users report, and that short game clips lack.

A shot is a backdrop and two more layers. Most show one thing alone, since among clutter a ghost costs the loss little.
Each kind of layer is a few choices here, and `made_up.py` films them all alike.
"""

from typing import NamedTuple

import numpy as np
import torch

from . import light
from .art import ROWS, SIDE, Random, log_uniform

RATIOS = (1, 1.3, 1.5, 1.5, 1.7, *[2] * 10, 2.5, 3)
HDR_SHARE = 0.25
# A network can ruin a still picture too slowly for short shots to show. These are mean frames past the first 40.
LONG_SHOT, VERY_LONG_SHOT, VERY_LONG_SHARE = 80, 700, 0.06
VECTOR_ERROR = 0.018  # display pixels a frame. Real vectors are a little wrong, so no moving history is good for ever
NEVER = 1 << 20
Columns = dict[str, np.ndarray]


class Kind(NamedTuple):
    """A kind of layer. Fields are the odds of each trait, unless they are ranges."""

    rows: tuple[str, ...]  # of the atlas
    textured: float = 0.0
    bright: float = 0.0
    dark: float = 0.0
    tints: float = 0.0  # it changes the hue below it and not the brightness, much as a mask in alpha does
    aligned: float = 0.4  # with the pixels
    opacity: tuple[float, float] = (1, 1)
    speed: tuple[float, float] = (0, 0)  # of its own, in display pixels a frame
    has_vectors: float = 0.0  # it writes depth and motion
    vectors_miss_speed: float = 0.0  # they are the camera's alone
    blinks: float = 0.0
    changes: float = 0.0  # into other art, now and then
    noisy: float = 0.0  # its opacity is a threshold on per-pixel noise


NOTHING = Kind(("shapes",), opacity=(0, 0))
FLAT = Kind(("stills",), has_vectors=1)
TEXTURE = Kind(("stills", "stills", "grain", "broad waves", "fine waves"), textured=1, has_vectors=1)
FINE_WAVES = TEXTURE._replace(rows=("fine waves",))
SLIDING = TEXTURE._replace(rows=("broad waves", "broad waves", "stills", "grain"), speed=(0.7, 5), vectors_miss_speed=1)

PATCHES = Kind(("tiles", "shapes", "leaves"), textured=0.35, has_vectors=1)
LINES = Kind(
    ("bars", "bars", "wires", "wires", "print", "table"), textured=0.1, bright=0.25, dark=0.2, tints=0.1, has_vectors=1
)
RAILINGS = Kind(("railings",), bright=0.2, dark=0.5, aligned=0.85, has_vectors=1)
STARS = Kind(("stars",), bright=0.9, has_vectors=1)
LAMPS = Kind(("lamps",), bright=1, aligned=0.7, has_vectors=1)

MOVER = Kind(("shapes", "shapes", "leaves", "bars", "wires"), textured=0.6, speed=(0.1, 5), has_vectors=1)
BRIGHT_MOVER = Kind(("lamps", "shapes", "shapes", "wires"), bright=1, speed=(0.3, 5), has_vectors=1)
SCROLLING_PRINT = Kind(
    ("print", "print", "table"),
    bright=0.4,
    dark=0.4,
    aligned=0.8,
    speed=(0.7, 4),
    has_vectors=0.2,
    vectors_miss_speed=1,
)
# Seen so quickly, a list is much like dither, and a network that meets few of them averages it away.
RACING_LIST = SCROLLING_PRINT._replace(rows=("table", "table", "print"), bright=0.6, aligned=0.95, speed=(2.5, 7))
SHADOW = Kind(("clouds", "shapes", "tiles"), dark=1, opacity=(0.25, 0.8), speed=(0.3, 4), noisy=0.15)
SMOKE = Kind(("clouds",), textured=1, opacity=(0.3, 1.6), speed=(0.5, 4))
FLYING_SPARKS = Kind(("lamps", "stars"), bright=1, opacity=(0.4, 1.5), speed=(0.5, 6), blinks=0.5)

WIREFRAME = Kind(("wires",), bright=0.85, has_vectors=0.4, blinks=1)
SPARKS = Kind(("lamps", "lamps", "shapes"), bright=0.85, blinks=1)
DIGITS = Kind(("print", "print", "table"), bright=0.5, dark=0.2, aligned=0.8, changes=1)
MASK = Kind(("tiles", "bars", "bars", "shapes"), tints=0.85, changes=1)
DITHER = Kind(("clouds", "clouds", "shapes"), textured=0.4, opacity=(0.12, 0.9), has_vectors=0.5, noisy=1)
NOISY_SHADOW = Kind(("clouds",), dark=1, opacity=(0.3, 0.9), noisy=1)

ANY_BACKDROP = (FLAT, TEXTURE)
PLAIN_BACKDROP = (FLAT, FLAT, TEXTURE)
PATTERNS = (PATCHES, PATCHES, LINES, LINES, STARS, LAMPS)
PASSING = (WIREFRAME, WIREFRAME, WIREFRAME, SPARKS, SPARKS, DIGITS, DIGITS, DIGITS, MASK)
NOISE = (DITHER, DITHER, NOISY_SHADOW)


class Scene(NamedTuple):
    """Each layer is one of its kinds, at random."""

    share: float
    resting: float  # the odds that the camera is still
    backdrop: tuple[Kind, ...]
    middle: tuple[Kind, ...] = (NOTHING,)
    front: tuple[Kind, ...] = (NOTHING,)


LONG_SCENES = (
    Scene(0.1, 0.6, (TEXTURE,)),
    Scene(0.14, 0.7, (FINE_WAVES,), front=(NOTHING, NOTHING, SPARKS)),
    Scene(0.17, 0.85, PLAIN_BACKDROP, (RAILINGS,)),
    Scene(0.2, 0.45, ANY_BACKDROP, (PATCHES, LINES)),
    Scene(0.11, 0.6, PLAIN_BACKDROP, (STARS, LAMPS)),
    Scene(0.06, 0.6, ANY_BACKDROP, front=NOISE),
    Scene(0.14, 0.9, ANY_BACKDROP, front=PASSING),
    Scene(0.08, 0.7, (TEXTURE,), (*PATTERNS, RAILINGS), (*PASSING, BRIGHT_MOVER)),
)
ACTION_SCENES = (
    Scene(0.3, 0.6, (FLAT, *PLAIN_BACKDROP), front=(SCROLLING_PRINT,)),
    Scene(0.2, 0.95, (FLAT,), front=(RACING_LIST,)),
    Scene(0.06, 0.6, (SLIDING,)),
    Scene(0.27, 0.8, PLAIN_BACKDROP, front=PASSING),
    Scene(0.04, 1, PLAIN_BACKDROP, (RAILINGS,)),
    Scene(0.08, 0.5, (TEXTURE,), front=(SHADOW, SHADOW, SMOKE, FLYING_SPARKS)),
    Scene(0.11, 0.6, ANY_BACKDROP, front=(MOVER, BRIGHT_MOVER)),
    Scene(0.13, 0, (FLAT, TEXTURE, FINE_WAVES), (NOTHING, *PATTERNS, STARS)),
    Scene(0.08, 0, (FINE_WAVES,)),
    Scene(0.12, 0.35, PLAIN_BACKDROP, front=NOISE),
    Scene(0.06, 0.3, (TEXTURE,), PATTERNS, (MOVER, SHADOW, SMOKE, SCROLLING_PRINT, *NOISE)),
)
STILL_SCENES = (Scene(1, 1, ANY_BACKDROP, (PATCHES, LINES)),)


def action_shots(count: int, pieces: int, rng: Random) -> Columns:
    """`pieces` is how many the atlas has in each row."""
    shots = _shots(ACTION_SCENES, rng.integers(24, 56, count), log_uniform(rng, 0.15, 6, count), pieces, rng)
    speed = np.abs(shots["camera"]).sum(1).clip(max=1.5)
    shots["spin"] = rng.normal(0, 0.002, (count, 2)) * (speed * (rng.random(count) < 0.3))[:, None]
    shots["light_swing"] = rng.uniform(0.05, 0.5, count) * (rng.random(count) < 0.04)
    return shots


def long_shots(count: int, pieces: int, rng: Random) -> Columns:
    """Rests and slow pans."""
    means = np.where(rng.random(count) < VERY_LONG_SHARE, VERY_LONG_SHOT, LONG_SHOT)
    length = 40 + rng.exponential(means).astype(int)
    return _shots(LONG_SCENES, length, log_uniform(rng, 0.003, 0.6, count), pieces, rng)


def still_shots(count: int, pieces: int, rng: Random) -> Columns:
    """At a ratio of 2 and in 8 bits, with edges, and with nothing that moves."""
    shots = _shots(STILL_SCENES, np.full(count, NEVER), np.zeros(count), pieces, rng, hdr_share=0)
    return shots | {"ratio": np.full(count, 2.0)}


def _shots(
    scenes: tuple[Scene, ...],
    length: np.ndarray,
    speed: np.ndarray,
    pieces: int,
    rng: Random,
    hdr_share: float = HDR_SHARE,
) -> Columns:
    count, shares = len(length), np.array([scene.share for scene in scenes])
    cast = [scenes[index] for index in rng.choice(len(scenes), count, p=shares / shares.sum())]
    speed = speed * (rng.random(count) >= [scene.resting for scene in cast])
    hdr, dim = rng.random(count) < hdr_share, np.where(rng.random(count) < 0.25, rng.uniform(0.08, 0.4, count), 1)
    main_colour, layers = _colours(count, rng) * dim[:, None], []
    for role in ("backdrop", "middle", "front"):
        choices = zip((getattr(scene, role) for scene in cast), rng.integers(NEVER, size=count), strict=True)
        kinds = [each[pick % len(each)] for each, pick in choices]
        layers.append(_layer(kinds, main_colour, hdr, pieces, rng, role == "backdrop"))
    shots = {name: np.stack([layer[name] for layer in layers], 1) for name in layers[0]}
    steps = 1 + log_uniform(rng, 0.03, 4, (count, len(layers))) * (rng.random((count, len(layers))) < 0.8)
    vector_error = rng.normal(0, VECTOR_ERROR, (count, 2)) * (speed > 0)[:, None]
    pauses = rng.random(count) < 0.15  # the camera starts late, or stops early
    starts_late, turning = rng.random(count) < 0.5, rng.uniform(0.3, 0.8, count) * length
    return shots | {
        "length": length,
        "ratio": rng.choice(RATIOS, count),
        "hdr": hdr,
        "nearness": np.minimum(log_uniform(rng, 0.002, 0.15, (count, 1)) * steps.cumprod(1), 1),
        "camera": _velocities(speed, rng) - vector_error,
        "starts": np.where(pauses & starts_late, turning.round(), -NEVER),
        "stops": np.where(pauses & ~starts_late, turning.round(), NEVER),
        "vector_error": vector_error,
        "spin": np.zeros((count, 2)),  # growth and turning in each frame
        "light_swing": np.zeros(count),
        "light_rate": log_uniform(rng, 0.1, 2, count),
        "marks_effects": rng.random(count) < 0.06,
        "white_noise": rng.random(count) < 0.4,
        "noise_drift": 5.588238 * (rng.random(count) < 0.95),
        "jitter_sign": np.where(rng.random((count, 2)) < 0.25, -1.0, 1.0),
        "jitter_start": rng.integers(64, size=count) * (rng.random(count) < 0.6),
    }


def _layer(
    kinds: list[Kind],
    main_colour: np.ndarray,
    hdr: np.ndarray,
    pieces: int,
    rng: Random,
    is_backdrop: bool,
) -> Columns:
    count = len(kinds)

    def field(name: str) -> np.ndarray:
        return np.array([getattr(kind, name) for kind in kinds], float)

    def has(name: str) -> np.ndarray:
        return rng.random(count) < field(name)

    picks = zip(kinds, rng.integers(NEVER, size=count), strict=True)
    row, (slowest, fastest) = [ROWS.index(kind.rows[pick % len(kind.rows)]) for kind, pick in picks], field("speed").T
    speed = slowest * (fastest / np.maximum(slowest, 1e-9)) ** rng.random(count)
    aligned, blinks = has("aligned"), has("blinks")
    tint = rng.permuted(np.tile([1.0, -1.0, 0.0], (count, 1)), axis=1) * rng.uniform(0.15, 0.6, (count, 1))
    return _paint(main_colour, hdr, has("textured"), has("bright"), has("dark"), rng, is_backdrop) | {
        "corner": SIDE * np.stack([rng.integers(pieces, size=count), row], 1).astype(float),
        "offset": np.where(aligned[:, None], rng.integers(96, size=(count, 2)), rng.uniform(0, 96, (count, 2))),
        "angle": np.where(aligned, rng.integers(4, size=count), rng.uniform(0, 4, count)) * np.pi / 2,
        "opacity": np.minimum(rng.uniform(*field("opacity").T), 1),
        "tints": has("tints") & ~hdr,
        "tint": tint,
        "velocity": _velocities(speed, rng),
        "has_vectors": has("has_vectors"),
        "vectors_miss_speed": has("vectors_miss_speed"),
        "noisy": has("noisy"),
        "blink_period": log_uniform(rng, 12, 70, count),
        "blink_phase": rng.random(count),
        "blink_share": np.where(blinks, rng.uniform(0.15, 0.85, count), 1),
        "change_period": np.where(has("changes"), log_uniform(rng, 8, 40, count), NEVER),
    }


def _paint(
    main_colour: np.ndarray,
    hdr: np.ndarray,
    textured: np.ndarray,
    bright: np.ndarray,
    dark: np.ndarray,
    rng: Random,
    is_backdrop: bool,
) -> Columns:
    """The colours that a texture's black and white stand for. In HDR they are on the curve."""
    count = len(hdr)

    def choose(condition: np.ndarray, chosen: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        return np.where(condition[:, None], chosen, otherwise)

    as_bright = rng.permuted(main_colour, axis=1)  # another hue of the same brightness
    colour = choose(rng.random(count) < 0.15, as_bright, _colours(count, rng))
    dark = dark & (main_colour.mean(1) > 0.25)
    colour = choose(dark, colour * rng.uniform(0, 0.2, (count, 1)), main_colour if is_backdrop else colour)
    depth = rng.uniform(0.3, 1.3, (count, 1)).clip(max=1) * textured[:, None]
    black, white = colour * (1 - depth), np.minimum(colour * (1 + depth), 1)
    scale = log_uniform(rng, 0.15, 0.9, (count, 1))
    black, white = (choose(hdr, scale * each**2, each) for each in (black, white))
    tint = choose(rng.random(count) < 0.5, np.ones((count, 3)), rng.uniform(0.05, 1.6, (count, 3)).clip(max=1))
    tint /= tint.max(1, keepdims=True)
    emitted = light.encode(torch.from_numpy(log_uniform(rng, 1, 3000, (count, 1)) * tint**3)).numpy()
    lamp = choose(hdr, emitted, tint * rng.uniform(0.8, 1.2, (count, 1)).clip(max=1))
    return {"black": choose(bright, lamp, black), "white": choose(bright, lamp, white)}


def _colours(count: int, rng: Random) -> np.ndarray:
    saturation = rng.choice([0, 0.08, 0.15, 0.4], (count, 1))
    return (rng.uniform(0.1, 0.9, (count, 1)) + saturation * rng.normal(0, 1, (count, 3))).clip(0.01, 1)


def _velocities(speed: np.ndarray, rng: Random) -> np.ndarray:
    """Often along an axis, and sometimes in whole pixels, as lists and tickers scroll."""
    count = len(speed)
    straight = rng.random(count) < 0.5
    angle = np.where(straight, rng.integers(4, size=count), rng.uniform(0, 4, count)) * np.pi / 2
    speed = np.where(straight & (speed > 0.7) & (rng.random(count) < 0.4), speed.round(), speed)
    return (speed[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)).round(6)
