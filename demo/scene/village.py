"""The scene's geometry: a ring of houses around a square, with a fenced garden in the middle."""

from itertools import pairwise

import numpy as np

from .look import Look
from .materials import SIGN_TEXTS, Material, Rng
from .mesh import UP, Mesh, on_circle, unit

GARDEN_RADIUS = 4.5
POST_ANGLES, POST_HEIGHT = np.arange(12) * np.pi / 6, 1.27
LAMP_FEET = on_circle(np.linspace(0, 2 * np.pi, 8) + 0.2, 12)  # the last is the first again
HOUSES = 14
IRON = (0.13, 0.14, 0.15)
PASTELS = ((1, 0.9, 0.7), (0.78, 0.88, 1), (1, 0.8, 0.76), (1, 1, 1), (0.84, 0.95, 0.8))
BRIGHTS = ((0.9, 0.2, 0.2), (1, 0.8, 0.2), (0.2, 0.5, 0.9), (0.2, 0.65, 0.4), (1, 1, 1))


def build_village(seed: int, look: Look) -> Mesh:
    rng, mesh = np.random.default_rng([seed, 3]), Mesh(look.texture_scale)
    for angle in np.arange(HOUSES) * 2 * np.pi / HOUSES:
        _house(mesh, rng, on_circle(angle, rng.uniform(17, 18)), -on_circle(angle, 1))
    _garden(mesh, rng)
    for lamp, following in pairwise(LAMP_FEET):
        _lamp(mesh, lamp)
        _bunting(mesh, rng, lamp + 3.6 * UP, following + 3.6 * UP)
        for _ in range(2):
            place = lamp * 1.08 + rng.normal(0, 0.7, 3) * (1, 0, 1)
            mesh.box(place, on_circle(rng.uniform(0, 6), 1), np.full(3, rng.uniform(0.5, 0.9)), Material.PLANKS)
    for angle in rng.uniform(0, 2 * np.pi, 12):
        _tree(mesh, rng, on_circle(angle, rng.uniform(24, 30)), rng.uniform(9, 13), 26)
    mesh.disc(np.zeros(3), 20, Material.COBBLES)  # the ground goes last, as most of it is hidden
    mesh.disc(-0.05 * UP, 90, Material.LAWN)
    return mesh


def _house(mesh: Mesh, rng: Rng, base: np.ndarray, front: np.ndarray) -> None:
    floors, width, depth = int(rng.integers(2, 4)), rng.uniform(5.4, 6.2), 5.0
    height, right, face = floors * 2.6, np.cross(UP, front), base + front * (depth / 2 + 0.03)
    wall = (Material.BRICKS, Material.PLASTER, Material.PLASTER, Material.PLANKS)[rng.integers(4)]
    tint, trim = PASTELS[rng.integers(5) if wall == Material.PLASTER else 3], np.array(BRIGHTS[rng.integers(4)]) * 0.6
    for floor, column in np.ndindex(floors, 3):
        foot = face + right * (column - 1) * width / 3.2 + UP * floor * 2.6
        if (floor, column) == (0, 1):
            mesh.box(foot, front, (1.1, 2.05, 0.1), Material.PLANKS, trim + 0.3)
            add_sign(mesh, rng, foot + 2.15 * UP + 0.1 * front, front, 2.6)
            continue
        mesh.card(foot + 0.85 * UP - 0.42 * right, 0.84 * right, 1.25 * UP, Material.WINDOW, rows=(0, 1))
        mesh.box(foot + 0.77 * UP, front, (1.1, 0.08, 0.24), Material.PAINT)
        for side in (-0.58, 0.58):
            mesh.box(foot + 0.85 * UP + side * right, front, (0.3, 1.25, 0.06), Material.PAINT, trim)
    if rng.random() < 0.5:
        deck = face + 2.9 * UP + 0.4 * front
        mesh.box(deck, front, (4.4, 0.1, 0.8), Material.PLANKS)
        add_railing(mesh, deck + 0.37 * front + np.linspace(-2.15, 2.15, 33)[:, None] * right, 0.95, IRON)
    mesh.box(base, front, (width, height, depth), wall, tint)
    ridge = base + (height + 2.0) * UP
    for side in (1, -1):
        eave = base + (height - 0.2) * UP + side * front * (depth / 2 + 0.3)
        across = side * right * (width + 0.5)
        mesh.card(eave - across / 2, across, ridge - eave, Material.TILES)
        gable = np.array([ridge, ridge - 2 * UP + front * depth / 2, ridge - 2 * UP - front * depth / 2])
        uv = gable @ np.array([front, -UP]).T / 2.4
        mesh.triangles(gable + side * right * width / 2, side * right, uv, wall, tint)
    chimney = ridge - UP + right * rng.uniform(-2, 2)
    mesh.box(chimney, front, (0.6, 1.9, 0.6), Material.BRICKS)
    mesh.rod(chimney, chimney + 3.4 * UP, 0.02, Material.PAINT, IRON)


def _garden(mesh: Mesh, rng: Rng) -> None:
    fence = on_circle(np.linspace(0, 2 * np.pi, 193), GARDEN_RADIUS)
    add_railing(mesh, fence, 1.05, IRON if rng.random() < 0.7 else (1, 1, 1))
    for post in on_circle(POST_ANGLES, GARDEN_RADIUS):
        mesh.box(post, unit(post), (0.22, 1.2, 0.22), Material.BRICKS)
        mesh.box(post + 1.2 * UP, unit(post), (0.3, 0.07, 0.3), Material.PLASTER)
    for place in fence[8::32] * 1.03:
        add_sign(mesh, rng, place + 0.55 * UP, unit(place), 1.7)
    for angle in np.arange(3) * 2.1 + rng.random():
        _tree(mesh, rng, on_circle(angle, 2.3), rng.uniform(3.8, 5.2), 44)
    for _ in range(170):
        place, across = on_circle(rng.uniform(0, 7), 4.2 * np.sqrt(rng.random())), on_circle(rng.uniform(0, 7), 0.7)
        mesh.card(place - across / 2, across, UP * rng.uniform(0.4, 0.7), Material.GRASS, rows=(0.01, 0.99), normal=UP)
    mesh.disc(0.04 * UP, GARDEN_RADIUS, Material.LAWN)


def add_railing(mesh: Mesh, feet: np.ndarray, height: float, tint: tuple[float, ...]) -> None:
    for foot in feet:
        mesh.rod(foot, foot + height * UP, 0.013, Material.PAINT, tint, sides=4)
    for start, end in pairwise(feet[::4]):
        for level in (0.15, 0.9):
            mesh.rod(start + level * height * UP, end + level * height * UP, 0.018, Material.PAINT, tint, sides=4)


def add_sign(mesh: Mesh, rng: Rng, foot: np.ndarray, front: np.ndarray, width: float) -> None:
    board, across = rng.integers(len(SIGN_TEXTS)), np.cross(UP, front) * width
    rows = (board / len(SIGN_TEXTS), (board + 1) / len(SIGN_TEXTS))
    mesh.card(foot - across / 2 + 0.035 * front, across, UP * width / 4, Material.SIGNS, rows=rows)
    mesh.box(foot - 0.03 * UP, front, (width + 0.06, width / 4 + 0.06, 0.05), Material.PLANKS)


def _tree(mesh: Mesh, rng: Rng, foot: np.ndarray, height: float, sprays: int) -> None:
    crown, tint = foot + 0.75 * height * UP, np.array([rng.uniform(0.9, 1.5), 1, 0.9])
    mesh.rod(foot, crown, height / 30, Material.BARK, sides=8, taper=0.4)
    for spray in range(sprays):
        outward = unit(rng.standard_normal(3))
        centre = crown + outward * height * (0.3, 0.22, 0.3) * rng.uniform(0.5, 1)
        across = unit(np.cross(outward + 0.6 * rng.standard_normal(3), UP)) * height / 3
        up = np.cross(unit(outward + rng.standard_normal(3) * 0.4), across)
        mesh.card(centre - (across + up) / 2, across, up, Material.LEAVES, tint, (0, 1), unit(outward + 0.8 * UP))
        if spray % 5 == 0:
            mesh.rod(crown - 0.3 * height * UP, centre, height / 90, Material.BARK, taper=0.3)


def _lamp(mesh: Mesh, foot: np.ndarray) -> None:
    mesh.rod(foot, foot + 3.7 * UP, 0.07, Material.PAINT, IRON, sides=8, taper=0.5)
    mesh.rod(foot + 3.7 * UP, foot + 4.05 * UP, 0.1, Material.PAINT, (1.3, 1.2, 0.8), sides=6, taper=1.8)
    mesh.rod(foot + 4.05 * UP, foot + 4.25 * UP, 0.25, Material.PAINT, IRON, sides=6, taper=0)


def sagging(start: np.ndarray, end: np.ndarray, count: int, sag: float) -> np.ndarray:
    """Points along a cord whose middle hangs `sag` metres low."""
    along = np.linspace(0, 1, count)[:, None]
    return start + along * (end - start) - 4 * sag * along * (1 - along) * UP


def _bunting(mesh: Mesh, rng: Rng, start: np.ndarray, end: np.ndarray) -> None:
    for left, right in pairwise(sagging(start, end, 25, 0.6)):
        mesh.rod(left, right, 0.009, Material.PAINT, IRON, sides=3)
        flag = np.array([left, left + 0.7 * (right - left), left + 0.35 * (right - left) - 0.36 * UP])
        mesh.triangles(flag, unit(UP - unit(left)), flag[:, :2], Material.PAINT, BRIGHTS[rng.integers(5)])
