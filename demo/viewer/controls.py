"""Keys and the mouse."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from imgui_bundle import imgui

from rsr_runtime import PRESETS
from rsr_runtime.runtime.options import BACKENDS, PLANS

from ..scene import ANTI_ALIASING, LIGHTINGS
from .settings import Settings

Action = Callable[[Settings], None]
MAX_ZOOM = 16


class Control(NamedTuple):
    keys: str
    meaning: str
    actions: dict[imgui.Key, Action]


def _shifted() -> bool:
    """In a slow frame, Shift may come up together with the key that it was held for."""
    return imgui.get_io().key_shift or any(map(imgui.is_key_released, (imgui.Key.left_shift, imgui.Key.right_shift)))


def _cycle(name: str, choices: Sequence[object] | None = None) -> Action:
    def act(settings: Settings) -> None:
        ring, by = choices or settings.methods, -1 if _shifted() else 1
        now = getattr(settings, name)
        setattr(settings, name, ring[(ring.index(now) + by) % len(ring)] if now in ring else ring[-1])

    return act


def _toggle(name: str) -> Action:
    return _cycle(name, (False, True))


def _sharpen(by: float) -> Action:
    def act(settings: Settings) -> None:
        settings.sharpness = min(max(round(settings.sharpness + by, 2), 0), 1)

    return act


def _step(by: int) -> Action:
    def act(settings: Settings) -> None:
        settings.paused, settings.steps = True, settings.steps + by

    return act


Key = imgui.Key
CONTROLS = (
    Control("drag", "move the split", {}),
    Control("L, R", "next method on the left, right (Shift: back)", {Key.l: _cycle("left"), Key.r: _cycle("right")}),
    Control("M, wheel", "magnifier, and its zoom", {Key.m: _toggle("magnifier")}),
    Control("D", "depth view", {Key.d: _cycle("view", ("picture", "depth"))}),
    Control("E", "error against the truth, 4 times as bright", {Key.e: _cycle("view", ("picture", "error"))}),
    Control("V", "motion vectors", {Key.v: _cycle("view", ("picture", "motion"))}),
    Control("K", "how much history each pixel kept", {Key.k: _cycle("view", ("picture", "history"))}),
    Control("Space", "pause", {Key.space: _toggle("paused")}),
    Control("Left, Right", "step one frame", {Key.left_arrow: _step(-1), Key.right_arrow: _step(1)}),
    Control("C, W", "hold the camera, the world", {Key.c: _toggle("camera_held"), Key.w: _toggle("world_held")}),
    Control("X", "cut to another place", {Key.x: _toggle("cut")}),
    Control("G", "modern or classic lighting", {Key.g: _cycle("lighting", LIGHTINGS)}),
    Control("Q", "preset, from native anti-aliasing to 3x", {Key.q: _cycle("preset", tuple(PRESETS))}),
    Control("Up, Down", "sharpness", {Key.up_arrow: _sharpen(0.1), Key.down_arrow: _sharpen(-0.1)}),
    Control("B", "back end", {Key.b: _cycle("backend", BACKENDS)}),
    Control("P", "fused or layered plan", {Key.p: _cycle("plan", PLANS)}),
    Control("A", "anti-aliasing, for methods that take no jitter", {Key.a: _cycle("anti_aliasing", ANTI_ALIASING)}),
    Control("O", "overlay", {Key.o: _toggle("overlay")}),
    Control("S", "save a screenshot", {Key.s: _toggle("screenshot")}),
    Control("H, F1", "this help", {Key.h: _toggle("help"), Key.f1: _toggle("help")}),
    Control("Esc", "quit", {Key.escape: _toggle("quit")}),
)


def apply_input(settings: Settings) -> None:
    io = imgui.get_io()
    for control in CONTROLS:
        for key, action in control.actions.items():
            if imgui.is_key_pressed(key, repeat=False) and not io.want_text_input:
                action(settings)
    if io.want_capture_mouse or not imgui.is_mouse_pos_valid():
        return
    settings.pointer = io.mouse_pos.x / io.display_size.x, io.mouse_pos.y / io.display_size.y
    if imgui.is_mouse_down(imgui.MouseButton_.left):
        settings.split = min(max(settings.pointer[0], 0), 1)
    if io.mouse_wheel:
        settings.magnifier = True
        settings.zoom = min(max(settings.zoom + (1 if io.mouse_wheel > 0 else -1), 2), MAX_ZOOM)
