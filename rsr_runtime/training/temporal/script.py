"""What happens in made-up shots: the situations that users report, and that short game clips lack.

A shot has five layers: a backdrop, a pattern on it, a mover with true vectors, and two effects. Each kind of layer is a
few choices here, and `made_up.py` films them all alike.
"""

from typing import NamedTuple

import numpy as np

from .art import MASKS, SIDE, Random, log_uniform

RATIOS = (1, 1.3, 1.5, 1.5, 1.7, 2, 2, 2, 2, 2, 2, 2, 2.5, 3)
HDR_SHARE = 0.3
MEAN_LONG_SHOT = 90  # frames; a network can ruin a still picture too slowly for short shots to show it
NEVER = 1 << 20
Columns = dict[str, np.ndarray]


class Kind(NamedTuple):
    """A kind of layer. Fields are the odds of each trait, unless they are ranges."""

    share: float
    masks: tuple[str, ...] = ("shapes",)
    textured: float = 0.0
    bright: float = 0.0
    dark: float = 0.0
    opacity: tuple[float, float] = (1, 1)
    speed: tuple[float, float] = (0, 0)  # of its own, in display pixels a frame
    has_vectors: float = 0.0  # it writes depth and motion
    vectors_miss_speed: float = 0.0  # they are the camera's alone
    blinks: float = 0.0
    changes: float = 0.0  # into other art, now and then
    noisy: float = 0.0  # its opacity is a threshold on per-pixel noise


ABSENT = Kind(1, opacity=(0, 0))
BACKDROPS = (Kind(1, tuple(MASKS), textured=0.65, has_vectors=1),)
PATTERNS = (
    ABSENT._replace(share=0.25),
    Kind(0.25, ("tiles", "shapes", "leaves"), textured=0.4, has_vectors=1),
    Kind(0.3, ("bars", "bars", "wires", "print"), textured=0.15, bright=0.25, dark=0.2, has_vectors=1),
    Kind(0.2, ("stars", "stars", "lamps"), bright=0.9, has_vectors=1),
)
MOVERS = (
    ABSENT._replace(share=0.55),
    Kind(0.3, ("shapes", "shapes", "leaves", "bars", "wires"), textured=0.6, speed=(0.1, 5), has_vectors=1),
    Kind(0.15, ("lamps", "shapes", "wires", "stars"), bright=1, speed=(0.3, 5), has_vectors=1),
)
PASSING_EFFECTS = (  # what comes and goes in a still view
    Kind(0.1, ("wires",), bright=0.7, has_vectors=0.6, blinks=1),
    Kind(0.09, ("lamps", "lamps", "stars", "shapes"), bright=0.8, blinks=1),
    Kind(0.05, ("print",), bright=0.5, dark=0.2, changes=1),
    Kind(0.02, ("tiles", "bars", "shapes"), textured=0.3, changes=1),
    Kind(0.06, ("clouds", "shapes"), textured=0.5, opacity=(0.12, 0.9), has_vectors=0.7, noisy=1),
    Kind(0.04, ("clouds",), dark=1, opacity=(0.3, 0.9), noisy=1),
)
EFFECTS = (
    *PASSING_EFFECTS,
    ABSENT._replace(share=0.62),
    Kind(0.12, ("print",), bright=0.4, dark=0.3, speed=(0.5, 5), has_vectors=0.5, vectors_miss_speed=1),
    Kind(0.07, ("clouds", "shapes", "tiles"), dark=1, opacity=(0.25, 0.8), speed=(0.3, 4), noisy=0.2),
    Kind(0.07, ("clouds",), textured=1, opacity=(0.3, 1.6), speed=(0.5, 4)),
    Kind(0.04, ("lamps", "stars"), bright=1, opacity=(0.4, 1.5), speed=(0.5, 6), blinks=0.5),
)
LONG_LAYERS = (
    BACKDROPS,
    PATTERNS,
    (ABSENT._replace(share=6), *MOVERS[1:]),
    (ABSENT._replace(share=0.4), *PASSING_EFFECTS),
    (ABSENT._replace(share=5), *EFFECTS),
)
ACTION_LAYERS = (BACKDROPS, PATTERNS, MOVERS, EFFECTS, EFFECTS)
STILL_LAYERS = (BACKDROPS, PATTERNS[1:3])


def action_shots(count: int, pieces: int, rng: Random) -> Columns:
    """`pieces` is how many the atlas has for each kind of mask."""
    speed = log_uniform(rng, 0.1, 8, count) * (rng.random(count) < 0.7)
    shots = _shots(ACTION_LAYERS, rng.integers(20, 56, count), speed, pieces, rng)
    shots["spin"] = rng.normal(0, 0.002, (count, 2)) * (np.minimum(speed, 1.5) * (rng.random(count) < 0.4))[:, None]
    shots["light_swing"] = rng.uniform(0.05, 0.5, count) * (rng.random(count) < 0.1)
    return shots


def long_shots(count: int, pieces: int, rng: Random) -> Columns:
    """Rests and slow pans."""
    speed = log_uniform(rng, 0.005, 1.5, count) * (rng.random(count) < 0.4)
    return _shots(LONG_LAYERS, 40 + rng.exponential(MEAN_LONG_SHOT, count).astype(int), speed, pieces, rng)


def still_shots(count: int, pieces: int, rng: Random) -> Columns:
    """At a ratio of 2 and in 8 bits, with edges, and with nothing that moves."""
    shots = _shots(STILL_LAYERS, np.full(count, NEVER), np.zeros(count), pieces, rng, hdr_share=0)
    return shots | {"ratio": np.full(count, 2.0)}


def _shots(
    kinds: tuple[tuple[Kind, ...], ...],
    length: np.ndarray,
    speed: np.ndarray,
    pieces: int,
    rng: Random,
    hdr_share: float = HDR_SHARE,
) -> Columns:
    count = len(length)
    hdr, dim = rng.random(count) < hdr_share, np.where(rng.random(count) < 0.25, rng.uniform(0.05, 0.4, count), 1)
    main_colour = _colours(count, rng) * dim[:, None]
    layers = [_layer(each, main_colour, dim, hdr, pieces, rng, number == 0) for number, each in enumerate(kinds)]
    shots = {name: np.stack([layer[name] for layer in layers], 1) for name in layers[0]}
    steps = 1 + log_uniform(rng, 0.01, 3, (count, len(layers))) * (rng.random((count, len(layers))) < 0.7)
    pauses = rng.random(count) < 0.2  # the camera starts late, or stops early
    starts_late, turning = rng.random(count) < 0.5, rng.uniform(0.3, 0.8, count) * length
    return shots | {
        "length": length,
        "ratio": rng.choice(RATIOS, count),
        "hdr": hdr,
        "nearness": np.minimum(log_uniform(rng, 0.002, 0.1, (count, 1)) * steps.cumprod(1), 1),
        "camera": _velocities(speed, rng),
        "starts": np.where(pauses & starts_late, turning.round(), -NEVER),
        "stops": np.where(pauses & ~starts_late, turning.round(), NEVER),
        # A history must not be trusted for ever on vectors that are a little wrong, as all real ones are.
        "vector_error": rng.normal(0, 1, (count, 2)) * np.minimum(speed, 0.004 + 0.005 * speed)[:, None],
        "spin": np.zeros((count, 2)),  # growth and turning in each frame
        "light_swing": np.zeros(count),
        "light_rate": log_uniform(rng, 0.1, 2, count),
        "marks_effects": rng.random(count) < 0.12,
        "white_noise": rng.random(count) < 0.4,
        "noise_drift": 5.588238 * (rng.random(count) < 0.9),
        "jitter_sign": np.where(rng.random((count, 2)) < 0.25, -1.0, 1.0),
        "jitter_start": rng.integers(64, size=count) * (rng.random(count) < 0.6),
    }


def _layer(
    kinds: tuple[Kind, ...],
    main_colour: np.ndarray,
    dim: np.ndarray,
    hdr: np.ndarray,
    pieces: int,
    rng: Random,
    is_backdrop: bool,
) -> Columns:
    count, shares = len(hdr), np.array([kind.share for kind in kinds])
    chosen = rng.choice(len(kinds), count, p=shares / shares.sum())

    def field(name: str) -> np.ndarray:
        return np.array([getattr(kind, name) for kind in kinds], float)[chosen]

    def has(name: str) -> np.ndarray:
        return rng.random(count) < field(name)

    rows = np.array([np.resize([list(MASKS).index(mask) for mask in kind.masks], 180) for kind in kinds])
    row, (slowest, fastest) = rows[chosen, rng.integers(180, size=count)], field("speed").T
    speed = slowest * (fastest / np.maximum(slowest, 1e-9)) ** rng.random(count)
    aligned, blinks, period = rng.random(count) < 0.4, has("blinks"), log_uniform(rng, 6, 120, count)
    return _paint(main_colour, dim, hdr, has("textured"), has("bright"), has("dark"), rng, is_backdrop) | {
        "corner": SIDE * np.stack([rng.integers(pieces, size=count), row], 1).astype(float),
        "offset": np.where(aligned[:, None], rng.integers(96, size=(count, 2)), rng.uniform(0, 96, (count, 2))),
        "angle": np.where(aligned, rng.integers(4, size=count), rng.uniform(0, 4, count)) * np.pi / 2,
        "opacity": np.minimum(rng.uniform(*field("opacity").T), 1),
        "velocity": _velocities(speed, rng),
        "has_vectors": has("has_vectors"),
        "vectors_miss_speed": has("vectors_miss_speed"),
        "noisy": has("noisy"),
        "blink_period": period,
        "blink_phase": rng.random(count),
        "blink_share": np.where(blinks, rng.uniform(0.1, 0.8, count), 1),
        "change_period": np.where(has("changes"), log_uniform(rng, 2, 60, count), NEVER),
    }


def _paint(
    main_colour: np.ndarray,
    dim: np.ndarray,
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
    colour = choose(rng.random(count) < 0.25, as_bright, _colours(count, rng) * np.sqrt(dim)[:, None])
    colour = choose(dark, colour * rng.uniform(0, 0.2, (count, 1)), main_colour if is_backdrop else colour)
    depth = rng.uniform(0.3, 1.3, (count, 1)).clip(max=1) * textured[:, None]
    black, white = colour * (1 - depth), np.minimum(colour * (1 + depth), 1)
    scale = log_uniform(rng, 0.15, 0.9, (count, 1))
    black, white = (choose(hdr, scale * each**2, each) for each in (black, white))
    tint = choose(rng.random(count) < 0.5, np.ones((count, 3)), rng.uniform(0.05, 1.6, (count, 3)).clip(max=1))
    tint /= tint.max(1, keepdims=True)
    emitted = 1 - (1 + 2 * log_uniform(rng, 1, 3000, (count, 1)) * tint**3) ** -0.5
    lamp = choose(hdr, emitted, tint * rng.uniform(0.8, 1.2, (count, 1)).clip(max=1))
    return {"black": choose(bright, lamp, black), "white": choose(bright, lamp, white)}


def _colours(count: int, rng: Random) -> np.ndarray:
    saturation = rng.choice([0, 0.08, 0.15, 0.4], (count, 1))
    return (rng.uniform(0.1, 0.9, (count, 1)) + saturation * rng.normal(0, 1, (count, 3))).clip(0.01, 1)


def _velocities(speed: np.ndarray, rng: Random) -> np.ndarray:
    """Often along an axis, and sometimes in whole pixels, as lists and tickers scroll."""
    count = len(speed)
    straight = rng.random(count) < 0.4
    angle = np.where(straight, rng.integers(4, size=count), rng.uniform(0, 4, count)) * np.pi / 2
    speed = np.where(straight & (speed > 0.7) & (rng.random(count) < 0.4), speed.round(), speed)
    return (speed[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)).round(6)
