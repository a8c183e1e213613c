"""How a network is trained. This module needs no torch, so that the command line can show its defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError

LOSS_NAMES = ("relative", "rms", "log", "log+detail", "l1", "l2", "outlier", "outlier+colour")
FORMS = ("plain", "convrep", "convrep-merged")
RISE = 0.02
MOST_EXPOSURE_JITTER = 4


@dataclass(frozen=True)
class Recipe:
    """Training ends after `steps` or `minutes`, whichever is given and comes first.

    A checkpoint that lacks a field resumes with its default here, so today's choices belong in `rsr train`.
    """

    steps: int | None = None
    minutes: float | None = None
    batch: int = 16
    crop: int = 32  # input pixels a side
    loss: str = "rms"
    optimiser: str = "soap"  # or "adam"
    rate: float = 3e-3
    schedule: str = "linear"  # or "step": a hundredth of the rate for the last third
    masked_warm_up: float = 0.0  # share of the run spent on SYENet's masked warm-up
    bfloat16: bool = False
    seed: int = 0
    shares: Sequence[float] = ()  # of the crops, for each folder; empty for equal ones
    hard_frames: bool = False  # draw more often the frames on which the network gains least
    grey_ties: bool = False  # tie a new network's channels, so that grey stays grey
    reach: int = 8  # clips: the frames in a step, and so how far back the gradient reaches
    steps_for_each_chunk: int = 1  # clips: over 1, steps rehearse stored cells, and play new frames this seldom
    keep: str = "best"  # on the held-back data, or "last"
    exposure_jitter: float = 0.0  # low light: the deviation of the inputs' exposure, in stops

    def __post_init__(self) -> None:
        if self.steps is None and self.minutes is None:
            raise InputError("training has no end; give steps or minutes")
        for name in ("steps", "minutes", "batch", "crop", "rate", "reach", "steps_for_each_chunk"):
            value = getattr(self, name)
            if value is not None and not 0 < value < float("inf"):
                raise InputError(f"{name} is {value}; it must be above 0")
        if not 0 <= self.masked_warm_up < 1 or self.seed < 0:
            raise InputError("the masked warm-up must be a share from 0 to below 1, and the seed 0 or more")
        if not all(0 < share < float("inf") for share in self.shares):
            raise InputError("each folder's share must be above 0")
        if not 0 <= self.exposure_jitter <= MOST_EXPOSURE_JITTER:
            raise InputError(f"the exposure jitter must be from 0 to {MOST_EXPOSURE_JITTER} stops")

    def progress(self, step: int, seconds: float) -> float:
        return min(max(step / self.steps if self.steps else 0, seconds / (60 * self.minutes) if self.minutes else 0), 1)

    def rate_at(self, progress: float) -> float:
        if self.schedule == "step":
            return self.rate if progress < 2 / 3 else self.rate / 100
        return self.rate * min(progress / RISE + 0.01, (1 - progress) / (1 - RISE), 1)


PRESETS = {
    "paper": Recipe(steps=300_000, crop=48, loss="l1", optimiser="adam", rate=1e-3, schedule="step"),
}
