"""`rsr report`, and the jobs that keep one failure from losing the rest."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support import refusal, rsr

from rsr_runtime.cli import device_report, device_trials
from rsr_runtime.data.cache import cache_path
from rsr_runtime.model import load_model
from rsr_runtime.runtime.jobs import Job
from rsr_runtime.runtime.tolerance import ONE_LEVEL, Check, Tolerance


def crashes(alone):
    yield "before"
    with alone:
        os._exit(9)


def raises(_):
    yield "before"
    raise ValueError("no good")


def hangs(_):
    yield "before"
    time.sleep(600)


def works(alone):
    with alone:
        pass
    yield "all"


def test_a_job_that_crashes_raises_or_hangs_keeps_its_results_and_holds_up_no_other():
    jobs, turns = [Job("", work) for work in (crashes, raises, works)], threading.Semaphore()
    started = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        list(pool.map(lambda job: job.run(started + 200, turns), jobs))
    jobs.append(Job("", hangs))
    jobs[-1].run(time.monotonic() + (time.monotonic() - started), turns)  # three times as long as one needs to start
    assert [job.results for job in jobs] == [["before"], ["before"], ["all"], ["before"]]
    assert [job.failure for job in jobs] == ["its process ended with status 9", "ValueError: no good", "", ""]
    assert [job.finished for job in jobs] == [False, False, True, False]


def test_the_report_has_times_checks_and_a_tuning(opencl, tmp_path):
    path = tmp_path / "report.md"
    assert rsr("report", "-m", "fast", "--size", "32x18", "--backend", "opencl", "--seconds", 600, "-o", path) == 0
    text = path.read_text()
    assert opencl.identity in text and "32x18" in text and "ok     fused: float" in text and "  stored: " in text
    assert "## Failures" not in text and "## Unfinished" not in text
    assert any(cache_path("tuning", "").parent.iterdir())


def test_textures_are_checked_beside_arrays(backend):
    ((_, check),) = device_trials.check_textures("temporal-fast", {"backend": backend}, None)
    assert check.passed, check


def test_a_gpus_report_gives_the_lead_over_cudnn_and_names_what_failed(tmp_path):
    report = device_report.Report({"fast": load_model("fast")}, [(8, 8)], tmp_path / "report.md", 1)
    engines = [{"backend": "opencl", "device": None}]
    report.find_devices(engines)[0].results.append(device_trials.Found("a GPU", ("float",), True))
    ours, cudnn, check, tuning = report.plan_trials(engines, tuning=True)
    ours.results.append(device_trials.Time("8-bit", "half-storage", [0.5]))
    cudnn.results += [device_trials.Time("8-bit", "half", [2.0]), device_trials.Time("8-bit", "float", [3.0])]
    check.results.append(("fused", Check(Tolerance(3, 0), ONE_LEVEL)))
    tuning.failure = "it crashed"
    assert "0.500    4.00x" in report.write()
    assert [line.split(":")[0] for line in report.failures()] == [
        "tuning fast on opencl, float",
        "fast on opencl, fused",
    ]


def test_the_report_replaces_no_other_file(tmp_path, capsys):
    (tmp_path / "notes.md").write_text("mine")
    assert "never overwritten" in refusal(capsys, "report", "-o", tmp_path / "notes.md")
