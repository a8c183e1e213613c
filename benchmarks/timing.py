"""Fair timing on a noisy machine."""

import time
from collections.abc import Callable, Mapping
from statistics import median

Timer = Callable[[], float]
"""Does the work once and returns its milliseconds."""

REST_SECONDS = 0.06  # lets the last runner's threads stop spinning
TURN_SECONDS = 0.15


def wall(work: Callable[[], object]) -> Timer:
    def timer() -> float:
        started = time.perf_counter()
        work()
        return (time.perf_counter() - started) * 1e3

    return timer


def race(timers: Mapping[str, Timer], rounds: int) -> dict[str, float]:
    """The runners take turns. A turn counts its best run, of at least two, and the result is the median turn."""
    turns: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            time.sleep(REST_SECONDS)
            ends, times = time.perf_counter() + TURN_SECONDS, [timer(), timer()]
            while time.perf_counter() < ends:
                times.append(timer())
            turns[name].append(min(times))
    return {name: median(times) for name, times in turns.items()}
