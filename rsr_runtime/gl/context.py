"""A GL context with no window, for the commands."""

import os
import sys
from typing import Any

import moderngl

from ..errors import DeviceError


def headless_context(version: int = 330) -> moderngl.Context:
    options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" and not os.environ.get("DISPLAY") else {}
    try:
        return moderngl.create_context(standalone=True, require=version, **options)
    except Exception as error:  # glcontext raises nothing narrower
        raise DeviceError(
            f"OpenGL {version / 100:.1f} is not available ({error}); install a graphics driver "
            "(on Debian: libegl1 libgl1 libgl1-mesa-dri)"
        ) from None
