"""The commands, on files as people save them."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageCms
from support import RSR, levels_apart, noise, noise_bytes, random_model, refusal, rsr, run, sample_frame

from rsr_runtime import Upscaler
from rsr_runtime.data.images import read_picture, write_picture
from rsr_runtime.data.picture import Metadata
from rsr_runtime.model import shipped_models, write_model
from rsr_runtime.plan import source
from rsr_runtime.quality.metrics import bicubic, psnr, rms_contrast, ssim

FRAME = noise_bytes(10, 14, 3)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def upscaled(frame, depth=None, model="balanced", **options):
    with Upscaler(model, **options) as upscale:
        return upscale(frame, depth)


def test_files_as_people_save_them(tmp_path, backend):
    folder, deep = tmp_path / "in", (noise(10, 14, 4) * 65535).astype(np.uint16)
    folder.mkdir()
    profile, turned = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    turned[0x0112] = 6
    palette = Image.fromarray(FRAME).quantize(16)
    palette.save(folder / "palette.png", transparency=3)
    Image.fromarray(np.rot90(FRAME)).save(folder / "turned.png", exif=turned)
    Image.fromarray(FRAME).save(folder / "ПЕЙЗАЖ 風景.PNG", icc_profile=profile)
    Image.fromarray(FRAME).save(folder / "same.tga", compression="tga_rle")
    Image.fromarray(FRAME).save(folder / "same.JPG")
    Image.fromarray(FRAME[..., 0]).save(folder / "grey.png")
    write_picture(folder / "deep.png", deep, Metadata(profile=profile))
    for stray in ("Thumbs.db", "notes.txt", "._palette.png"):
        (folder / stray).write_text("not a picture")
    assert rsr("upscale", folder, "-o", "out", "--backend", backend) == 0

    out = {path.name: read_picture(path) for path in (tmp_path / "out").iterdir()}
    with_alpha = np.asarray(Image.open(folder / "palette.png").convert("RGBA"))
    sources = {"palette.png": with_alpha, "grey.png": FRAME[..., 0], "deep.png": deep}
    for name, frame in (sources | dict.fromkeys(("turned.png", "ПЕЙЗАЖ 風景.PNG", "same.tga"), FRAME)).items():
        assert (
            out[name].pixels.dtype == frame.dtype
            and levels_apart(out[name].pixels, upscaled(frame, alpha="straight")) <= 1
        ), name
    assert len(out) == 7 and out["deep.png"].metadata.profile == out["ПЕЙЗАЖ 風景.PNG"].metadata.profile == profile


def test_names_that_differ_in_case_get_outputs_of_their_own(tmp_path):
    for level, name in enumerate(("a.png", "A.PNG")):
        write_picture(tmp_path / "in" / name, np.full((2, 2, 3), level, np.uint8))
    assert rsr("upscale", "in", "-o", "out") == 0
    assert len({path.name.lower() for path in (tmp_path / "out").iterdir()}) == len(list((tmp_path / "in").iterdir()))


def test_one_bad_file_is_reported_and_the_rest_are_done(tmp_path, capsys):
    for name in "abc":
        write_picture(tmp_path / "in" / f"{name}.png", FRAME)
    (tmp_path / "in" / "b.png").write_bytes((tmp_path / "in" / "a.png").read_bytes()[:200])
    assert "b.png" in refusal(capsys, "upscale", "in", "-o", "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.png", "c.png"]


def test_depth_comes_from_a_file_a_folder_or_the_frame_set(tmp_path):
    depth = (noise(10, 14, 1)[..., 0] * 65535).astype(np.uint16)
    write_picture(tmp_path / "set" / "lr" / "a.png", FRAME)
    write_picture(tmp_path / "set" / "depth" / "a.png", depth)
    np.save("reversed.npy", 1 - depth / 65535)
    expected = upscaled(FRAME, depth, "rendersr-depth", output_size=(21, 15))
    for options in ([], ["--depth", "set/depth"], ["--depth", "reversed.npy", "--depth-kind", "reversed"]):
        assert rsr("upscale", "set/lr/a.png", "-o", "b.png", "-m", "rendersr-depth", "--size", "21x15", *options) == 0
        assert levels_apart(read_picture(tmp_path / "b.png").pixels, expected) <= 1


def test_raw_is_a_16_bit_mosaic(tmp_path, capsys):
    mosaic = (noise(10, 14, 1)[..., 0] * 4095).astype(np.uint16)
    write_picture(tmp_path / "raw.png", mosaic)
    write_picture(tmp_path / "full.png", mosaic << 4)
    assert rsr("upscale", "raw.png", "-o", "rgb.png", "-m", "syenet-isp") == 0
    assert np.array_equal(read_picture(tmp_path / "rgb.png").pixels, upscaled(mosaic, model="syenet-isp"))
    assert "--bits" in refusal(capsys, "upscale", "full.png", "-o", "rgb.png", "-m", "syenet-isp")


@pytest.mark.parametrize(
    "command, message",
    [
        ("upscale in/a.png -o in/a.png", "never overwritten"),
        ("upscale in/a.png -o in", "never overwritten"),
        ("upscale in -o in/../in", "never overwritten"),
        ("upscale in/a.png -o depth.png --depth depth.png -m rendersr-depth", "never overwritten"),
        ("upscale in/a.png -o b.png --depth depth.png -m rendersr-depth", "depth is 3x3"),
        ("upscale in/a.png -o b.png -m rendersr-depth", "needs depth"),
        ("upscale in/a.png -o b.png -m nothing", "one of: balanced"),
        ("upscale in/a.png -o b.png -m depth.png", "damaged"),
        ("upscale in/a.png -o b.gif", "end its name in"),
        ("upscale in/a.png -o b.png --sharpness 7", "0 (off) to 1"),
        ("upscale absent.png -o b.png", "does not exist"),
        ("upscale huge.png -o b.png", "7680x4320"),
        ("upscale - -o -", "--raw"),
        ("evaluate in", "no folder 'lr'"),
        ("profile --size 90000x90000", "7680x4320"),
        ("train in -o m.safetensors", "no folder 'lr'"),
        ("export syenet-x2 --to mpv -o m.glsl", "whole frame"),
        ("export rendersr-depth --to mpv -o m.glsl", "depth"),
        ("export fast --to onnx --hdr -o m.onnx", "--hdr"),
        ("export fast --to onnx-int8 -o m.onnx", "--calibrate"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(command, message, tmp_path, capsys):
    write_picture(tmp_path / "in" / "a.png", FRAME)
    write_picture(tmp_path / "depth.png", np.zeros((3, 3), np.uint16))
    if "huge" in command:
        Image.new("1", (9000, 9000)).save("huge.png")

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    assert message in refusal(capsys, *command.split())
    assert files() == before


def test_profile_and_its_trace(backend, tmp_path, capsys):
    assert (
        rsr(
            "profile",
            "-m",
            "fast",
            "--size",
            "40x30",
            "--frames",
            4,
            "--json",
            "--trace",
            "t.json",
            "--backend",
            backend,
        )
        == 0
    )
    summary, events = json.loads(capsys.readouterr().out), json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(step["share"] for step in summary["steps"]) == pytest.approx(1) and summary["steps"][0]["gflops"] > 0
    assert 0 < summary["median_ms"] <= summary["p99_ms"]
    assert sum(event["name"] == summary["steps"][0]["name"] and event["dur"] > 0 for event in events) == 4


def test_verify_passes_and_fails(backend, tmp_path, monkeypatch, capsys):
    write_model(random_model("tier"), tmp_path / "m.safetensors")
    command = "verify", "-m", "m.safetensors", "--size", "33x21", "--backend", backend
    assert rsr(*command) == 0
    real = source.read_source
    monkeypatch.setattr(
        source,
        "read_source",
        lambda name: real(name).replace("8.0f))", "7.0f))" if name == "formulas.cl" else "8.0f))"),
    )
    assert "differ from PyTorch" in refusal(capsys, *command)


def test_evaluate(tmp_path, capsys):
    truth = sample_frame()[:120, :200]
    small = np.asarray(Image.fromarray(truth).reduce(2))
    write_picture(tmp_path / "set" / "hr" / "a.png", truth)
    write_picture(tmp_path / "set" / "lr_aa" / "a.png", small)
    assert rsr("evaluate", "set", "--input", "lr_aa", "--json", "--crops", "crops") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["gain_db"] == pytest.approx(psnr(upscaled(small), truth) - psnr(bicubic(small, 200, 120), truth))
    assert result["gain_db"] > 0 and len(list((tmp_path / "crops").iterdir())) == 1


def test_metrics_have_their_known_values():
    grey, halves = np.full((20, 20, 3), 100, np.uint8), np.zeros((2, 2, 3), np.uint8)
    halves[0] = 200
    assert psnr(grey, grey + 5) == pytest.approx(34.151, abs=1e-3)
    assert ssim(grey, grey + 50) == pytest.approx((30000 + 6.5025) / (32500 + 6.5025))
    assert rms_contrast(halves) == pytest.approx(100)


def test_listings(capsys):
    assert rsr("models") == rsr("devices") == 0
    out = capsys.readouterr().out
    assert out.count("(default)") == 2 and all(name in out for name in shipped_models())


STREAM = [*RSR, "upscale", "-", "-o", "-", "--raw", "14x10"]


def test_a_stream_keeps_every_frame_in_order():
    frames = noise_bytes(40, 10, 14, 3)
    with Upscaler() as upscale:
        assert run(*STREAM, input=frames.tobytes()).stdout == b"".join(upscale(frame).tobytes() for frame in frames)


def test_a_stream_answers_each_frame_before_the_next_and_names_a_cut_off_one():
    with subprocess.Popen(STREAM, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as service:
        service.stdin.write(FRAME.tobytes())
        service.stdin.flush()
        assert service.stdout.read(4 * FRAME.size) == upscaled(FRAME).tobytes()
        rest, complaint = service.communicate(b"abc")
    assert (service.returncode, rest) == (1, b"") and complaint.decode().splitlines() == [
        "rsr: frame 2 is cut off after 3 of 420 bytes; check --raw and rgb24"
    ]


def test_a_closed_pipe_ends_the_stream():
    with subprocess.Popen(STREAM, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as service:
        service.stdout.close()
        service.stdin.write(FRAME.tobytes() * 9)
        service.stdin.flush()
        assert service.wait(60) == 1
        (line,) = service.stderr.read().splitlines()
    assert b"closed" in line
