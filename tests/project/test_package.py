"""The built package, and the code and commands in the docs."""

import os
import re
import shlex
import shutil
import sys
import zipfile

import numpy as np
import pytest
from rsr_runtime.demo.scene import Scene, Shot
from support import ROOT, run, sample_frame

from rsr_runtime import cli
from rsr_runtime.data.images import read_rgb

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("weights/*.md")),
]
FOLDERS = {"rsr_runtime": "rsr_runtime"} | {
    name: f"rsr_runtime/{name}" for name in ("demo", "kernels", "shaders", "weights")
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        files = {
            f"{inside}/{path.relative_to(source / name).as_posix()}"
            for name, inside in FOLDERS.items()
            for path in (source / name).rglob("*.*")
            if path.is_file()
        }
        assert files <= set(wheel.namelist())
    script = "import sys; sys.modules['torch'] = None; import rsr_runtime.cli as cli\n"
    script += "print(cli.__file__); sys.exit(cli.main())"
    command = sys.executable, "-c", script, "upscale", ROOT / "demo" / "sample.png", "-o", "large.png"
    result = run(*command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, text=True)
    assert str(tmp_path / "site") in result.stdout and read_rgb(tmp_path / "large.png").shape == (720, 1280, 3)
    clip = ROOT / "tests" / "stored" / "temporal2" / "clips" / "village-0004"
    run(*command[:4], clip, "-o", "clip", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert read_rgb(tmp_path / "clip" / "0011.png").shape == (48, 80, 3)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.exists() and blocks(page, "python")], ids=lambda page: page.name
)
def test_python_in_the_docs_runs(page, ctx, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene, frame = Scene(ctx), sample_frame()
    colour, depth = scene.render((96, 54), 0)
    game = {"ctx": ctx, "colour_texture": colour, "depth_texture": depth, "screen": ctx.simple_framebuffer((192, 108))}
    game |= {"frame": frame, "frames": [frame] * 3, "depth": np.ones(frame.shape[:2], np.float32), "render": scene.read}
    now, before = (Shot().moment(number, scene.look) for number in (1, 0))
    game |= {"projection": scene.view_projection((96, 54), now), "view": np.eye(4), "last_view": np.eye(4)}
    game |= {
        "camera_cut": False,
        "draw_scene": lambda size, _, bias: scene.render_jittered(size, now, before, (0, 0), bias),
    }
    game |= {"motion_texture": ctx.texture((96, 54), 2, bytes(96 * 54 * 4), dtype="f2"), "jitter": (0.25, -0.25)}
    game["recorded_frames"] = [(*scene.read(96, 54, 0), np.zeros((54, 96, 2)), (0, 0), scene.read(192, 108, 0)[0])]
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), game)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links_in_the_docs_are_real(page):
    for block in blocks(page, "sh"):
        for line in re.findall(r"(?:^|[|&] )rsr ([^|&\n#<>]*)", block.replace("\\\n", " "), re.M):
            arguments = shlex.split(line)
            assert cli._parser(arguments[:1]).parse_args(arguments).run
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
