"""The errors that callers can catch. Each message names the cause and the remedy on one line."""


class RsrError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(RsrError, ValueError):
    """A frame, file or option that cannot be used."""


class ModelError(RsrError, ValueError):
    """A model or checkpoint that is unknown, damaged or unsuited to the request."""


class DeviceError(RsrError, RuntimeError):
    """No usable device, or a failure inside its driver."""


class OutOfMemoryError(DeviceError):
    """The device cannot hold a frame of this size."""


class BuildError(DeviceError):
    """The driver did not compile a kernel. `log` holds the compiler's whole output."""

    def __init__(self, label: str, log: str) -> None:
        lines = log.strip().splitlines() or ["no log"]
        reason = next((line for line in lines if "error" in line), lines[0]).strip()
        super().__init__(f"the driver could not compile '{label}' ({reason}); update it, or try another device")
        self.log = log


class ClosedError(RsrError, RuntimeError):
    """An upscaler was used after `close`."""
