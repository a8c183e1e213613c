"""Raw RGB frames from one pipe to another, in constant memory."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from io import FileIO
from itertools import count
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from ..data.files import replacing
from ..errors import InputError
from ..frames.limits import check_input_size
from ..runtime.base import Size
from ..upscaler import FRAMES_IN_FLIGHT, Upscaler


def stream_frames(upscale: Upscaler, source: Path, output: Path, size: Size) -> None:
    """A frame is written as soon as it is done, so a client may wait for each before it sends the next."""
    if upscale.model.inputs != ("colour",):
        raise InputError("a stream carries RGB alone; choose a model that needs neither depth nor RAW")
    check_input_size(*size)
    width, height = upscale.output_size or (size[0] * upscale.model.scale, size[1] * upscale.model.scale)
    free: SimpleQueue[np.ndarray] = SimpleQueue()
    for _ in range(FRAMES_IN_FLIGHT + 1):
        free.put(np.empty((height, width, 3), np.uint8))
    results: SimpleQueue[Future[np.ndarray] | Exception | None] = SimpleQueue()

    def feed(reader: FileIO) -> None:
        try:
            with reader:
                for frame in _read_frames(reader, size):
                    results.put(upscale.submit(frame, out=free.get()))
            results.put(None)
        except Exception as error:
            results.put(error)

    # FileIO is binary on every system, and holds no lock that a blocked reader could keep at exit.
    reader = FileIO(sys.stdin.fileno(), closefd=False) if str(source) == "-" else FileIO(source)
    threading.Thread(target=feed, args=[reader], daemon=True).start()
    with ExitStack() as stack:
        writer = stack.enter_context(_open_output(output, stack))
        for written in count():
            result = results.get()
            if not isinstance(result, Future):
                break
            picture = result.result()
            _write_frame(writer, picture, written)
            free.put(picture)
    if isinstance(result, Exception):  # the whole frames before the fault are kept
        raise result


def _open_output(output: Path, stack: ExitStack) -> FileIO:
    if str(output) == "-":
        return FileIO(sys.stdout.fileno(), "w", closefd=False)
    is_pipe = output.exists() and not output.is_file()
    return FileIO(output if is_pipe else stack.enter_context(replacing(output)), "w")


def _read_frames(reader: FileIO, size: Size) -> Iterator[np.ndarray]:
    frame = np.empty((size[1], size[0], 3), np.uint8)
    memory = frame.reshape(-1).data
    for number in count(1):
        filled = 0
        while filled < frame.size and (received := reader.readinto(memory[filled:])):
            filled += received
        if not filled:
            return
        if filled < frame.size:
            raise InputError(f"frame {number} is cut off after {filled} of {frame.size} bytes; check --raw and rgb24")
        yield frame


def _write_frame(writer: FileIO, picture: np.ndarray, written: int) -> None:
    memory = picture.reshape(-1).data
    try:
        while memory:
            memory = memory[writer.write(memory) :]
    except OSError as error:  # a closed pipe is EPIPE, but EINVAL on Windows
        raise OSError(f"the output was closed or is full after {written} frames ({error.strerror})") from None
