"""What the viewer shows, which keys and the panel both change."""

from dataclasses import dataclass

DEPTH_MODEL = "rendersr-depth"
FILTERS = ("truth", "native", "bilinear", "bicubic")
VIEWS = ("picture", "depth", "error", "motion", "history")


@dataclass
class Settings:
    methods: list[str]  # FILTERS, then models
    left: str
    right: str
    backend: str
    sharpness: float = 0.0
    plan: str = "fused"
    live: bool = True  # the scene, which the next six steer
    lighting: str = "modern"
    preset: str = "performance"
    anti_aliasing: str = "msaa"  # of the renders with no jitter
    camera_held: bool = False
    world_held: bool = False
    cut: bool = False  # once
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

    @property
    def choices(self) -> tuple[object, ...]:
        """Those that change the two pictures."""
        scene = self.lighting, self.preset, self.anti_aliasing
        return self.left, self.right, self.backend, self.sharpness, self.plan, *scene

    def summary(self) -> str:
        lens = [f"magnifier x{self.zoom}"] * self.magnifier
        states = [
            self.backend,
            self.plan,
            f"sharpness {self.sharpness:.1f}",
            *[self.lighting, self.preset, self.anti_aliasing] * self.live,
        ]
        states += [self.view, *lens] + ["camera held"] * self.camera_held + ["world held"] * self.world_held
        states += ["paused"] * self.paused + ["help"] * self.help
        return f"{self.left} | {self.right} at {self.split:.0%} ({', '.join(states)})"
