"""Keeping drivers out of the two moments that they do not survive: a forked child, and the interpreter's exit."""

import atexit
import os
import sys
import threading
import weakref

from ..errors import ClosedError, DeviceError

_turnstiles: weakref.WeakSet["Turnstile"] = weakref.WeakSet()
_kept_for_good: list[object] = []
_state = "unused"  # then "running", and at last "forked" or "exiting"


class Turnstile:
    """Lets one call at a time into an upscaler's driver. Hold `lock`, then `check` if `state` is not empty."""

    def __init__(self, owner: object) -> None:
        global _state
        if _state == "unused":
            _state = "running"
        self.lock, self._owner = threading.RLock(), weakref.ref(owner)
        _turnstiles.add(self)
        self.state = "" if _state == "running" else _state

    def check(self) -> None:
        if self.state == "closed":
            raise ClosedError("this upscaler is closed; make a new one")
        if self.state == "forked":
            raise DeviceError(
                "this process was forked from one that had started a driver, whose threads do not survive that; "
                "use multiprocessing's 'spawn' method, or fork before making any upscaler"
            )
        if self.state == "exiting" and threading.current_thread() is not threading.main_thread():
            raise SystemExit  # ends a daemon thread without a word, as the interpreter is about to

    def close(self) -> bool:
        """Whether the driver's objects are now to be freed."""
        try:
            self.check()
        except (ClosedError, DeviceError, SystemExit):
            return False
        self.state = "closed"
        return True

    def _bar(self, state: str) -> None:
        self.state = self.state or state
        _kept_for_good.append(self._owner())  # freeing it would enter the driver too


def _after_fork() -> None:
    global _state
    if _state != "unused":
        _state = "forked"
        for turnstile in _turnstiles:
            turnstile.lock = threading.RLock()  # whoever held it is not in this process
            turnstile._bar(_state)


def _before_exit() -> None:
    """A thread that is inside a driver when the interpreter ends takes the process down, so wait for each to leave."""
    global _state
    if _state == "running":
        _state = "exiting"
        turnstiles = list(_turnstiles)
        for turnstile in turnstiles:
            turnstile._bar(_state)
        for turnstile in turnstiles:
            with turnstile.lock:
                pass


atexit.register(_before_exit)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
