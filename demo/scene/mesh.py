"""Building triangles from simple solids. Y is up, and the unit is a metre."""

import numpy as np
from numpy.typing import ArrayLike

from .materials import Material

WHITE = (1.0, 1.0, 1.0)
UP = np.array([0.0, 1.0, 0.0])
METRES_PER_TEXTURE = 2.4
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], float)


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


class Mesh:
    """A vertex is position, normal, (u, v, material) and tint."""

    def __init__(self, texture_scale: float) -> None:
        self._repeat = METRES_PER_TEXTURE * texture_scale
        self._parts: list[np.ndarray] = []

    def vertices(self) -> np.ndarray:
        return np.concatenate(self._parts).astype(np.float32)

    def triangles(
        self, points: np.ndarray, normals: ArrayLike, uv: np.ndarray, material: Material, tint: ArrayLike
    ) -> None:
        part = np.empty((len(points), 12))
        part[:, :3], part[:, 3:6], part[:, 6:8], part[:, 8], part[:, 9:] = points, normals, uv, material, tint
        self._parts.append(part)

    def card(
        self,
        corner: np.ndarray,
        across: np.ndarray,
        up: np.ndarray,
        material: Material,
        tint: ArrayLike = WHITE,
        rows: tuple[float, float] | None = None,
        normal: np.ndarray | None = None,
    ) -> None:
        """A parallelogram. With `rows`, it shows that band of the texture once; otherwise the texture repeats."""
        points = corner + CORNERS[:, :1] * across + CORNERS[:, 1:] * up
        if rows:
            uv = CORNERS * (1, rows[0] - rows[1]) + (0, rows[1])
        else:
            uv = points @ np.array([unit(across), -unit(up)]).T / self._repeat
        self.triangles(points, unit(np.cross(across, up)) if normal is None else normal, uv, material, tint)

    def box(
        self, base: np.ndarray, front: np.ndarray, size: ArrayLike, material: Material, tint: ArrayLike = WHITE
    ) -> None:
        """Stands on `base` and faces `front`. `size` is width, height and depth."""
        x, y, z = np.array([np.cross(UP, front), UP, front]) * np.asarray(size)[:, None]
        low = base - (x + z) / 2
        for corner, across, up in ((z, x, y), (x + z, -z, y), (x, -x, y), (0, z, y), (y + z, x, -z), (0, x, z)):
            self.card(low + corner, across, up, material, tint)

    def rod(
        self,
        start: np.ndarray,
        end: np.ndarray,
        radius: float,
        material: Material,
        tint: ArrayLike = WHITE,
        sides: int = 5,
        taper: float = 1,
    ) -> None:
        axis = end - start
        first = unit(np.cross(axis, (0.31, 0.12, 0.94)))
        around, along = (CORNERS + np.arange(sides)[:, None, None] * (1, 0)).reshape(-1, 2).T[..., None]
        angle = around * 2 * np.pi / sides
        normals = np.cos(angle) * first + np.sin(angle) * np.cross(unit(axis), first)
        points = start + along * axis + normals * radius * (1 + (taper - 1) * along)
        uv = np.hstack([angle * radius, -along * np.linalg.norm(axis)]) / self._repeat
        self.triangles(points, normals, uv, material, tint)

    def disc(
        self, centre: np.ndarray, radius: float, material: Material, tint: ArrayLike = WHITE, sides: int = 48
    ) -> None:
        rim = on_circle(np.linspace(0, 2 * np.pi, sides + 1), radius)
        points = centre + np.stack([0 * rim[1:], rim[1:], rim[:-1]], axis=1).reshape(-1, 3)
        self.triangles(points, UP, points[:, ::2] / self._repeat, material, tint)


def on_circle(angle: ArrayLike, radius: float, height: float = 0) -> np.ndarray:
    return np.stack([radius * np.cos(angle), np.full_like(angle, height, float), radius * np.sin(angle)], axis=-1)
