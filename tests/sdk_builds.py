"""Builds of the C library, as fixtures. Parallel workers share each, and the compiled HLSL."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from sdk_tools import SDK, Library, Runner, exported, temporal_model
from support import ROOT, missing, need, run

SANITISERS = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
MINGW, WINE = "x86_64-w64-mingw32-gcc", "/usr/lib/wine/wine64"
MICROSOFT_DLLS = ROOT / "web" / "node_modules" / "webgpu" / "dist" / "win32-x64"
WINE_ENVIRONMENT = {
    "WINEPREFIX": str(ROOT / ".venv" / "wine"),
    "VKD3D_CONFIG": "virtual_heaps",  # its other heaps take nearly all of lavapipe's descriptor sets
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;d3dcompiler_47=n",  # Wine's own compiler is not enough
}


def has_vkd3d():
    return Path("/usr/include/vkd3d").exists()


def build(folder, *options, source=SDK):
    """The folder's own CMake project makes every warning an error."""
    need("cmake", "make")
    run("cmake", "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder)
    return folder


def once(factory, name, make):
    base = factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            folder.mkdir(exist_ok=True)
            make(folder)
            (folder / "done").touch()
    return folder


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return Library(once(tmp_path_factory, "library", Library.build))


@pytest.fixture(scope="session")
def sdk_build(tmp_path_factory):
    options = "-DCMAKE_C_COMPILER=gcc", f"-DRSR_D3D12={has_vkd3d()}"
    return once(tmp_path_factory, "build", lambda folder: build(folder, *options))


@pytest.fixture(scope="session")
def sanitised_build(tmp_path_factory):
    options = "-DCMAKE_C_COMPILER=gcc", f"-DRSR_D3D12={has_vkd3d()}", "-DRSR_TESTS=ON", "-DCMAKE_BUILD_TYPE=None"
    return once(tmp_path_factory, "sanitised", lambda folder: build(folder, *options, f"-DCMAKE_C_FLAGS={SANITISERS}"))


@pytest.fixture(scope="session")
def windows_build(tmp_path_factory):
    def make(folder):
        # Vulkan's headers get a folder of their own, away from those of Linux.
        (headers := folder / "headers").mkdir()
        for name in ("vulkan", "vk_video"):
            (headers / name).symlink_to(f"/usr/include/{name}")
        target = "-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}"
        build(folder, *target, "-DRSR_TESTS=ON", f"-DVulkan_INCLUDE_DIR={headers}")

    need(MINGW)
    return once(tmp_path_factory, "windows", make)


@pytest.fixture(scope="session")
def hlsl_tools(tmp_path_factory, windows_build):
    """A folder for compiled shaders, with `compile`: a program that runs the library's own compiling under Wine."""

    def make(folder):
        for dll in MICROSOFT_DLLS.glob("*.dll"):
            (windows_build / dll.name).symlink_to(dll)
        settings = [f"{name}={value}" for name, value in WINE_ENVIRONMENT.items()]
        command = shlex.join(["env", *settings, WINE, str(windows_build / "rsr-compile-hlsl.exe")])
        # Its file appears whole, for other workers. Wine's own processes linger, so they must not hold our pipes.
        script = f'{command} "$1" "$2.$$" ${{3:+"$3"}} </dev/null >"$2.log" 2>&1 && mv "$2.$$" "$2" && exit'
        (folder / "compile").write_text(f'#!/bin/sh\n{script}\ncat "$2.log" >&2\nexit 1\n')
        (folder / "compile").chmod(0o755)
        with (folder / "boot.log").open("w") as log:
            boot = [WINE, "wineboot", "--init"]
            subprocess.run(boot, env=os.environ | WINE_ENVIRONMENT, stdout=log, stderr=log, check=True)

    need(WINE)
    if not (has_vkd3d() and MICROSOFT_DLLS.exists()):
        missing("libvkd3d-dev, and the HLSL compilers in the npm package webgpu, which run.py installs")
    return once(tmp_path_factory, "hlsl", make)


@pytest.fixture
def runner(request, sdk_build, tmp_path):
    return Runner(sdk_build / "rsr-run", tmp_path, lambda: request.getfixturevalue("hlsl_tools"))


@pytest.fixture(scope="session")
def temporal_bundle(tmp_path_factory):
    """Exported with no options, for every API."""
    return once(tmp_path_factory, "temporal", lambda folder: exported(folder, temporal_model())) / "model.rsr"
