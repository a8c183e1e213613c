"""Raw RGB frames from one pipe to another, in constant memory."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from io import FileIO
from itertools import count
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from ..data.files import is_pipe, real_path, write_file
from ..errors import InputError
from ..frames.limits import check_input_size
from ..runtime.options import Size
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
    with closing(_Output(output)) as writer:
        while isinstance(result := results.get(), Future):
            picture = result.result()
            writer.write(picture)
            free.put(picture)
    if isinstance(result, Exception):
        raise result
    if writer.is_file and not writer.frames:
        raise InputError(f"the input holds no frames, so {output} is left as it was; check the program that sends them")


class _Output:
    """A file is replaced by the first frame and grows by whole ones, so however the stream ends, they are kept."""

    def __init__(self, path: Path) -> None:
        self._path, self.frames, self._frame_bytes = path, 0, 0
        self._file: FileIO | None = None
        if str(path) == "-":
            self._file = FileIO(sys.stdout.fileno(), "w", closefd=False)
        elif is_pipe(path):
            self._file = FileIO(path, "w")
        self.is_file = self._file is None

    def write(self, picture: np.ndarray) -> None:
        if self._file is None:
            target, self._frame_bytes = real_path(self._path), picture.nbytes
            write_file(target, picture.tobytes())
            self._file = FileIO(target, "a")
        else:
            self._append(self._file, picture.reshape(-1).data)
        self.frames += 1

    def close(self) -> None:
        if self._file is not None:
            with self._file as file:
                if self.is_file:
                    file.truncate(file.tell() - file.tell() % self._frame_bytes)

    def _append(self, file: FileIO, memory: memoryview) -> None:
        try:
            while memory:
                memory = memory[file.write(memory) :]
        except OSError as error:  # a closed pipe is EPIPE, but EINVAL on Windows
            raise OSError(f"the output was closed or is full after {self.frames} frames ({error.strerror})") from None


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
