"""Sets up a fresh machine in .venv, then starts the viewer, the tests or the web demo. It needs nothing but Python.

python run.py demo [VIEWER OPTIONS]
python run.py test [PYTEST OPTIONS]
python run.py web [SCRIPT]            (a script of web/package.json; by default it serves the demo page)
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
    *("chromium", "spirv-tools", "libvkd3d-dev", "wine", "wine64"),
]
NODE = ROOT / ".venv" / "node"
LAVAPIPE = ROOT / ".venv" / "lavapipe"  # Debian's is too old for Dawn, and has no half arithmetic
PIP_INSTALL = PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
TESTED_TORCH = "torch==2.13.0"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
HAS_TORCH = "from importlib.metadata import version; version('torch')"
HAS_OPENCL = "from rsr_runtime.backends.opencl.devices import choose_device; choose_device()"
PICTURE = ROOT / "out" / "before-after.png"


def say(*words: str) -> None:
    print(*words, flush=True)


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0


def call(*command: object) -> None:
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        raise SystemExit(status)


def apt_install(packages: list[str]) -> None:
    """On Debian and Ubuntu. Elsewhere GL comes with the system, and tests skip the tools that they lack."""
    if not shutil.which("apt-get"):
        return
    missing = [name for name in packages if not succeeds("dpkg", "-s", name)]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if missing and all(map(shutil.which, sudo)):
        say("Installing system packages:", *missing)
        succeeds(*sudo, "apt-get", "update")
        offered = [name for name in missing if succeeds("apt-cache", "show", name)]
        install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"]
        if not succeeds(*sudo, *install, *offered):
            say("That failed; going on without them.")


def make_environment(packages: list[str]) -> None:
    if not succeeds(sys.executable, "-c", "import ensurepip"):
        packages = [*packages, "python3-venv"]
    apt_install(packages)
    if not PYTHON.exists() or not succeeds(PYTHON, "-m", "pip", "--version"):
        venv.create(ROOT / ".venv", with_pip=True)


def conda_install(folder: Path, package: str) -> None:
    """For what Debian has no recent release of. With no micromamba, tests skip what needs it."""
    if not folder.exists() and shutil.which("micromamba"):
        say("Installing from conda-forge:", package)
        if not succeeds("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", package):
            shutil.rmtree(folder, ignore_errors=True)
            say("That failed; going on without it.")


def find_npm() -> str | None:
    if not shutil.which("npm"):
        conda_install(NODE, "nodejs")
        os.environ["PATH"] += f"{os.pathsep}{NODE / 'bin'}"
    return shutil.which("npm")


def install_web(npm: str) -> None:
    say("Installing the tools of web/.")
    call(npm, "--prefix", "web", "install", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "--silent")


def install_torch() -> None:
    """The tests need no GPU, and on Linux PyPI's build brings all of CUDA. One that is there already stays."""
    if succeeds(PYTHON, "-c", HAS_TORCH):
        return
    say(f"Installing PyTorch for the CPU ({TESTED_TORCH}, about 200 MB).")
    if sys.platform == "linux":
        for index in ([], ["--index-url", CPU_TORCH_INDEX]):  # pip's own sources may hold it
            if succeeds(*PIP_INSTALL, "--no-deps", "--retries", 1, *index, f"{TESTED_TORCH}+cpu"):
                return
        say("That build cannot be had. Installing PyPI's, which brings about 3 GB of CUDA libraries.")
    call(*PIP_INSTALL, TESTED_TORCH)


def install_project(extra: str = "") -> None:
    target = f".[{extra}]" if extra else "."
    say(f"Installing this project in .venv, as '{target}'.")
    call(*PIP_INSTALL, "--editable", target)


def offer_opencl() -> None:
    """With no GPU, OpenCL is several times faster than OpenGL. Nothing depends on it."""
    if not succeeds(PYTHON, "-c", HAS_OPENCL):
        apt_install(["pocl-opencl-icd"])
        if not succeeds(PYTHON, "-c", HAS_OPENCL):
            say("There is no OpenCL driver, so OpenGL will do the work.")


def main() -> None:
    job, *options = sys.argv[1:] or [""]
    if job == "demo":
        make_environment(GL_PACKAGES)
        install_project("viewer")
        offer_opencl()
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            options = ["--headless", "--magnifier", "0.42", "0.7", "--screenshot", str(PICTURE), *options]
        call(PYTHON, "-m", "demo.viewer", *options)
    elif job in ("test", "install"):
        make_environment(GL_PACKAGES + TEST_PACKAGES)
        install_torch()
        install_project("dev")
        if npm := find_npm():
            install_web(npm)
        if sys.platform == "linux":
            conda_install(LAVAPIPE, "mesa-lavapipe")
        offer_opencl()
        if job == "test":
            call(PYTHON, "-m", "pytest", "--numprocesses", "auto", "--maxprocesses", 4, "--dist", "worksteal", *options)
    elif job == "web":
        make_environment(["glslang-tools"])
        if not (npm := find_npm()):
            raise SystemExit("The web package needs npm; install Node.js 20 or later.")
        install_project()
        install_web(npm)
        script, *arguments = options or ["demo"]
        call(npm, "--prefix", "web", "run", script, "--", *arguments)
    else:
        raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
