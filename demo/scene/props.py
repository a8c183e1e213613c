"""The things that move: carts, wheels, turning signs, tumbling crates, scrolling boards and fires."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from .look import Look
from .materials import Material, Rng
from .mesh import UP, Mesh, on_circle
from .village import BRIGHTS, GARDEN_RADIUS, IRON, POST_ANGLES, POST_HEIGHT, add_railing, add_sign

X, Y, Z = range(3)
RIGHT, _, FRONT = np.eye(3)
CART_TRACK = 5.6
WHEEL_RADIUS = 0.3
CRATE_OPACITY = 5 / 9  # which a truth of 3x3 samples resolves exactly
FIRES = on_circle(POST_ANGLES[1::4], GARDEN_RADIUS, POST_HEIGHT + 0.15)

Pose = Callable[[float], np.ndarray]
"""From a time to the matrix that places a prop in the world."""


def _unmoved(time: float) -> np.ndarray:
    return np.eye(4)


@dataclass(frozen=True)
class Prop:
    """Only the modern lighting shows `glow` and `opacity`."""

    mesh: Mesh
    pose: Pose = _unmoved
    scroll: float = 0.0  # widths of its texture each second
    glow: float = 0.0  # times its tint
    opacity: float = 1.0  # by dither


def build_props(seed: int, look: Look) -> list[Prop]:
    rng, new_mesh = np.random.default_rng([seed, 5]), partial(Mesh, look.texture_scale)
    props = [_braziers(new_mesh())]
    for first, build in ((0, _ticker), (2, _pinwheel), (3, _turning_sign)):
        props += [
            build(new_mesh(), rng, _on_ring(angle, GARDEN_RADIUS, POST_HEIGHT)) for angle in POST_ANGLES[first::4]
        ]
    speed = rng.uniform(0.8, 1.6)
    for angle in 1.5 + np.arange(3) * 2 * np.pi / 3:
        props += _cart(new_mesh(), new_mesh(), rng, angle, speed)
    return props + [_crate(new_mesh(), rng) for _ in range(12 if look.roaming else 5)]


def _braziers(mesh: Mesh) -> Prop:
    for fire in FIRES:
        mesh.rod(fire - 0.15 * UP, fire, 0.05, Material.PAINT, IRON, sides=8, taper=3.5)
    return Prop(mesh)


def _ticker(mesh: Mesh, rng: Rng, post: np.ndarray) -> Prop:
    add_sign(mesh, rng, 0.03 * UP, FRONT, 1.3)
    return Prop(mesh, lambda time: post, scroll=rng.uniform(0.1, 0.3))


def _pinwheel(mesh: Mesh, rng: Rng, post: np.ndarray) -> Prop:
    for tip in _add_wheel(mesh, np.zeros(3), 0.45):
        vane = np.array([0.45 * tip, tip, tip + 0.3 * np.cross(FRONT, tip)])
        mesh.triangles(vane, FRONT, vane[:, :2], Material.PAINT, BRIGHTS[rng.integers(5)])
    hub, rate = post @ _moved(0.17 * FRONT + 0.1 * UP), rng.uniform(0.7, 2)
    return Prop(mesh, lambda time: hub @ _turned(Z, rate * time))


def _turning_sign(mesh: Mesh, rng: Rng, post: np.ndarray) -> Prop:
    mesh.rod(np.zeros(3), 0.3 * UP, 0.02, Material.PAINT, IRON)
    for front in (FRONT, -FRONT):
        add_sign(mesh, rng, 0.3 * UP + 0.025 * front, front, 1.3)
    rate = rng.uniform(0.5, 1.2)
    return Prop(mesh, lambda time: post @ _turned(Y, rate * time))


def _cart(body: Mesh, wheels: Mesh, rng: Rng, start: float, speed: float) -> list[Prop]:
    body.box(0.05 * UP, FRONT, (1.2, 0.12, 0.6), Material.PLANKS)
    add_sign(body, rng, 0.36 * UP + 0.3 * FRONT, FRONT, 1.1)
    for side in (1, -1):
        add_railing(body, 0.17 * UP + side * 0.27 * FRONT + np.linspace(-0.58, 0.58, 13)[:, None] * RIGHT, 0.6, IRON)
        _add_wheel(wheels, side * 0.36 * FRONT, WHEEL_RADIUS)

    def axle(time: float) -> np.ndarray:
        return _on_ring(start - speed * time / CART_TRACK, CART_TRACK, WHEEL_RADIUS)

    return [Prop(body, axle), Prop(wheels, lambda time: axle(time) @ _turned(Z, -speed * time / WHEEL_RADIUS))]


def _crate(mesh: Mesh, rng: Rng) -> Prop:
    side, material = rng.uniform(0.3, 0.6), (Material.PLANKS, Material.BRICKS, Material.TILES)[rng.integers(3)]
    mesh.box(-side / 2 * UP, FRONT, np.full(3, side), material, 0.6 + 0.8 * np.array(BRIGHTS[rng.integers(5)]))
    start, radius, rate, tumble = rng.uniform((0, 5.4, -0.3, 0.5), (2 * np.pi, 6.6, 0.3, 2.5))

    def pose(time: float) -> np.ndarray:
        height = 2.5 + 0.5 * np.sin(tumble * time + start)
        return _on_ring(start + rate * time, radius, height) @ _turned(X, tumble * time) @ _turned(Z, 0.7 * time)

    return Prop(mesh, pose, opacity=CRATE_OPACITY)


def _add_wheel(mesh: Mesh, hub: np.ndarray, radius: float) -> np.ndarray:
    """It faces the front. Returns the tips of its spokes."""
    rim = hub + on_circle(np.linspace(0, 2 * np.pi, 25), radius)[:, [X, Z, Y]]
    for start, end in pairwise(rim):
        mesh.rod(start, end, 0.018, Material.PAINT, IRON, sides=4)
    for tip in rim[:-1:2]:
        mesh.rod(hub, tip, 0.01, Material.PAINT, BRIGHTS[1], sides=4)
    return rim[:-1:2]


def _on_ring(angle: float, radius: float, height: float) -> np.ndarray:
    """With its front facing away from the garden."""
    return _moved(on_circle(angle, radius, height)) @ _turned(Y, np.pi / 2 - angle)


def _moved(offset: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _turned(axis: int, angle: float) -> np.ndarray:
    matrix, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
    matrix[np.ix_(plane, plane)] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return matrix
