"""The OpenCL back end."""

import importlib
import os

# We use none of pyopencl's caches, and importing it fails if one is damaged or cannot be made.
if "PYOPENCL_NO_CACHE" not in os.environ:
    os.environ["PYOPENCL_NO_CACHE"] = "1"
    try:
        importlib.import_module("pyopencl")
    finally:
        del os.environ["PYOPENCL_NO_CACHE"]
