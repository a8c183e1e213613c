"""Streams lose nothing, and the manual's recipe for video keeps a clip's colours, length and sound."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, RSR, levels_apart, need, noise_bytes, refusal, rsr, run

from rsr_runtime import Upscaler

FRAMES = noise_bytes(5, 10, 14, 3)
RAW = "--raw", "14x10"
OUT = Path("out.raw")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def expected():
    with Upscaler() as upscale:
        return b"".join(upscale(frame).tobytes() for frame in FRAMES)


@pytest.mark.parametrize("sent, message", [(b"", "no frames"), (b"abc", "cut off")])
def test_a_stream_without_a_frame_keeps_the_earlier_output(sent, message, capsys):
    Path("in.raw").write_bytes(sent)
    OUT.write_text("earlier")
    assert message in refusal(capsys, "upscale", "in.raw", "-o", OUT, *RAW) and OUT.read_text() == "earlier"


@posix
@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_stopped_stream_keeps_its_finished_frames(stop, status, expected):
    OUT.touch(0o600)
    with subprocess.Popen([*RSR, "upscale", "-", "-o", OUT, *RAW], stdin=subprocess.PIPE) as stream:
        stream.stdin.write(FRAMES.tobytes())
        stream.stdin.flush()
        deadline = time.monotonic() + 60
        while OUT.stat().st_size < len(expected) and time.monotonic() < deadline:
            time.sleep(0.02)
        stream.send_signal(stop)
        assert stream.wait(60) == status
    assert OUT.read_bytes() == expected and OUT.stat().st_mode & 0o777 == 0o600
    assert list(Path().iterdir()) == [OUT]


@posix
def test_a_full_disk_leaves_whole_frames(expected):
    import resource

    Path("in.raw").write_bytes(FRAMES.tobytes() * 2000)
    limit = 10_000_001
    command = *RSR, "upscale", "in.raw", "-o", OUT, *RAW
    done = subprocess.run(
        command, capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert done.returncode == 1 and b"full" in done.stderr
    assert OUT.stat().st_size == limit - limit % (len(expected) // 5) and OUT.read_bytes().startswith(expected)


@posix
def test_named_pipes(expected):
    os.mkfifo("in")
    os.mkfifo("out")
    with ThreadPoolExecutor() as pool:
        pool.submit(Path("in").write_bytes, FRAMES.tobytes())
        received = pool.submit(Path("out").read_bytes)
        assert rsr("upscale", "in", "-o", "out", *RAW) == 0
    assert received.result() == expected


@posix
def test_windows_pipes_are_opened_once_and_never_asked_after(expected, monkeypatch):
    """Here the two names are plain files, which stand in for the pipes."""
    source, output, real = Path(r"\\.\pipe\small"), Path(r"\\.\pipe\large"), os.stat
    source.write_bytes(FRAMES.tobytes())

    def stat(path, **options):
        assert "\\pipe\\" not in str(path), "this would use up the pipe's connection"
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    assert rsr("upscale", source, "-o", output, *RAW) == 0 and output.read_bytes() == expected


def test_the_manuals_ffmpeg_recipe():
    need("ffmpeg", "ffprobe", "bash")
    tags = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv"
    sources = "-f lavfi -i smptehdbars=s=320x180:r=24:d=0.5 -f lavfi -i sine=d=0.5"
    run("ffmpeg", *f"{sources} -pix_fmt yuv420p {tags} -crf 4 clip.mp4".split())
    manual = (ROOT / "docs" / "exports.md").read_text(encoding="utf-8")
    (recipe,) = (block for block in re.findall(r"```sh\n(.*?)```", manual, re.S) if "rawvideo" in block)
    recipe = recipe.replace("960x540", "320x180").replace("1920x1080", "640x360")
    run("bash", "-eo", "pipefail", "-c", recipe.replace("| rsr ", f"| {shlex.join(RSR)} "), stdin=subprocess.DEVNULL)

    def described(name):
        facts = "stream=codec_type,nb_frames,duration,r_frame_rate,pix_fmt,color_space,color_primaries,color_range"
        return json.loads(run("ffprobe", "-show_entries", facts, "-of", "json", name).stdout)["streams"]

    def decoded(name, *options):
        return np.frombuffer(run("ffmpeg", "-i", name, *options, "-").stdout, np.uint8)

    def bars(name, scale):
        """Y, U and V as stored, in the middle of each bar."""
        planes = decoded(name, "-f", "rawvideo", "-pix_fmt", "yuv444p").reshape(12, 3, 180 * scale, 320 * scale)
        return planes[:, :, 50 * scale, np.arange(57, 280, 35) * scale]

    assert described("large.mp4") == described("clip.mp4") and len(described("clip.mp4")) == 2
    assert levels_apart(bars("large.mp4", 2), bars("clip.mp4", 1)) <= 2
    assert np.array_equal(decoded("large.mp4", "-f", "u8"), decoded("clip.mp4", "-f", "u8"))
