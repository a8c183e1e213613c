"""How long a frame took on the device."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..plan.schedule import Schedule


@dataclass(frozen=True)
class StepTime:
    name: str
    milliseconds: float
    flops: float = 0  # counted as direct convolutions, so Winograd can seem to pass the device's peak
    bytes: float = 0


@dataclass(frozen=True)
class Timings:
    steps: tuple[StepTime, ...] = ()
    upload_ms: float = 0
    download_ms: float = 0

    @property
    def compute_ms(self) -> float:
        return sum(step.milliseconds for step in self.steps)

    @property
    def total_ms(self) -> float:
        return self.upload_ms + self.compute_ms + self.download_ms


def step_times(schedule: Schedule, launch_ms: Iterable[float]) -> tuple[StepTime, ...]:
    """A frame in bands launches a step several times."""
    plan, geometry = schedule.plan, schedule.geometry
    pixels = plan.grid.across(0, 1).at(geometry) * plan.grid.down(1).at(geometry)
    totals = [0.0] * len(plan.steps)
    launches = (launch for band in schedule.bands for launch in band.launches)
    for launch, milliseconds in zip(launches, launch_ms, strict=False):
        totals[launch.step] += milliseconds
    return tuple(
        StepTime(step.name, total, 2 * step.macs * pixels, step.traffic * pixels)
        for step, total in zip(plan.steps, totals, strict=True)
    )
