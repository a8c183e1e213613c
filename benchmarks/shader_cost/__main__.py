"""Counts what each model's GPU kernels execute, and writes shader-cost.md. Exits 1 on a missed budget."""

import argparse
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rsr_runtime.data.files import write_file
from rsr_runtime.model import load_model
from rsr_runtime.plan import Variant
from rsr_runtime.runtime.winners import DEFAULT_PRECISIONS

from ..report import Report, table
from . import ampere, budgets, deck
from .launches import Cost, Frame, Launch, frame_launches, frame_schedule
from .wave import Tally

MODELS = ("fast", "balanced", "quality", "temporal-fast", "temporal-balanced")
DECK_LANES_PER_MS = 8 * 64 * 1.6e6  # compute units, lanes, clock
ISSUE_RATES = (0.85, 0.6)
HEADER = ["Model", "Precision", "Launches", "Vector", "Scalar", "Multiply-adds", "Bytes moved", "Bytes asked"]
HEADER += ["Registers", "Scratch", "Shared KB"]


class Case(NamedTuple):
    model: str
    precision: str
    frame: Frame = Frame()


class Row(NamedTuple):
    """A whole frame: counts for each display pixel, and the worst launch's use of the device."""

    launches: int
    pixels: int
    tally: Tally
    traffic: float
    registers: int
    scratch: int
    shared_bytes: int
    waves: int
    megabytes: float

    def cells(self) -> list[object]:
        tally = self.tally
        counts = (tally.vector, tally.scalar, tally.multiply_adds, self.traffic, tally.bytes_read + tally.bytes_written)
        usage = (self.registers, self.scratch, f"{self.shared_bytes / 1024:.0f}", self.waves)
        return [self.launches, *(f"{count:.0f}" for count in counts), *usage]

    def deck_estimate(self) -> str:
        return " to ".join(f"{self.tally.vector * self.pixels / DECK_LANES_PER_MS / rate:.1f}" for rate in ISSUE_RATES)


def count_frame(case: Case, measure: Callable[[Launch, Path], Cost], folder: Path) -> Row:
    model, variant, frame = load_model(case.model), Variant(precision=case.precision), case.frame
    if model.scale != 2:
        frame = frame._replace(display=(model.scale * frame.size[0], model.scale * frame.size[1]))
    launches, schedule = frame_launches(model, variant, frame), frame_schedule(model, variant, frame)
    costs, pixels, tally = [measure(launch, folder) for launch in launches], math.prod(frame.display), Tally()
    for cost in costs:
        tally = tally.plus(cost.tally, 1 / pixels)
    return Row(
        launches=len(launches),
        pixels=pixels,
        tally=tally,
        traffic=sum(launch.traffic for launch in launches) / pixels,
        registers=max(cost.registers for cost in costs),
        scratch=max(cost.scratch for cost in costs),
        shared_bytes=max(cost.shared_bytes for cost in costs),
        waves=min(cost.waves for cost in costs),
        megabytes=sum(map(schedule.total_bytes, ("constant", "scratch", "persistent"))) / 1e6,
    )


def cases_of(name: str) -> list[Case]:
    """What a device with half arithmetic takes by default, and then what one without takes."""
    vouched = [each for each in DEFAULT_PRECISIONS if each in ("float", *load_model(name).precisions)]
    return [Case(name, each) for each in dict.fromkeys((vouched[0], next(each for each in vouched if each != "half")))]


def add_temporal_budgets(report: Report, name: str, budget: budgets.Budget, folder: Path) -> None:
    default, without_halves = cases_of(name)[0], cases_of(name)[-1]

    def within(count: float, most: float, digits: int = 0) -> str:
        return report.judged(f"{count:.{digits}f} of {most:.{digits}f}", count <= most)

    rows, lines = {}, []
    for label, (frame, allowance) in budgets.FRAMES.items():
        row = rows[label] = count_frame(default._replace(frame=frame), deck.measure, folder)
        vector, traffic = allowance * budget.vector, allowance * budget.traffic
        costs = (
            within(row.tally.vector, vector),
            within(row.traffic, traffic, 1),
            within(row.megabytes, budget.megabytes, 1),
        )
        lines.append([label, *costs, report.judged(str(row.waves), row.waves >= budgets.WAVES), within(row.scratch, 0)])
    plain = rows["8-bit"].tally.vector
    wide = count_frame(without_halves, deck.measure, folder).tally.vector
    sharpened = count_frame(default._replace(frame=Frame(sharpness=0.5)), deck.measure, folder).tally.vector
    report.add(
        f"## `{name}` beside its budgets, on the Deck, in {default.precision}",
        table(["Frame", "Vector", "Bytes moved", "Device MB", f"Waves, {budgets.WAVES} or more", "Scratch"], lines),
        f"With no half arithmetic it takes {report.verdict(wide / plain, at_most=budgets.FLOAT_OVER_HALF)} the "
        f"instructions. Sharpening adds {within(sharpened - plain, budgets.SHARPENING_VECTOR)}.",
    )


def add_single_frame_budget(report: Report, name: str, most: float, folder: Path) -> None:
    default, lines = cases_of(name)[0], []
    frames = {"8-bit": Frame(), "HDR": Frame(hdr=True), "Sharpened": Frame(sharpness=0.5)}
    frames |= {"1.5x": Frame((1280, 720)), "1.5x, sharpened": Frame((1280, 720), sharpness=0.5)}
    for label, frame in frames.items():
        row = count_frame(default._replace(frame=frame), deck.measure, folder)
        lines.append([label, *default[:2], *row.cells(), row.deck_estimate()])
    row = count_frame(default, deck.measure, folder)
    met = row.tally.vector <= most and row.waves >= budgets.WAVES and not row.scratch
    limits = f"{most} vector instructions, {budgets.WAVES} waves or more, and no scratch"
    report.add(
        f"## `{name}` on other frames, on the Deck",
        table(["Frame", *HEADER, "Waves", "Estimated ms"], lines),
        report.judged(f"Its budget for the first is {limits}.", met),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS, help="names or files (default: the tiers and temporal)")
    parser.add_argument("--no-nvidia", action="store_true", help="leave out sm_86, which needs the CUDA toolkit")
    parser.add_argument("--out", type=Path, default=Path("docs/results"))
    args = parser.parse_args()
    cases, report = [case for name in args.models for case in cases_of(name)], Report()
    report.add(
        "# Shader cost",
        "Written by `python -m benchmarks.shader_cost`. Counts are for each display pixel, from a 960x540 input\n"
        "unless one is given. No GPU ran this, and every time is an estimate. "
        "[The method](../performance.md#shader-cost) defines each column.",
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = {case: count_frame(case, deck.measure, folder) for case in cases}
        lines = [[*case[:2], *row.cells(), row.deck_estimate()] for case, row in rows.items()]
        report.add("## The Steam Deck's chip, through RADV", table([*HEADER, "Waves", "Estimated ms"], lines))
        for model in args.models:
            if budget := budgets.TEMPORAL.get(Path(model).stem):
                add_temporal_budgets(report, model, budget, folder)
            elif most := budgets.SINGLE_FRAME_VECTOR.get(Path(model).stem):
                add_single_frame_budget(report, model, most, folder)
        if not args.no_nvidia:
            lines = [[*case[:2], *count_frame(case, ampere.measure, folder).cells()] for case in cases]
            report.add("## NVIDIA sm_86, through clang and ptxas", table([*HEADER, "Warps of 48"], lines))
    write_file(args.out / "shader-cost.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
