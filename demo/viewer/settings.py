"""What the viewer shows, which keys and the panel both change."""

from dataclasses import dataclass

FILTERS = ("native", "bilinear", "bicubic")
VIEWS = ("picture", "depth", "error")


@dataclass
class Settings:
    methods: list[str]  # FILTERS, then models
    left: str
    right: str
    backend: str
    sharpness: float = 0.0
    plan: str = "fused"
    anti_aliasing: str = "msaa"
    view: str = "picture"
    split: float = 0.5  # share of the window's width
    magnifier: bool = False
    zoom: int = 4
    pointer: tuple[float, float] = (0.5, 0.62)  # shares of the window, from the top left
    paused: bool = False
    steps: int = 0  # frames to move by, once
    overlay: bool = True
    help: bool = False
    screenshot: bool = False
    quit: bool = False

    def summary(self) -> str:
        lens = [f"magnifier x{self.zoom}"] * self.magnifier
        states = [self.backend, self.plan, f"sharpness {self.sharpness:.1f}", self.anti_aliasing, self.view, *lens]
        states += ["paused"] * self.paused + ["help"] * self.help
        return f"{self.left} | {self.right} at {self.split:.0%} ({', '.join(states)})"
