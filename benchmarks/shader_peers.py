"""FSR 1 and ArtCNN, as their luma-only mpv shaders, run by ffmpeg."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from rsr_runtime.quality.metrics import LUMA


def to_luma(picture: np.ndarray) -> np.ndarray:
    return np.rint(picture @ LUMA).astype(np.uint8)


def load_peers(folder: Path) -> dict[str, str]:
    """Each peer's name and shader text."""
    fsr = (folder / "FSR.glsl").read_text(encoding="utf-8")
    easu = fsr[: fsr.rindex("//!HOOK")].replace("//!SAVE EASUTEX\n", "")
    return {
        "FSR 1 EASU": easu,
        "FSR 1 EASU + RCAS": fsr,
        "ArtCNN C4F16": (folder / "ArtCNN_C4F16.glsl").read_text(encoding="utf-8"),
    }


def run_shader(shader: str, lumas: np.ndarray) -> tuple[np.ndarray, float]:
    """Doubles NxHxW bytes. Also gives the seconds that ffmpeg took, its start-up included."""
    count, height, width = lumas.shape
    frames = np.stack([lumas, *[np.full_like(lumas, 128)] * 2], axis=1)
    scaling = "hwupload,libplacebo=w=iw*2:h=ih*2:custom_shader_path=peer.glsl:dithering=-1,hwdownload,format=yuv444p"
    command = [
        "ffmpeg",
        "-v",
        "warning",
        "-init_hw_device",
        "vulkan",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "yuv444p",
        "-color_range",
        "pc",
    ]
    command += ["-s", f"{width}x{height}", "-i", "-", "-vf", scaling, "-f", "rawvideo", "-"]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "peer.glsl").write_text(shader, encoding="utf-8")
        started = time.perf_counter()
        result = subprocess.run(command, input=frames.tobytes(), capture_output=True, cwd=folder, check=True)
    if b"shader" in result.stderr.lower():  # ffmpeg exits 0 when a shader fails, and scales without it
        raise SystemExit(result.stderr.decode(errors="replace")[:2000])
    return np.frombuffer(result.stdout, np.uint8).reshape(count, 3, 2 * height, 2 * width)[
        :, 0
    ], time.perf_counter() - started
