"""A GL context on a thread of its own, so that the caller's context stays current."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from .api import Gl
from .context import headless_context
from .state import State

T = TypeVar("T")
_Jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class GlThread:
    def __init__(self, version: int) -> None:
        self._jobs: _Jobs = SimpleQueue()
        started: Future[State] = Future()
        # Not an executor's thread: those refuse work as soon as the main thread ends, while other threads still call.
        self._thread = threading.Thread(target=_serve, args=(version, started, self._jobs), name="rsr-gl", daemon=True)
        self._thread.start()
        self._stop = weakref.finalize(self, self._jobs.put, None)
        self._stop.atexit = False
        self.state = started.result()

    def run(self, work: Callable[[], T]) -> T:
        done: Future[T] = Future()
        self._jobs.put((work, done))
        try:
            return done.result()
        except KeyboardInterrupt:
            done.exception()  # the work is writing to the caller's arrays, so it must end first
            raise

    def close(self) -> None:
        self._stop()
        self._thread.join()


def _serve(version: int, started: Future[State], jobs: _Jobs) -> None:
    try:
        ctx = headless_context(version)
    except Exception as error:
        started.set_exception(error)
        return
    state = State(Gl(ctx))
    started.set_result(state)
    while job := jobs.get():
        _do(state, *job)
        del job  # or the thread would keep its owner alive
    ctx.__exit__(None, None, None)  # a driver never frees a context that is still current
    ctx.release()


def _do(state: State, work: Callable[[], Any], done: Future[Any]) -> None:
    try:
        with state:
            result = work()
        done.set_result(result)
    except Exception as error:
        done.set_exception(error)
