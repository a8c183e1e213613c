"""Check, tune and time your device, and write one report."""

import argparse
import os
import platform
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from ..data.files import write_file
from ..errors import DeviceError
from ..frames.limits import check_input_size
from ..model import Model, load_model
from ..runtime.jobs import Job
from ..runtime.options import BACKENDS, Options, Size
from ..runtime.tuner import store_winners
from . import device_trials as trials
from . import options
from .tune import trial_line
from .verify import LAYER_LABEL, check_line

MODELS = ("temporal-fast", "temporal-balanced", "balanced")
SIZES = ((960, 540), (1920, 1080))
PACKAGES = ("rsr-runtime", "numpy", "pyopencl", "moderngl", "torch")
TITLE = "# rsr report"
MOST_JOBS = 12  # each holds a context on the GPU


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", "-m", action="append", metavar="M", help=f"may be repeated (default: {', '.join(MODELS)})")
    add("--output", "-o", type=Path, default=Path("rsr-report.md"), metavar="FILE", help="(default: %(default)s)")
    add("--size", action="append", type=options.size, metavar="WxH", help="of the input (default: 540p and 1080p)")
    add("--seconds", type=options.count, default=110, help="what is not done by then is left out (default: 110)")
    add("--no-tuning", action="store_true")
    add("--backend", choices=BACKENDS, help="(default: both)")
    add("--device", type=int, metavar="N", help="OpenCL's, a number from 'rsr devices' (default: the best)")


def run(args: argparse.Namespace) -> None:
    names, sizes = list(dict.fromkeys(args.model or MODELS)), args.size or list(SIZES)
    for size in sizes:
        check_input_size(*size)
    if args.output.is_file() and not args.output.read_bytes().startswith(TITLE.encode()):
        raise FileExistsError(f"{args.output} is not a report, and is never overwritten; choose another output")
    report = Report({name: load_model(name) for name in names}, sizes, args.output, args.seconds)
    engines = [
        Options(backend=backend, device=args.device if backend == "opencl" else None)
        for backend in ([args.backend] if args.backend else BACKENDS)
    ]
    report.run(report.find_devices(engines), len(engines))
    engines = [engine for engine in engines if engine["backend"] in report.found]
    # Compiling takes nearly all the time, and on a GPU it disturbs no timing.
    workers = min(os.cpu_count() or 1, MOST_JOBS) if any(each.is_gpu for each in report.found.values()) else 1
    report.run(report.plan_trials(engines, tuning=not args.no_tuning), workers)
    report.store_tunings()
    print(report.write(), f"This is in {args.output}.", sep="\n")
    if not engines or report.failures():
        raise DeviceError(f"something failed; please paste {args.output} into a bug report")


class Report:
    """Jobs by section. The file is written again whenever one ends."""

    def __init__(self, models: dict[str, Model], sizes: list[Size], path: Path, seconds: int) -> None:
        self._models, self._sizes, self._path = models, sizes, path
        self._started = time.monotonic()
        self._deadline = self._started + seconds
        self._devices: dict[str, Job] = {}
        self._times: dict[tuple[str, str], Job] = {}
        self._checks: list[Job] = []
        self._tunings: dict[tuple[str, str], list[Job]] = {}
        self._stored: dict[tuple[str, str], str] = {}

    @property
    def found(self) -> dict[str, trials.Found]:
        answers = {backend: answer for backend, job in self._devices.items() for answer in job.results}
        return {backend: answer for backend, answer in answers.items() if isinstance(answer, trials.Found)}

    def find_devices(self, engines: list[Options]) -> list[Job]:
        for engine in engines:
            backend = str(engine["backend"])
            self._devices[backend] = Job(f"finding {backend}", partial(trials.find_device, engine))
        return list(self._devices.values())

    def plan_trials(self, engines: list[Options], tuning: bool) -> list[Job]:
        """In the order in which they matter, in case time runs out."""
        has_torch = bool(find_spec("torch"))
        for name, model in self._models.items():
            for engine in engines:
                backend = str(engine["backend"])
                label = f"{name} on {backend}"
                work = partial(trials.time_kernels, name, engine, self._sizes)
                self._times[name, backend] = Job(f"timing {label}", work)
                if has_torch:
                    self._checks.append(Job(label, partial(trials.check_arrays, name, engine)))
                if "glsl" in self.found and name == next(iter(self._models)):
                    self._checks.append(Job(f"{label}, beside arrays", partial(trials.check_textures, name, engine)))
                self._tunings[name, backend] = [
                    Job(f"tuning {label}, {each}", partial(trials.tune, name, engine, self._sizes[0], each))
                    for each in self.found[backend].precisions
                    if tuning and each in ("float", *model.precisions)
                ]
            if has_torch and any(each.is_gpu for each in self.found.values()):
                self._times[name, "cuDNN"] = Job(
                    f"timing {name} on cuDNN", partial(trials.time_cudnn, name, self._sizes)
                )
        return self._jobs()[len(self._devices) :]

    def run(self, jobs: list[Job], workers: int) -> None:
        self.write()
        turns, pool = threading.Semaphore(), ThreadPoolExecutor(workers)
        try:
            for done in as_completed([pool.submit(job.run, self._deadline, turns) for job in jobs]):
                done.result()
                self.write()
        finally:
            pool.shutdown(cancel_futures=True)

    def store_tunings(self) -> None:
        for (name, backend), jobs in self._tunings.items():
            if jobs and all(job.finished for job in jobs):
                tried = [trial for job in jobs for trial in job.results]
                try:
                    best = store_winners(self.found[backend].identity, self._models[name], tried)
                    self._stored[name, backend] = f"stored: {best.variant}"
                except (DeviceError, OSError) as error:
                    self._stored[name, backend] = f"not stored: {error}"

    def failures(self) -> list[str]:
        failed = [f"{job.name}: {job.failure}" for job in self._jobs() if job.failure]
        return failed + [
            f"{job.name}, {label}: {check}" for job in self._checks for label, check in job.results if not check.passed
        ]

    def write(self) -> str:
        late = [job.name for job in self._jobs() if not (job.finished or job.failure)]
        sections = {
            "Machine": self._machine(),
            "Failures": self.failures(),
            "Unfinished (give more --seconds)": late,
            "Median milliseconds on the device, by the input's size": self._time_table(),
            "Pictures beside PyTorch's": self._check_lines(),
            "Tuning at {}x{}".format(*self._sizes[0]): self._tuning_lines(),
        }
        bodies = {title: "\n".join(lines) for title, lines in sections.items()}
        text = TITLE + "\n" + "".join(f"\n## {title}\n\n```\n{body}\n```\n" for title, body in bodies.items() if body)
        write_file(self._path, text)
        return text

    def _jobs(self) -> list[Job]:
        tunings = [job for jobs in self._tunings.values() for job in jobs]
        return [*self._devices.values(), *self._times.values(), *self._checks, *tunings]

    def _machine(self) -> Iterator[str]:
        yield f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
        yield ", ".join(f"{package} {_version(package)}" for package in PACKAGES)
        for backend, job in self._devices.items():
            for answer in job.results:
                about = answer if isinstance(answer, str) else f"{answer.identity} ({', '.join(answer.precisions)})"
                yield f"{backend}: {about}"
        yield f"This report took {time.monotonic() - self._started:.0f} seconds."

    def _time_table(self) -> Iterator[str]:
        rows = [(*key, each) for key, job in self._times.items() for each in job.results]
        peers = {(name, each.precision == "float"): each for name, engine, each in rows if engine == "cuDNN"}
        width = max(map(len, self._models)) + 2
        if rows:
            sizes = "".join(f"{across}x{down}".rjust(11) for across, down in self._sizes)
            yield f"{'model':{width}}{'on':8}{'frames':15}{'precision':13}{sizes}" + "  lead over cuDNN" * bool(peers)
        for name, engine, (frames, precision, times) in rows:
            line = f"{name:{width}}{engine:8}{frames:15}{precision:13}" + "".join(f"{ms:11.3f}" for ms in times)
            peer = peers.get((name, precision == "float"))
            if peer and engine != "cuDNN" and frames == "8-bit" and all(times):
                line += "".join(f"{theirs / ours:8.2f}x" for theirs, ours in zip(peer.milliseconds, times, strict=True))
            yield line

    def _check_lines(self) -> Iterator[str]:
        if not find_spec("torch"):
            yield "PyTorch is not installed; it comes with the 'train' extra."
        for job in self._checks:
            yield from [job.name] * bool(job.results)
            for label, check in job.results:
                if not (check.passed and label.endswith(LAYER_LABEL)):
                    yield f"  {check_line(label, check)}"

    def _tuning_lines(self) -> Iterator[str]:
        for (name, backend), jobs in self._tunings.items():
            if lines := [trial_line(trial) for job in jobs for trial in job.results]:
                yield f"{name} on {backend}"
                yield from lines
                yield f"  {self._stored.get((name, backend), 'not stored')}"


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"
