"""The art style and texture filtering of a scene."""

from dataclasses import dataclass

import numpy as np

LIGHTINGS = ("modern", "classic")


@dataclass(frozen=True)
class Look:
    texture_size: int = 512
    texture_scale: float = 1.0  # above 1 magnifies textures
    pixel_art: bool = False  # nearest-neighbour magnification
    flat_shaded: bool = False
    mipmaps: bool = True
    anisotropy: float = 4.0
    wild: float = 0.0  # share of materials swapped for abstract ones in any colours
    exposure: float = 1.0
    contrast: float = 1.0
    fog: float = 0.006
    sun_height: float = 0.62
    field_of_view: float = 58.0
    roaming: bool = False  # the camera goes anywhere and looks any way
    modern: bool = False  # dusk in linear HDR, with gloss, small lights and noise, in place of 8-bit daylight

    @classmethod
    def random(cls, seed: int) -> "Look":
        """One of the many ways in which games are drawn."""
        rng = np.random.default_rng([seed, 1])
        pixel_art = rng.random() < 0.12
        return cls(
            texture_size=int(rng.choice([64, 128] if pixel_art else [128, 256, 256, 512])),
            texture_scale=float(2 ** rng.uniform(-0.7, 2.2)),
            pixel_art=pixel_art,
            flat_shaded=rng.random() < 0.08,
            mipmaps=rng.random() > 0.15,
            anisotropy=float(rng.choice([1, 4, 16], p=[0.6, 0.2, 0.2])),
            wild=float(rng.choice([0, 0.4, 0.9])),
            exposure=float(rng.choice([0.15, 0.4, 0.8, 1.0, 1.3])),
            contrast=rng.uniform(0.5, 1.5),
            fog=float(rng.choice([0, 0.006, 0.03])),
            sun_height=rng.uniform(0.3, 1.2),
            field_of_view=rng.uniform(35, 80),
            roaming=True,
        )
