"""What surrounds the kernels: the device's peak, host work, start-up, one core, and streams."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyopencl as cl

from rsr_runtime import Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.backends.opencl.programs import build_program
from rsr_runtime.model import Model
from rsr_runtime.runtime.options import Options

from .timing import Timer, race, wall

PEAK = """kernel void run(global floatN *out, float a) {
    floatN sums[12];
    for (int i = 0; i < 12; i++) sums[i] = i + get_global_id(0);
    for (int step = 0; step < STEPS; step++) _Pragma("unroll") for (int i = 0; i < 12; i++) sums[i] = sums[i] * a + a;
    for (int i = 1; i < 12; i++) sums[0] += sums[i];
    out[get_global_id(0)] = sums[0];
}"""
BARE_START = """import pyopencl as cl
context = cl.Context([cl.get_platforms()[0].get_devices()[0]])
queue = cl.CommandQueue(context)
cl.enqueue_nd_range_kernel(queue, cl.Program(context, 'kernel void run() {}').build().run, (1,), (1,)).wait()"""
OUR_START = """import numpy as np, rsr_runtime
frame, depth = np.zeros((540, 960, {channels}), 'u1'), np.ones((540, 960), 'f4')
rsr_runtime.Upscaler({name!r}, **{options!r})(frame, depth, motion=np.zeros((540, 960, 2), 'f2'), jitter=(0, 0))"""
ONE_CORE = """import numpy as np
from PIL import Image
from benchmarks.workload import game_frame
from benchmarks.timing import race, wall
from rsr_runtime import Upscaler
frame, upscale = game_frame((960, 540)), Upscaler('fast', precision='float')
image = Image.fromarray(frame)
pillow = wall(lambda: image.resize((1920, 1080), Image.Resampling.BICUBIC))
print(*race({'ours': wall(lambda: upscale(frame)), 'pillow': pillow}, 7).values())"""
CALLS = 200
STREAM_FRAMES = 300


def peak_gflops(device: Device) -> float:
    """Of fp32 multiply-adds that touch no memory."""
    cpu, units = device.kind == "CPU", device.handle.max_compute_units
    width, items, steps = (device.traits.vector_width, 16 * units, 1 << 19) if cpu else (4, 8192 * units, 1 << 10)
    kernel = build_program(
        device.context, "peak", f"#define floatN float{width}\n#define STEPS {steps}\n{PEAK}"
    ).all_kernels()[0]
    queue, out = cl.CommandQueue(device.context), cl.Buffer(device.context, cl.mem_flags.WRITE_ONLY, 4 * width * items)
    kernel.set_arg(0, out)
    kernel.set_arg(1, np.float32(0.5))
    timer = wall(lambda: cl.enqueue_nd_range_kernel(queue, kernel, (items,), (1 if cpu else 128,)).wait())
    return 2 * 12 * width * steps * items / min(timer() for _ in range(8)) / 1e6


def python_timer(script: str) -> Timer:
    return wall(lambda: subprocess.run([sys.executable, "-c", script], check=True))


def start_up(name: str, model: Model, options: Options) -> dict[str, float]:
    """From starting Python to the first frame, and to one cached empty kernel."""
    return race(
        {
            "ours": python_timer(
                OUR_START.format(name=name, options=options, channels=4 if model.task == "isp" else 3)
            ),
            "bare": python_timer(BARE_START),
        },
        2,
    )


def one_core() -> tuple[float, float]:
    """`fast` and Pillow's bicubic, in a process that has one core."""
    pin = (
        f"import os\nos.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
        if hasattr(os, "sched_getaffinity")
        else ""
    )
    environment = os.environ | {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
    ours, pillow = subprocess.check_output([sys.executable, "-c", pin + ONE_CORE], env=environment).split()
    return float(ours), float(pillow)


def host_work(call: Callable[[], object], arrays: Any) -> tuple[float, float]:
    """Microseconds of an OpenCL upscaler's call less its transfers and waiting, and of its launches enqueued bare."""
    queue, launches = arrays.executor.queue, [launch for *_, band in arrays.executor._bands for launch in band]
    arrays.upload = arrays.finish = lambda *_: None

    def bare() -> None:
        for kernel, items, group in launches:
            cl.enqueue_nd_range_kernel(queue, kernel, items, group)

    def held_back(work: Callable[[], object]) -> float:
        gate = cl.UserEvent(queue.context)  # no kernel may start, and take the core, while the host is timed
        cl.enqueue_barrier(queue, [gate])
        started = time.perf_counter()
        for _ in range(CALLS):
            work()
        spent = time.perf_counter() - started
        gate.set_status(cl.command_execution_status.COMPLETE)
        queue.finish()
        return spent / CALLS * 1e6

    ours, plain = zip(*((held_back(call), held_back(bare)) for _ in range(15)), strict=True)
    return median(ours), median(plain)


def host_work_rows(device: int | None) -> list[tuple[str, float, float]]:
    from rsr_runtime.backends.glsl import enums
    from rsr_runtime.backends.glsl.context import headless_context
    from rsr_runtime.gl import TextureUpscaler

    frame, out, ctx = np.zeros((2, 2, 4), np.uint8), np.zeros((4, 4, 4), np.uint8), headless_context(430)
    texture = ctx.texture((2, 2), 4, frame)
    with Upscaler(device=device) as upscale:
        upscale(frame, out=out)
        rows = [("arrays, OpenCL", *host_work(lambda: upscale(frame, out=out), upscale._lane.pipeline.backend))]
    with TextureUpscaler(ctx, backend="opencl", device=device) as textures:
        textures(texture)
        bridge: Any = textures._pipeline.backend
        if arrays := getattr(bridge._carrier, "arrays", None):
            bridge.dispatch = arrays.dispatch
            rows.append(("textures, OpenCL", *host_work(lambda: textures(texture), arrays)))
    with TextureUpscaler(ctx, backend="glsl") as textures:
        textures(texture)
        compute: Any = textures._pipeline.backend
        gl, ((_, launches),) = compute._gl, compute._bands
        # Empty grids, since a software driver works inside the call.
        launches[:] = [(program, weights, 0, 0, barrier) for program, weights, _, _, barrier in launches]
        gl.MemoryBarrier = gl.IsTexture  # it waits for its threads in a barrier, so an idle call stands in

        def bare() -> None:
            gl.QueryCounter(compute._queries[0], enums.TIMESTAMP)
            for program, weights, across, down, barrier in launches:
                gl.UseProgram(program)
                gl.BindBufferBase(*weights)
                gl.DispatchCompute(across, down, 1)
                gl.MemoryBarrier(barrier)
                gl.QueryCounter(compute._queries[1], enums.TIMESTAMP)  # as OpenCL's bare launches have events

        def repeated(work: Callable[[], object]) -> Timer:
            return wall(lambda: [work() for _ in range(CALLS)])

        times = race({"ours": repeated(lambda: textures(texture)), "bare": repeated(bare)}, 3)
        rows.append(("textures, GLSL", times["ours"] / CALLS * 1e3, times["bare"] / CALLS * 1e3))
    ctx.release()
    return rows


def stream_rates(frame: np.ndarray, options: Options) -> tuple[float, float]:
    """Frames a second of `rsr upscale - -o -` fed from a file, less its start-up, and of plain calls."""
    command = [
        sys.executable,
        "-m",
        "rsr_runtime",
        "upscale",
        "-",
        "-o",
        "-",
        "--raw",
        f"{frame.shape[1]}x{frame.shape[0]}",
    ]
    command += [f"--{name}={value}" for name, value in options.items() if value is not None]
    with tempfile.TemporaryDirectory() as folder, Upscaler(**options) as upscale:

        def stream(count: int) -> Timer:
            path = Path(folder) / str(count)
            path.write_bytes(frame.tobytes() * count)

            def work() -> None:
                with path.open("rb") as clip:
                    subprocess.run(command, stdin=clip, stdout=subprocess.DEVNULL, check=True)

            return wall(work)

        out = upscale(frame)
        calls = wall(lambda: [upscale(frame, out=out) for _ in range(STREAM_FRAMES)])
        times = race({"long": stream(STREAM_FRAMES + 1), "short": stream(1), "calls": calls}, 2)
    return 1e3 * STREAM_FRAMES / (times["long"] - times["short"]), 1e3 * STREAM_FRAMES / times["calls"]
