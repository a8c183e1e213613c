"""The panel, the labels and the help, drawn over the upscaled picture."""

from collections import deque
from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui

from rsr_runtime import PRESETS
from rsr_runtime.quality.metrics import PERFECT_PSNR
from rsr_runtime.runtime.options import BACKENDS, PLANS

from ..scene import ANTI_ALIASING, LIGHTINGS
from .controls import CONTROLS
from .methods import Side
from .settings import VIEWS, Settings

FLOATING = imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_nav
LABEL = (
    FLOATING
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_inputs
)
ACCENT, WARNING = ImVec4(0.25, 0.62, 0.9, 0.75), ImVec4(1, 0.72, 0.3, 1)
PANEL_EMS = 18
GRAPH_FRAMES = 120


@dataclass
class Figures:
    """What is measured now and then, and shown until the next time."""

    frame_times: deque[float] = field(default_factory=lambda: deque(maxlen=GRAPH_FRAMES))
    psnr: list[float] | None = None  # left and right
    native_ms: float | None = None


def set_style() -> None:
    imgui.get_io().set_ini_filename("")
    imgui.get_io().fonts.add_font_from_file_ttf(str(files("imgui_bundle") / "assets" / "fonts" / "DroidSans.ttf"), 15)
    style = imgui.get_style()
    style.window_rounding, style.frame_rounding, style.window_border_size, style.font_size_base = 6, 3, 0, 15
    style.set_color_(imgui.Col_.window_bg, ImVec4(0.06, 0.07, 0.09, 0.88))
    style.set_color_(imgui.Col_.frame_bg, ImVec4(1, 1, 1, 0.12))


def draw_overlay(
    settings: Settings, caption: str, sides: tuple[Side, Side], figures: Figures, notices: list[str]
) -> None:
    display, em = imgui.get_io().display_size, imgui.get_font_size()
    if settings.overlay:
        for index, (name, way) in enumerate((("left", -1), ("right", 1))):
            _begin(name, ImVec2(settings.split * display.x + way * em, display.y - em), ImVec2(way < 0, 1), LABEL)
            imgui.text_unformatted(_side_label(sides[index], figures.psnr[index] if figures.psnr else None))
            imgui.end()
        imgui.set_next_window_size_constraints(
            ImVec2(PANEL_EMS * em, 0), ImVec2(PANEL_EMS * em, max(display.y - 2 * em, em))
        )
        if _begin("rsr   (H for help)", ImVec2(em, em), ImVec2(0, 0), FLOATING):
            _choices(settings)
            _timings(caption, sides, figures)
        imgui.end()
    if notices:
        _begin("notices", ImVec2(display.x - em, em), ImVec2(1, 0), LABEL)
        imgui.push_text_wrap_pos(26 * em)
        imgui.push_style_color(imgui.Col_.text, WARNING)
        imgui.text_unformatted("\n".join(notices))
        imgui.pop_style_color()
        imgui.pop_text_wrap_pos()
        imgui.end()
    if settings.help:
        _begin("help", ImVec2(display.x / 2, display.y / 2), ImVec2(0.5, 0.5), LABEL)
        for control in CONTROLS:
            _pair(control.keys, control.meaning, 8 * em)
        imgui.end()


def _begin(name: str, place: ImVec2, pivot: ImVec2, flags: int) -> bool:
    imgui.set_next_window_pos(place, imgui.Cond_.always, pivot)
    return imgui.begin(name, None, flags)[0]


def _pair(name: str, value: str, column: float) -> None:
    imgui.text_unformatted(name)
    imgui.same_line(column)
    imgui.text_unformatted(value)


def _choices(settings: Settings) -> None:
    lists = {"left": settings.methods, "right": settings.methods, "view": VIEWS, "backend": BACKENDS, "plan": PLANS}
    if settings.live:
        lists |= {"lighting": LIGHTINGS, "preset": tuple(PRESETS), "anti_aliasing": ANTI_ALIASING}
    imgui.push_item_width(11 * imgui.get_font_size())
    for name, choices in lists.items():
        _, index = imgui.combo(name.replace("_", "-"), choices.index(getattr(settings, name)), list(choices))
        setattr(settings, name, choices[index])
    shown = "%.2f" if settings.sharpness else "off"
    _, settings.sharpness = imgui.slider_float(
        "sharpness", settings.sharpness, 0, 1, shown, imgui.SliderFlags_.always_clamp
    )
    imgui.pop_item_width()
    _, settings.paused = imgui.checkbox("pause", settings.paused)
    imgui.same_line()
    _, settings.magnifier = imgui.checkbox("magnifier", settings.magnifier)


def _timings(caption: str, sides: tuple[Side, Side], figures: Figures) -> None:
    side = sides[1] if sides[1].upscaler else sides[0]
    em, timings = imgui.get_font_size(), side.timings
    imgui.separator()
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(f"{caption}\n{side.upscaler.device.name}" if side.upscaler else caption)
    imgui.pop_text_wrap_pos()
    if timings.steps:
        rows = [(step.name, step.milliseconds) for step in timings.steps]
        for name, milliseconds in [("upload", timings.upload_ms), *rows, ("download", timings.download_ms)]:
            start, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
            end = ImVec2(start.x + width * milliseconds / max(timings.total_ms, 1e-6), start.y + em + 1)
            imgui.get_window_draw_list().add_rect_filled(start, end, imgui.get_color_u32(ACCENT), 2)
            figure = f"{milliseconds:.2f} ms"
            _pair(name, figure, width - imgui.calc_text_size(figure).x + imgui.get_style().window_padding.x)
    imgui.separator()
    times = np.array(figures.frame_times or [0], np.float32)
    imgui.plot_lines(
        "##frames", times, 0, f"viewer frame {times[-1]:.0f} ms", 0, 1.6 * times.max(), ImVec2(-1, 2.6 * em)
    )
    if figures.native_ms:
        _pair("native", f"{1e3 / figures.native_ms:.1f} fps", 6 * em)
        for name, each in zip(("left", "right"), sides, strict=True):
            if each.render_ms:
                total = each.render_ms + each.upscale_ms
                _pair(name, f"{1e3 / total:.1f} fps, {figures.native_ms / total:.2f}x native", 6 * em)


def _side_label(side: Side, psnr: float | None) -> str:
    parts = [f"{psnr:.2f} dB"] if psnr is not None and psnr < PERFECT_PSNR else []
    parts += [f"render {side.render_ms:.1f} ms"] if side.render_ms else []
    parts += [f"upscale {side.upscale_ms:.1f} ms"] if side.upscaler else []
    return f"{side.label}\n{',  '.join(parts)}".strip()
