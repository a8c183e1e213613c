"""Sets up a fresh machine in .venv, then starts the viewer or the tests. It needs nothing but Python.

python run.py demo [VIEWER OPTIONS]
python run.py test [PYTEST OPTIONS]
python run.py install                 (what the tests need, and no more)
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
GL_PACKAGES = ["libegl1", "libgl1", "libgl1-mesa-dri", "libglx-mesa0", "libegl-mesa0"]
TEST_PACKAGES = [
    *("xvfb", "xdotool", "oclgrind", "gcc", "libc6-dev", "libegl-dev", "libgl-dev", "libgles-dev", "libopengl-dev"),
    *("glslang-tools", "spirv-cross", "ffmpeg", "mesa-vulkan-drivers", "clang-15", "libclc-15", "rocm-device-libs"),
    *("cmake", "make", "g++", "gcc-mingw-w64-x86-64-win32", "libvulkan-dev", "vulkan-validationlayers"),
]
TESTED_TORCH = "torch==2.13.0"
PICTURE = ROOT / "out" / "before-after.png"


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0


def call(*command: object) -> None:
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        raise SystemExit(status)


def apt_install(packages: list[str]) -> None:
    """On Debian and its kin. Elsewhere GL comes with the system, and tests skip the tools that they lack."""
    if not shutil.which("apt-get"):
        return
    missing = [name for name in packages if not succeeds("dpkg", "-s", name)]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if missing and all(map(shutil.which, sudo)):
        print("Installing system packages:", *missing, flush=True)
        succeeds(*sudo, "apt-get", "update")
        offered = [name for name in missing if succeeds("apt-cache", "show", name)]
        install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"]
        if not succeeds(*sudo, *install, *offered):
            print("That failed; going on without them.", flush=True)


def set_up(packages: list[str], *requirements: str) -> None:
    if not succeeds(sys.executable, "-c", "import ensurepip"):
        packages = [*packages, "python3-venv"]
    apt_install(packages)
    if not PYTHON.exists() or not succeeds(PYTHON, "-m", "pip", "--version"):
        venv.create(ROOT / ".venv", with_pip=True)
    pip = PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    call(*pip, *requirements)
    devices = PYTHON, "-m", "rsr_runtime", "devices"
    if not succeeds(*devices):
        apt_install(["pocl-opencl-icd"])
    if not succeeds(*devices):
        call(*pip, "pyopencl[pocl]")


def main() -> None:
    job, *options = sys.argv[1:] or [""]
    if job == "demo":
        set_up(GL_PACKAGES, "--editable", ".[gl]")
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            options = ["--headless", "--magnifier", "0.42", "0.7", "--screenshot", str(PICTURE), *options]
        call(PYTHON, "-m", "demo.viewer", *options)
    elif job in ("test", "install"):
        set_up(GL_PACKAGES + TEST_PACKAGES, TESTED_TORCH, "--editable", ".[dev]")
        if job == "test":
            call(PYTHON, "-m", "pytest", "--numprocesses", "auto", "--maxprocesses", 4, "--dist", "worksteal", *options)
    else:
        raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
