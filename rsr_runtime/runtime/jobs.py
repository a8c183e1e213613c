"""Work in processes of its own, so that a driver which crashes or hangs takes nothing else with it."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from ..errors import BuildError

Alone = AbstractContextManager[object]
LONGEST_TURN = 20  # seconds; after that the others stop waiting for a job that may hang
LOG_LINES = 12


@dataclass
class Job:
    """`work` is a generator function that can be pickled. What it yielded is kept, however it ends.

    Its one argument is a context to enter while it times the device, which only one job does at a time.
    """

    name: str
    work: Callable[[Alone], Iterator[Any]]
    results: list[Any] = field(default_factory=list)
    failure: str = ""
    finished: bool = False

    def run(self, deadline: float, turns: threading.Semaphore) -> None:
        """`deadline` is on the monotonic clock."""
        if time.monotonic() >= deadline:
            return
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self.work, theirs), daemon=True)
        process.start()
        theirs.close()
        try:
            self._listen(ours, deadline, turns)
        except (EOFError, ConnectionError):
            process.join()
            self.failure = f"its process ended with status {process.exitcode}"
        finally:
            process.join(timeout=2 * self.finished)  # a driver may still be writing its cache
            process.kill()
            process.join()
            ours.close()

    def _listen(self, pipe: Any, deadline: float, turns: threading.Semaphore) -> None:
        while not (self.finished or self.failure) and pipe.poll(max(deadline - time.monotonic(), 0)):
            match pipe.recv():
                case "result", result:
                    self.results.append(result)
                case "failure", failure:
                    self.failure = failure
                case "finished":
                    self.finished = True
                case "enter":
                    with turns:
                        pipe.send("go")
                        pipe.poll(min(LONGEST_TURN, max(deadline - time.monotonic(), 0)))


class _Turn:
    """The lock is the parent's, so a crash cannot leave it held. Any message ends the turn."""

    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe

    def __enter__(self) -> None:
        self._pipe.send("enter")
        self._pipe.recv()

    def __exit__(self, *_: object) -> None:
        self._pipe.send("leave")


def _serve(work: Callable[[Alone], Iterator[Any]], pipe: Any) -> None:
    try:
        for result in work(_Turn(pipe)):
            pipe.send(("result", result))
        pipe.send("finished")
    except Exception as error:
        log = error.log.splitlines()[:LOG_LINES] if isinstance(error, BuildError) else []
        pipe.send(("failure", "\n".join([f"{type(error).__name__}: {error}", *log])))
    except KeyboardInterrupt:
        pass
