"""Times the temporal models on the CPU beside those of another checkout. Exits 1 on a missed target."""

import argparse
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rsr_runtime.cli import options
from rsr_runtime.data.files import write_file
from rsr_runtime.model import load_model
from rsr_runtime.runtime.options import Size

from .report import Report, table
from .timing import Timer, race
from .workload import SIZES, arguments_for

TARGETS = {"temporal-fast": 1 / 2, "temporal-balanced": 2 / 3}  # of the time that release 0.2.0 takes
CLOCKS = {"wall": "perf_counter", "cpu": "process_time"}
# It uses only what every release has, and times one call for each line that it is sent.
RUNNER = """
import pickle, sys, time
from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import list_devices

name, clock, frame, inputs = pickle.load(sys.stdin.buffer)
upscale, clock = Upscaler(name, device=[each.kind for each in list_devices()].index("CPU")), getattr(time, clock)
out = upscale(frame, **inputs)
while sys.stdin.buffer.readline():
    started = clock()
    upscale(frame, **inputs, out=out)
    print((clock() - started) * 1e3, flush=True)
"""


@contextmanager
def timer_in(python: Path, name: str, size: Size, clock: str) -> Iterator[Timer]:
    """-P keeps this folder's package out of the other Python's way."""
    with subprocess.Popen([python, "-P", "-c", RUNNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        questions, answers = process.stdin, process.stdout
        pickle.dump((name, CLOCKS[clock], *arguments_for(load_model(name), size)), questions)

        def timer() -> float:
            questions.write(b"\n")
            questions.flush()
            return float(answers.readline() or sys.exit(f"{python} could not run {name}"))

        timer()  # so that no compiling goes on beside the other's turn
        yield timer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="with its own .venv, as 'python run.py install' leaves it")
    parser.add_argument("--size", type=options.size, default=SIZES["540p"], metavar="WxH", help="of the input")
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine (default: wall)")
    parser.add_argument("--rounds", type=options.count, default=9)
    parser.add_argument("--out", type=Path, default=Path("results"), help="folder for the results")
    args = parser.parse_args()
    theirs = args.checkout / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    commit = subprocess.check_output(["git", "-C", args.checkout, "rev-parse", "--short", "HEAD"], text=True).strip()
    report, rows = Report(), []
    for name, target in TARGETS.items():
        with (
            timer_in(Path(sys.executable), name, args.size, args.clock) as now,
            timer_in(theirs, name, args.size, args.clock) as before,
        ):
            times = race({"now": now, "before": before}, args.rounds)
        share = report.verdict(times["now"] / times["before"], at_most=round(target, 3))
        rows.append([f"`{name}`", f"{times['now']:.1f}", f"{times['before']:.1f}", share])
    report.add(
        f"# The temporal models beside {commit}",
        "Written by `python -m benchmarks.beside_checkout`. "
        f"Milliseconds of {args.clock} time for a call at {args.size[0]}x{args.size[1]}, on the CPU.",
        table(["Model", "Now", commit, "Share"], rows),
    )
    write_file(args.out / "beside-checkout.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
