"""Nothing is lost: outputs are whole or absent, and no command replaces an input or another's file."""

import json
import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, noise, noise_bytes, refusal, rsr

from rsr_runtime import Clip, ClipRecorder, Recorder, console
from rsr_runtime.cli import outputs
from rsr_runtime.data import encoding, files
from rsr_runtime.data.arrays import write_array
from rsr_runtime.data.images import read_picture, write_picture
from rsr_runtime.model import shipped_models

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and limits")
FRAME = noise_bytes(40, 50, 3)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextmanager
def room_for(size):
    """A limit on the size of files stands in for a full disk."""
    import resource

    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("suffix", ["png", "tga", "jpg", "exr", "tif", "bmp", "webp", "npy"])
def test_a_full_disk_keeps_the_earlier_file(suffix):
    path, write = Path(f"a.{suffix}"), write_array if suffix == "npy" else write_picture
    write(path, FRAME)
    before, size = contents(), path.stat().st_size
    for room in (0, size // 2, size - 100, size - 1):
        with pytest.raises(OSError, match=f"a.{suffix}"), room_for(room):
            write(path, FRAME)
        assert contents() == before


@pytest.mark.parametrize("suffix", ["png", "exr", "tif", "bmp", "tga"])
def test_a_cut_off_picture_is_noticed_on_a_disk_that_has_room_again(suffix, monkeypatch):
    monkeypatch.setattr(encoding, "_check_room", lambda path: os.truncate(path, path.stat().st_size // 2))
    with pytest.raises(OSError, match="cannot write"):
        write_picture(Path(f"a.{suffix}"), FRAME)
    assert not contents()


def test_a_full_disk_keeps_a_file_with_two_names():
    files.write_file(Path("a"), "earlier")
    Path("b").hardlink_to("a")
    Path("new").write_text("much longer than the earlier content")
    with pytest.raises(OSError, match="too large"), room_for(20):
        files._overwrite(Path("new"), Path("a"))
    assert Path("b").read_text() == "earlier"


def test_a_full_disk_leaves_only_whole_frames_in_a_recording():
    small, truth, planes = FRAME[:20, :25], FRAME, {"depth": noise(20, 25, 1), "motion": noise(20, 25, 2)}
    clip, frames = ClipRecorder("clip", (50, 40)), Recorder("set")
    for add in (lambda: clip.add(small, **planes, jitter=(0, 0), truth=truth), lambda: frames.add(small, truth)):
        add()
        before = contents()
        for room in (2100, 4100, 6000):  # cuts off the depth, the motion and the truth
            with pytest.raises(OSError, match="no room"), room_for(room):
                add()
            assert contents() == before
    assert len(list(Clip("clip"))) == 1


@pytest.mark.parametrize("name", ["manifest.json", "pass0.comp", "rsr-terms.txt"])
def test_an_export_does_not_replace_a_games_file(name, capsys):
    files.write_file(Path("game", name), '{"manifest_version": 3}')
    before = contents()
    assert name in refusal(capsys, "export", "fast", "--to", "glsl", "-o", "game") and contents() == before


@pytest.mark.parametrize("with_digests", [True, False])
def test_an_export_deletes_only_what_an_earlier_one_wrote(with_digests):
    manifest = {"manifest_version": 2, "terms": "rsr-terms.txt", "steps": ["pass0.comp", "pass1.comp", "../pass2.comp"]}
    earlier = {"pass0.comp": "0", "pass1.comp": "1", "manifest.json": json.dumps(manifest)}
    (outputs.write_export if with_digests else files.write_files)(Path("game"), earlier)
    own = {Path("game/pass7.comp"): b"my bloom", Path("pass2.comp"): b"my blur"}
    for path, content in own.items():
        path.write_bytes(content)
    outputs.write_export(Path("game"), {"pass0.comp": "new", "manifest.json": json.dumps(manifest)})
    left = contents()
    assert left.pop(Path("game/manifest.json")) and left == own | {Path("game/pass0.comp"): b"new"}


def test_an_export_keeps_a_shader_that_was_edited(capsys):
    assert rsr("export", "fast", "--to", "glsl", "-o", "game") == 0
    Path("game/pass0.comp").write_text("// my changes")
    assert "pass0.comp is not as" in refusal(capsys, "export", "fast", "--to", "glsl", "-o", "game")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    "command, name, target",
    [
        ("upscale clip -o out --force", "0001.png", "clip/hr/0001.png"),
        ("upscale clip -o out --force", "0000.png", "clip/clip.json"),
        ("upscale set/lr -o out --force -m own.safetensors", "00000.png", "own.safetensors"),
        ("export fast --to onnx-int8 --calibrate set -o out/m.onnx", "m.onnx", "set/hr/00000.png"),
        ("export own.safetensors --to mpv -o out/m.glsl", "m.glsl", "own.safetensors"),
        ("evaluate set -m fast --crops out --force", "0000-00000.crops.png", "set/hr/00000.png"),
    ],
)
def test_no_link_leads_a_command_to_overwrite_an_input(command, name, target, link, capsys):
    shutil.copytree(ROOT / "tests" / "stored" / "format1-clip", "clip")
    shutil.copy(shipped_models()["fast"], "own.safetensors")
    Recorder("set").add(FRAME[:20, :25], FRAME)
    Path("out").mkdir()
    link(Path("out", name), Path(target).absolute())
    before = contents()
    assert "never overwritten" in refusal(capsys, *command.split()) and contents() == before


def test_a_shipped_model_is_an_input_under_its_name(monkeypatch, capsys):
    copy = Path(shutil.copy(shipped_models()["fast"], "fast.safetensors"))
    monkeypatch.setattr(console, "shipped_models", lambda: {"fast": copy})
    assert "never overwritten" in refusal(capsys, "export", "fast", "--to", "mpv", "-o", copy)


@pytest.mark.parametrize("suffix", ["png", "tga", "jpg", "exr", "tif", "webp"])
def test_a_folder_of_results_is_written_again_but_another_picture_there_is_kept(suffix, capsys):
    write_picture(Path(f"lr/a.{suffix}"), FRAME[:8, :8])
    write_picture(truth := Path(f"hr/a.{suffix}"), np.zeros((16, 16, 3), np.uint8))
    command = "upscale", "lr", "-o", "hr", "-m", "fast"
    assert "--force" in refusal(capsys, *command) and not read_picture(truth).pixels.any()
    assert rsr(*command, "--force") == rsr(*command) == 0 and read_picture(truth).pixels.any()
