"""Drawing the comparison."""

import moderngl

from ..scene.resources import Pass, Resources, Uploads
from .frame import Frame, Render, Size
from .methods import Side
from .settings import VIEWS, Settings

LEGENDS = {
    "motion": "where each surface came from: red is right, green is above, grey is still",
    "history": "white kept its history, and black took the new frame",
}


class Compositor:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._pass, self._uploads = Pass(ctx, Resources(), "screen.vert", "../viewer/compose.frag"), Uploads(ctx)

    def draw(
        self,
        frame: Frame,
        small: Render,
        sides: tuple[Side, Side],
        size: Size,
        window: Size,
        settings: Settings,
        scale: float,
    ) -> str:
        """`small` gives the depth and the motion. Returns what there is to say about the view."""
        self._uploads.close()
        kept = [self._history_kept(side) if settings.view == "history" else None for side in sides]
        extra, lack = {
            "picture": (small.colour, ""),
            "depth": (small.depth, "this frame has no depth buffer"),
            "error": (frame.truth, "this frame has no truth to compare with"),
            "motion": (small.motion, "this frame has no motion vectors"),
            "history": (kept[0] or kept[1], "neither side is a temporal model"),
        }[settings.view]
        for unit, texture in enumerate(
            (kept[0] or sides[0].texture, kept[1] or sides[1].texture, extra or small.colour)
        ):
            texture.use(unit)
        # Whole multiples keep pixels even. An odd window crops the scene's last pixel, and does not shrink it.
        fit = min((window[0] + 1) / size[0], (window[1] + 1) / size[1])
        shown = [side * (int(fit) or fit) for side in size]
        self._pass.set(
            left=0,
            right=1,
            extra=2,
            bicubic=tuple(side.filter == "bicubic" for side in sides),
            holds_history=tuple(map(bool, kept)),
            view=VIEWS.index(settings.view) if extra else 0,
            hdr=frame.hdr,
            window=window,
            size=size,
            area=(*((room - side) // 2 for room, side in zip(window, shown, strict=True)), *shown),
            split=settings.split,
            zoom=settings.zoom * settings.magnifier,
            scale=scale,
            pointer=(settings.pointer[0], 1 - settings.pointer[1]),
        )
        self._pass.render(vertices=3)
        return LEGENDS.get(settings.view, "") if extra else lack

    def _history_kept(self, side: Side) -> moderngl.Texture | None:
        upscale = side.upscaler
        return self._uploads.texture(upscale.history_kept()) if upscale and upscale.model.temporal else None
