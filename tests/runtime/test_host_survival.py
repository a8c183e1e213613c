"""Whatever happens around an upscaler, the game's process lives on, and gets a picture or an RsrError."""

import os
import sys
import textwrap

import pytest
from support import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")

START = """
import os, signal, sys, threading, time
import numpy as np
import pytest
from rsr_runtime import *
frame = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
backend = sys.argv[1]
"""


def host(program, backend="opencl", **environment):
    result = run(sys.executable, "-c", START + textwrap.dedent(program), backend, env=os.environ | environment)
    assert result.stderr == b""


def test_a_forked_child_is_told_and_ends_cleanly(backend):
    host(
        """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        upscale = Upscaler("fast", backend=backend)
        expected = upscale(frame)
        if not os.fork():
            signal.alarm(60)
            for use in (lambda: upscale(frame), lambda: upscale.submit(frame), lambda: Upscaler("fast")):
                with pytest.raises(DeviceError, match="spawn"):
                    use()
            upscale.close()
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        assert np.array_equal(upscale(frame), expected)
        """,
        backend,
    )


def test_a_child_forked_before_any_upscaler_works(opencl):
    host("""
        if not os.fork():
            sys.exit(Upscaler("fast")(frame).shape[0])
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 128
    """)


def test_exit_while_daemon_threads_upscale(backend):
    host(
        """
        import atexit
        upscale = Upscaler("fast", backend=backend)
        upscale(frame)
        def call():
            while True:
                upscale(frame)
        def create():
            while True:
                with Upscaler("fast", backend=backend) as own:
                    own(frame)
        for work in (call, create):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.5)
        """,
        backend,
    )


def test_a_thread_that_outlives_the_main_one_can_still_upscale(backend):
    host(
        """
        upscale = Upscaler("fast", backend=backend)
        def late():
            threading.main_thread().join()
            assert upscale(frame).shape == (128, 192, 3)
        threading.Thread(target=late).start()
        """,
        backend,
    )


def test_calls_after_an_interrupt_at_any_line_are_right(backend):
    host(
        """
        upscale = Upscaler("fast", backend=backend)
        frames = [frame[:8, :9].copy(), frame[:11, :7].copy()]
        expected = [upscale(each) for each in frames]
        def interrupt_at(count):
            def trace(where, event, _):
                nonlocal count
                if "rsr_runtime" not in where.f_code.co_filename or "/plan/" in where.f_code.co_filename:
                    return None
                line = linecache.getline(where.f_code.co_filename, where.f_lineno)
                count -= event == "line" and "with " not in line  # Python takes no signal as it leaves a lock's block
                if count < 0:
                    raise KeyboardInterrupt
                return trace
            return trace
        import itertools, linecache
        for count in itertools.count():
            sys.settrace(interrupt_at(count))
            try:
                upscale(frames[0].copy())
                break
            except KeyboardInterrupt:
                pass
            finally:
                sys.settrace(None)
            assert all(np.array_equal(upscale(each), right) for each, right in zip(frames, expected))
        assert count > 50
        """,
        backend,
    )


def test_running_out_of_memory_raises_and_the_upscaler_goes_on(opencl):
    host("""
        import resource
        upscale, large = Upscaler("fast", plan="layered"), np.zeros((1440, 2560, 3), "u1")
        out, expected = np.zeros((2880, 5120, 3), "u1"), upscale(frame)
        used = int(open("/proc/self/statm").read().split()[0]) * 4096
        resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20),) * 2)
        for target in (out, None):
            with pytest.raises(OutOfMemoryError):
                upscale(large, out=target)
        assert np.array_equal(upscale(frame), expected)
    """)


def test_empty_entries_in_the_drivers_cache_are_survived(opencl, tmp_path):
    program = """
        from rsr_runtime.model import Model, Node
        assert np.array_equal(Upscaler(Model(("colour",), (Node("same", "add", ("colour",)),)))(frame), frame)
    """
    for pattern in ("nothing", "*.so", "*.bc"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(b"")
        (tmp_path / "another program's.so").touch()
        host(program, POCL_CACHE_DIR=str(tmp_path))
    assert [path.name for path in tmp_path.rglob("*.so") if not path.stat().st_size] == ["another program's.so"]


@pytest.mark.parametrize("when", ["at the start", "later"])
def test_a_full_disk_raises_and_the_upscaler_goes_on_once_there_is_room(opencl, when):
    if opencl.handle.platform.name != "Portable Computing Language":
        pytest.skip("only PoCL needs files to compile")
    host(f"""
        import resource
        from rsr_runtime.model import Model, Node
        model, inherited = Model(("colour",), (Node("same", "add", ("colour",)),)), dict(os.environ)
        upscale = Upscaler(model) if {when == "later"} else None
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        upscale = upscale or Upscaler(model)
        with pytest.raises(DeviceError, match="no room"):
            upscale(frame)
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert np.array_equal(upscale(frame), frame) and os.environ == inherited
    """)


def test_closed_and_dropped_glsl_upscalers_leave_nothing():
    host(
        """
        import gc, psutil
        def use(count):
            for number in range(count):
                upscale = Upscaler("fast", backend="glsl")
                upscale(frame)
                if number % 2:
                    upscale.close()
            del upscale
            gc.collect()
            for thread in threading.enumerate():
                if thread.name == "rsr-gl":
                    thread.join()
            return psutil.Process().memory_info().rss
        before = use(6)
        assert use(20) - before < 20 << 20
    """,
        MALLOC_ARENA_MAX="1",
    )
