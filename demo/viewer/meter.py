"""PSNR against the truth, summed on the device so that little is read back."""

import moderngl
import numpy as np

from rsr_runtime.quality.metrics import PERFECT_PSNR

from ..scene.resources import Canvas, Pass, Resources, read_texture
from .frame import Size
from .methods import Side

BLOCK = 4


class Meter:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._sums, self._errors = Canvas(ctx, 1, "f4"), Pass(ctx, Resources(), "screen.vert", "../viewer/error.frag")

    def psnr(self, side: Side, truth: moderngl.Texture, size: Size, hdr: bool) -> float:
        sums = self._sums.use((size[0] // BLOCK + 1, size[1] // BLOCK + 1))
        side.texture.use(0)
        truth.use(1)
        self._errors.set(picture=0, truth=1, bicubic=side.filter == "bicubic", size=size, hdr=hdr, block=BLOCK)
        self._errors.render(vertices=3)
        error = read_texture(sums).sum(dtype=np.float64) / (3 * size[0] * size[1])
        return min(-10 * float(np.log10(error)), PERFECT_PSNR) if error else PERFECT_PSNR
