"""What shines in the modern lighting: street lamps, fires and strings of small bulbs."""

from itertools import cycle, pairwise

import numpy as np

from .look import Look
from .materials import Material
from .mesh import UP, Mesh, on_circle
from .props import FIRES, Prop
from .village import BRIGHTS, GARDEN_RADIUS, IRON, LAMP_FEET, POST_ANGLES, POST_HEIGHT, sagging

LANTERNS = LAMP_FEET[:-1] + 3.88 * UP
LAMP_PLACES = np.concatenate([LANTERNS, FIRES + 0.25 * UP])
LAMP_COLOUR, FIRE_COLOUR = np.array([1, 0.72, 0.4]), np.array([1, 0.35, 0.08])
BULB_GLOWS = (8, 40, 300)  # times white


def lamp_lights(time: float) -> np.ndarray:
    """The light of each of `LAMP_PLACES`. Fires flicker."""
    flames = 1 + 0.15 * np.sin(11 * time + FIRES[:, :1]) + 0.1 * np.sin(17 * time + FIRES[:, 2:])
    return np.concatenate([np.tile(9 * LAMP_COLOUR, (len(LANTERNS), 1)), 0.8 * flames * FIRE_COLOUR])


def build_emitters(seed: int, look: Look) -> list[Prop]:
    rng = np.random.default_rng([seed, 9])
    cords, lanterns = Mesh(look.texture_scale), Mesh(look.texture_scale)
    bulbs = [Mesh(look.texture_scale) for _ in BULB_GLOWS]
    for lantern in LANTERNS:
        lanterns.rod(lantern - 0.17 * UP, lantern + 0.16 * UP, 0.11, Material.PAINT, LAMP_COLOUR, sides=6, taper=1.8)

    posts = on_circle(np.append(POST_ANGLES, 0), GARDEN_RADIUS + 0.17, POST_HEIGHT - 0.1)
    strings = [(sagging(start, end, 9, 0.25), 0.017) for start, end in pairwise(posts)]
    strings += [(sagging(foot + 3.6 * UP, 5.5 * UP, 17, 0.6), 0.034) for foot in LAMP_FEET[:-1]]
    for (points, radius), mesh in zip(strings, cycle(bulbs)):
        for start, end in pairwise(points):
            cords.rod(start, end, radius / 4, Material.PAINT, IRON, sides=3)
            tint = np.array(BRIGHTS[rng.integers(5)]) ** 3
            for tip in (end, end - 3 * radius * UP):
                mesh.rod(end - 1.5 * radius * UP, tip, radius, Material.PAINT, tint, taper=0.3)
    lit = [Prop(mesh, glow=glow) for mesh, glow in zip(bulbs, BULB_GLOWS, strict=True)]
    return [Prop(cords), Prop(lanterns, glow=30), *lit]
