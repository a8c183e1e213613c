"""A GL context with no window, for arrays and commands."""

import os
import sys
from typing import Any

import moderngl

from ...errors import DeviceError


def headless_context(version: int = 330) -> moderngl.Context:
    """It becomes current in the calling thread."""
    attempts: list[dict[str, Any]] = [{}]
    if sys.platform == "linux":  # GLX needs a display, and EGL does not
        attempts = [{}, {"backend": "egl"}] if os.environ.get("DISPLAY") else [{"backend": "egl"}]
    store = moderngl._store  # type: ignore[attr-defined]
    callers_default = store.default_context
    for options in attempts:
        try:
            return moderngl.create_context(standalone=True, require=version, **options)
        except Exception as error:  # glcontext raises nothing narrower
            reason = " ".join(str(error).split())
        finally:
            store.default_context = callers_default  # what moderngl.get_context() gives the game
    raise DeviceError(
        f"OpenGL {version / 100:.1f} is not available ({reason}); install a graphics driver "
        "(on Debian: libegl1 libgl1 libgl1-mesa-dri)"
    )
