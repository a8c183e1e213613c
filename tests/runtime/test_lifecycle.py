"""Living in a game: no work per frame but launches, threads, failures, tuning and caches."""

import dataclasses
import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from support import RSR, forbid, noise_bytes, random_model, rsr, run

from rsr_runtime import BuildError, ClosedError, DeviceError, InputError, OutOfMemoryError, Upscaler
from rsr_runtime.backends.opencl import executor, programs
from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.data.cache import cache_path
from rsr_runtime.plan import Variant, default_variant, source
from rsr_runtime.runtime import pipeline, tuner, winners
from rsr_runtime.runtime.options import Options

FRAME = noise_bytes(48, 64, 3)


@pytest.mark.parametrize("kind", ["CPU", "discrete GPU"])
def test_a_frame_allocates_compiles_and_binds_nothing_even_at_a_new_sharpness(opencl, kind, monkeypatch):
    with Upscaler("fast", sharpness=0.3) as upscale:
        monkeypatch.setattr(Device, "kind", kind)
        out = upscale(FRAME)
        expected, out[:] = out.copy(), 0
        for owner, name in [
            (cl, "Buffer"),
            (executor, "build_program"),
            (executor.Executor, "bind"),
            (executor.Executor, "attach"),
            (pipeline, "make_schedule"),
        ]:
            forbid(monkeypatch, owner, name)
        assert np.array_equal(upscale(FRAME, out=out), expected)
        upscale.sharpness = 1
        assert not np.array_equal(upscale(FRAME, out=out), expected)


@pytest.mark.parametrize("kind", ["CPU", "discrete GPU"])
def test_dynamic_resolution_allocates_and_compiles_nothing(opencl, kind, monkeypatch):
    with Upscaler("fast", output_size=(96, 72)) as upscale, Upscaler("fast", output_size=(96, 72)) as fresh:
        viewports = [(0, 0, 48, 36), (3, 1, 61, 47), (0, 0, 64, 48), (9, 9, 30, 20)]
        expected = [fresh(FRAME[y : y + h, x : x + w]) for x, y, w, h in viewports]
        monkeypatch.setattr(Device, "kind", kind)
        out = upscale(FRAME, viewport=viewports[0])
        for owner, name in [(cl, "Buffer"), (executor, "build_program"), (pipeline, "make_plan")]:
            forbid(monkeypatch, owner, name)
        for viewport, picture in zip(viewports, expected, strict=True):
            assert np.abs(upscale(FRAME, viewport=viewport, out=out).astype(int) - picture).max() <= 1


def test_the_fused_plan_is_one_launch_with_no_full_size_map():
    if choose_device().kind != "CPU":
        pytest.skip("a GPU's local memory cannot hold RenderSR whole")
    with Upscaler("rendersr", sharpness=0.7) as upscale:
        upscale(FRAME)
        assert len(upscale.timings.steps) == 1 and "maps" not in upscale._lane.pipeline._bytes


def test_timings_name_every_layer(backend):
    with Upscaler(random_model("tier"), plan="layered", backend=backend) as upscale:
        assert upscale.timings.steps == ()
        upscale(FRAME)
        steps = upscale.timings.steps
    assert [step.name for step in steps] == ["unpack", *(node.name for node in upscale.model.nodes), "pack"]
    assert all(step.milliseconds > 0 for step in steps) and steps[1].flops == 2 * 48 * 64 * 9 * 27


def test_threads_work_side_by_side_and_take_turns(backend):
    frames = [noise_bytes(20 + seed, 90, 3, seed=seed) for seed in range(4)]
    with Upscaler("fast", backend=backend) as common:
        expected = [common(frame) for frame in frames]

        def work(index):
            with Upscaler("fast", backend=backend) as own:
                return all(np.array_equal(each(frames[index]), expected[index]) for each in (own, common) * 8)

        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(work, range(4)))


def test_frames_in_flight_keep_their_own_pictures(backend):
    frame = np.empty((30, 40, 3), np.uint8)
    with Upscaler("fast", backend=backend) as upscale:
        futures = []
        for level in range(9):
            frame[:] = level
            futures.append(upscale.submit(frame))
        failed = upscale.submit(frame.astype(np.int8))
    assert [np.unique(future.result()).tolist() for future in futures] == [[level] for level in range(9)]
    assert isinstance(failed.exception(), InputError)


@pytest.mark.parametrize("way", ["__call__", "submit", "warm_up"])
@pytest.mark.parametrize("huge", ["frame", "depth", "motion", "reactive"])
def test_oversized_input_is_refused_before_it_is_copied(backend, way, huge):
    channels = {"frame": 3, "depth": 1, "motion": 2, "reactive": 1}
    frame, depth, motion, reactive = (
        np.broadcast_to(np.float64(0), (4400, 7700, count) if name == huge else (8, 8, count))
        for name, count in channels.items()
    )
    with Upscaler("temporal-fast", backend=backend) as upscale:
        tracemalloc.start()
        with pytest.raises(InputError, match="7700x4400"):
            getattr(upscale, way)(frame, depth, motion=motion, reactive=reactive, jitter=(0, 0)).result()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1 << 20


def test_use_after_close(backend):
    upscale = Upscaler("fast", backend=backend)
    upscale.close()
    upscale.close()
    for use in (lambda: upscale(FRAME), lambda: upscale.submit(FRAME), lambda: upscale.timings):
        with pytest.raises(ClosedError):
            use()


def test_a_failed_build_names_our_file_and_line_and_leaves_the_upscaler_usable(backend, monkeypatch):
    real = source.read_source
    line = real("pixels/output.cl").count("\n") + 1
    with Upscaler("fast", backend=backend) as upscale:
        with monkeypatch.context() as patch, pytest.raises(BuildError) as caught:
            patch.setattr(source, "read_source", lambda name: real(name) + "nonsense;" * (name == "pixels/output.cl"))
            upscale(FRAME)
        assert f"kernels/pixels/output.cl:{line}" in str(caught.value) and "\n" not in str(caught.value)
        assert upscale(FRAME).shape == (96, 128, 3)


def test_running_out_of_memory_leaves_the_upscaler_usable(monkeypatch):
    real, too_large = cl.Buffer, choose_device().handle.max_mem_alloc_size * 64
    with Upscaler("fast", plan="layered") as upscale:
        expected = upscale(FRAME)
        with monkeypatch.context() as patch, pytest.raises(OutOfMemoryError):
            patch.setattr(cl, "Buffer", lambda context, flags, size=0, **_: real(context, 0, too_large))
            upscale(noise_bytes(200, 200, 3))
        assert np.array_equal(upscale(FRAME), expected)


def test_a_missing_device_is_named():
    with pytest.raises(DeviceError, match="rsr devices"):
        Upscaler(device=99)


def test_the_library_prints_nothing_and_needs_neither_torch_nor_gl(opencl):
    script = "import sys, numpy, rsr_runtime\nrsr_runtime.Upscaler()(numpy.zeros((5, 5, 3), 'u1'))\n"
    script += "assert not {'torch', 'moderngl'} & set(sys.modules)"
    result = run(sys.executable, "-c", script)
    assert result.stdout + result.stderr == b""


def test_the_tuner_refuses_a_wrong_variant_and_its_winner_is_used(backend, monkeypatch):
    good, bad = Variant(tile=(32, 8), group_size=64, shared_memory=16 << 10), Variant(precision="half-storage")
    real = source.read_source
    spoiled = "\n#if HALF_MAPS\n#undef ACTIVATE\n#define ACTIVATE(value, block) (value)\n#endif\n"
    monkeypatch.setattr(source, "read_source", lambda name: real(name) + spoiled * (name == "tiles/geometry.cl"))
    for module in (tuner, winners):
        monkeypatch.setattr(module, "candidates", lambda *_: [bad, good])
    model = dataclasses.replace(random_model("tier"), precisions=("half-storage",))
    search = tuner.Tuner(model, (32, 32), Options(backend=backend))
    trials = list(search.trials())
    assert [bool(trial.problem) for trial in trials] == [True, False] and search.store(trials).variant == good

    def variant_in_use():
        with Upscaler(model, backend=backend, precision="float") as upscale:
            upscale(FRAME)
            return upscale._lane.pipeline.schedule.plan.variant

    assert variant_in_use() == good
    for path in cache_path("tuning", "").parent.iterdir():
        path.write_bytes(path.read_bytes()[:-3])
    assert variant_in_use() == default_variant(search.device.traits)


def test_the_tune_command(opencl, capsys):
    assert rsr("tune", "-m", "fast", "--size", "64x64") == 0
    assert "stored:" in capsys.readouterr().out and len(list(cache_path("tuning", "").parent.iterdir())) == 2


def test_programs_are_cached_where_the_driver_does_not_and_damage_costs_only_time(monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "has_src_build_cache", lambda device: False)

    def build():
        return programs.build_program(choose_device().context, "empty", "kernel void run() {}")

    def from_source():
        return bool(build().get_info(cl.program_info.SOURCE))

    assert from_source() and not from_source()
    (path,) = cache_path("programs", "").parent.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert from_source()
    monkeypatch.setenv("RSR_CACHE_DIR", str(path / "under a file"))
    assert build().all_kernels()[0].function_name == "run"


def test_an_unwritable_cache_folder_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    blocked = str(tmp_path / "file" / "cache")
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {"XDG_CACHE_HOME": blocked}
    assert (
        "whole call"
        in run(*RSR, "profile", "-m", "fast", "--size", "8x8", "--frames", 1, env=environment, text=True).stdout
    )
