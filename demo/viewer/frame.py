"""What a source hands the viewer for each of its frames."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import moderngl

from .settings import Settings

Size = tuple[int, int]
REPLAYED_FRAMES = 24


@dataclass
class Render:
    colour: moderngl.Texture
    depth: moderngl.Texture | None = None
    motion: moderngl.Texture | None = None
    jitter: tuple[float, float] = (0, 0)
    reset: bool = False
    reactive: moderngl.Texture | None = None
    pre_exposure: float = 1.0
    exposure: float | None = None
    milliseconds: float | None = None  # known for the live scene alone


@dataclass
class Frame:
    label: str
    display: Size | None = None  # None leaves it to the model
    plain: Render | None = None
    jittered: Iterable[Render] | None = None  # those that temporal models have yet to see, each overwriting the last
    native: Render | None = None
    truth: moderngl.Texture | None = None
    hdr: bool = False
    changed: bool = True  # it shows another moment than the last frame did
    problem: str = ""


class Request(NamedTuple):
    window: Size
    elapsed: float  # seconds since the last frame
    renders: set[str]  # the fields of `Frame` that will be used; rendering the others would waste time
    replay: bool  # temporal models have lost their history, and need the frames that led here


class Source(Protocol):
    default_model: str

    def frame(self, settings: Settings, request: Request) -> Frame: ...
