"""Drawing the comparison."""

from pathlib import Path

import moderngl

from .methods import Side
from .settings import VIEWS, Settings
from .sources import Frame


class Compositor:
    def __init__(self, ctx: moderngl.Context) -> None:
        folder = Path(__file__).parent
        self._program = ctx.program(
            (folder.parent / "scene" / "screen.vert").read_text(), (folder / "compose.frag").read_text()
        )
        self._triangle = ctx.vertex_array(self._program, [])

    def draw(
        self,
        frame: Frame,
        sides: tuple[Side, Side],
        size: tuple[int, int],
        window: tuple[int, int],
        settings: Settings,
        scale: float,
    ) -> None:
        textures = {"left": sides[0].texture, "right": sides[1].texture, "native": frame.native, "depth": frame.depth}
        for unit, (name, texture) in enumerate(textures.items()):
            (texture or frame.colour).use(unit)
            self._program[name] = unit
        # Whole multiples keep pixels even. An odd window crops the scene's last pixel, and does not shrink it.
        fit = min((window[0] + 1) / size[0], (window[1] + 1) / size[1])
        shown = [side * (int(fit) or fit) for side in size]
        uniforms = {
            "bicubic": tuple(side.filter == "bicubic" for side in sides),
            "view": 0 if missing_for_view(frame, settings) else VIEWS.index(settings.view),
            "window": window,
            "size": size,
            "area": (*((room - side) // 2 for room, side in zip(window, shown, strict=True)), *shown),
            "split": settings.split,
            "zoom": settings.zoom * settings.magnifier,
            "scale": scale,
            "pointer": (settings.pointer[0], 1 - settings.pointer[1]),
        }
        for name, value in uniforms.items():
            self._program[name] = value
        self._triangle.render(vertices=3)


def missing_for_view(frame: Frame, settings: Settings) -> str:
    if settings.view == "depth" and frame.depth is None:
        return "this frame has no depth buffer"
    return (
        "this frame has no native render to compare with" if settings.view == "error" and frame.native is None else ""
    )
