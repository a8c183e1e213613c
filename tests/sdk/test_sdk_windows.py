"""The C library as MinGW-w64 builds it, under Wine, with Microsoft's compilers of HLSL."""

import subprocess

import numpy as np
import pytest
from sdk_builds import WINE, WINE_ENVIRONMENT
from sdk_tools import temporal_model, temporal_stream
from support import levels_apart, recent_lavapipe, run
from temporal_support import rough_frames

from rsr_runtime import Clip, Upscaler
from rsr_runtime.export.bundle_plans import bundled_plans
from rsr_runtime.export.bundle_shaders import shader_pieces

# A prefix's programs share the screen of the first. The compiler, which other tests run at any time, has none.
ON_SCREEN = WINE_ENVIRONMENT | {"WINEPREFIX": WINE_ENVIRONMENT["WINEPREFIX"] + "-on-screen"}


def test_d3d12_compiles_caches_upscales_and_records(temporal_bundle, windows_build, hlsl_tools, display, tmp_path):
    calls = [call | {"frame": np.uint8(255 * call["frame"])} for call in rough_frames((18, 26))]
    given, written, logged = (tmp_path / name for name in ("in", "out", "log"))
    given.write_bytes(temporal_stream(calls))
    (tmp_path / "cache").mkdir()

    def pictures(*options, **environment):
        command = WINE, windows_build / "rsr-run.exe", "d3d12", temporal_bundle, "18x26", "--cache", "cache", *options
        environment = display | recent_lavapipe() | ON_SCREEN | environment
        # Files, since Wine's own processes would hold a pipe open.
        with given.open() as frames, written.open("w") as out, logged.open("w") as log:
            status = subprocess.call(command, stdin=frames, stdout=out, stderr=log, env=environment, cwd=tmp_path)
        assert status == 0, logged.read_text()
        return np.fromfile(written, np.uint8).reshape(-1, 52, 36, 4)

    with Upscaler(temporal_model(), output_size=(36, 52)) as upscale:
        expected = np.array([upscale(**call) for call in calls])
    first = pictures("--record", "clips/é", LC_ALL="C.UTF-8")
    assert levels_apart(first[..., :3], expected) <= 2
    assert np.array_equal(Clip(tmp_path / "clips" / "é")[2].rgb, calls[2]["frame"])
    assert np.array_equal(pictures(WINEDLLOVERRIDES="d3dcompiler_47="), first), "with no compiler, from the cache"


@pytest.mark.parametrize("line", ["d3dcompiler_47 cs_5_1", "dxcompiler cs_6_2"])
def test_d3d12_half_shaders_compile(line, hlsl_tools, windows_build, tmp_path):
    """vkd3d has neither kind of half, so this is as far as they go."""
    plan = next(plan for plan in bundled_plans(temporal_model(), ["d3d12"]) if plan.like.variant.precision == "half")
    pieces = shader_pieces(plan.launches[-1], "d3d12")
    hlsl = b"".join(piece.content for piece in pieces if not piece.values or 1 in piece.values)
    (tmp_path / "cells.hlsl").write_bytes(f"// {line}\n".encode() + hlsl)
    dxc = [windows_build / "dxcompiler.dll"] if "dxcompiler" in line else []
    run(hlsl_tools / "compile", tmp_path / "cells.hlsl", tmp_path / "cells.cso", *dxc)
    code = (tmp_path / "cells.cso").read_bytes()
    features = int.from_bytes(code[code.index(b"SFI0") + 8 :][:4], "little")
    minimum_precision, native_halves = 0x10, 0x40000
    assert b"RTS0" in code and features & (native_halves if dxc else minimum_precision)
