"""Counts what each model's GPU kernels execute, and writes shader-cost.md. Exits 1 on a missed target."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rsr_runtime.data.files import write_file
from rsr_runtime.model import load_model
from rsr_runtime.plan import Variant

from ..report import Report, table
from . import ampere, deck
from .launches import Cost, Launch, Size, frame_launches, release_launches
from .wave import Tally

RENDER, DISPLAY, QUALITY_RENDER = (960, 540), (1920, 1080), (1280, 720)
MODELS = ("fast", "balanced", "quality", "temporal-fast", "temporal-balanced")
RELEASE = "float, 0.1.0"
TARGET_SHARE, TARGET_WAVES = 0.6, 8
DECK_LANES_PER_MS = 8 * 64 * 1.6e6  # compute units, lanes, clock
ISSUE_RATES = (0.85, 0.6)
HEADER = ["Model", "Precision", "Launches", "Vector", "Scalar", "Multiply-adds", "Bytes moved", "Bytes asked"]
HEADER += ["Registers", "Scratch", "Local KB"]


class Case(NamedTuple):
    model: str
    precision: str
    size: Size = RENDER
    sharpness: float = 0


class Row(NamedTuple):
    """A whole frame: counts for each display pixel, and the worst launch's use of the device."""

    launches: int
    pixels: int
    tally: Tally
    traffic: float
    registers: int
    scratch: int
    local_bytes: int
    waves: int

    def cells(self) -> list[object]:
        tally = self.tally
        counts = (tally.vector, tally.scalar, tally.multiply_adds, self.traffic, tally.bytes_read + tally.bytes_written)
        usage = (self.registers, self.scratch, f"{self.local_bytes / 1024:.0f}", self.waves)
        return [self.launches, *(f"{count:.0f}" for count in counts), *usage]

    def deck_estimate(self) -> str:
        return " to ".join(f"{self.tally.vector * self.pixels / DECK_LANES_PER_MS / rate:.1f}" for rate in ISSUE_RATES)


def count_frame(case: Case, measure: Callable[[Launch, Path], Cost], folder: Path) -> Row:
    model = load_model(case.model)
    display = DISPLAY if model.scale == 2 else (model.scale * case.size[0], model.scale * case.size[1])
    if case.precision == RELEASE:
        launches = release_launches(case.model, case.size, display, folder, case.sharpness)
    else:
        launches = frame_launches(model, Variant(precision=case.precision), case.size, display, case.sharpness)
    costs, pixels, tally = [measure(launch, folder) for launch in launches], display[0] * display[1], Tally()
    for cost in costs:
        tally = tally.plus(cost.tally, 1 / pixels)
    return Row(
        launches=len(launches),
        pixels=pixels,
        tally=tally,
        traffic=sum(launch.traffic for launch in launches) / pixels,
        registers=max(cost.registers for cost in costs),
        scratch=max(cost.scratch for cost in costs),
        local_bytes=max(cost.local_bytes for cost in costs),
        waves=min(cost.waves for cost in costs),
    )


def cases_of(name: str) -> list[Case]:
    """The precision that the engine takes for an 8-bit frame, and for a game's model half arithmetic too."""
    model = load_model(name)
    precisions = [RELEASE] * (name == "balanced") + ["half-storage" if model.precisions else "float"]
    return [Case(name, precision) for precision in precisions + ["half"] * (not name.startswith("syenet"))]


def add_targets(report: Report, rows: dict[Case, Row]) -> None:
    baseline, lines = rows.get(Case("balanced", RELEASE)), []
    for name in ("balanced", "temporal-fast"):
        if baseline and (row := rows.get(Case(name, "half"))):
            share = report.verdict(row.tally.vector / baseline.tally.vector, at_most=TARGET_SHARE)
            roomy = row.waves >= TARGET_WAVES and not row.scratch
            report.missed += not roomy
            verdict = f"{'target' if roomy else 'MISSED:'} {TARGET_WAVES} or more, and none"
            lines.append(f"- `{name}`: {share}, with {row.waves} waves and {row.scratch} bytes of scratch ({verdict}).")
    if lines:
        report.add("Vector instructions in half precision, to those of `balanced` in 0.1.0:", "\n".join(lines))


def add_other_sizes(report: Report, names: list[str], folder: Path) -> None:
    kinds = [("balanced", RELEASE), ("balanced", "half"), ("temporal-fast", "half")]
    framings = [(RENDER, 0.5), (QUALITY_RENDER, 0), (QUALITY_RENDER, 0.5)]
    lines = []
    for case in (Case(*kind, *framing) for framing in framings for kind in kinds if kind[0] in names):
        row = count_frame(case, deck.measure, folder)
        framing = "{}x{}".format(*case.size) + ", sharpened" * bool(case.sharpness)
        lines.append([framing, *case[:2], *row.cells(), row.deck_estimate()])
    report.add("## Other sizes and sharpening, on the Deck", table(["Input", *HEADER, "Waves", "Estimated ms"], lines))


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
        add_targets(report, rows)
        add_other_sizes(report, args.models, folder)
        if not args.no_nvidia:
            lines = [[*case[:2], *count_frame(case, ampere.measure, folder).cells()] for case in cases]
            report.add("## NVIDIA sm_86, through clang and ptxas", table([*HEADER, "Warps of 48"], lines))
    write_file(args.out / "shader-cost.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
