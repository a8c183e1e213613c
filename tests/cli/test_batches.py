"""`rsr upscale` on several inputs, wildcards and trees of folders."""

import os
from pathlib import Path

import pytest
from PIL import Image
from support import noise_bytes, refusal, rsr

from rsr_runtime.data.files import write_file
from rsr_runtime.data.images import read_picture, write_picture

FRAME = noise_bytes(4, 6, 3)


@pytest.fixture(autouse=True)
def dumps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.png", "in/b[1].exr", "in/one/colour.tif", "in/two/colour.tif", "c.bmp"):
        write_picture(Path(name), FRAME)
    Image.fromarray(FRAME).save("in/two/d.dds")
    for name in ("in/notes.txt", "in/one/capture.rdc", "in/.hidden/e.png"):
        write_file(Path(name), "not a picture")


def outputs(folder="out"):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert all(read_picture(path).pixels.shape == (8, 12, 3) for path in paths)
    return " ".join(sorted(path.relative_to(folder).as_posix() for path in paths))


@pytest.mark.parametrize(
    "inputs, expected, skipped",
    [
        ("in/a.png c.bmp in/a.png in/notes.txt", "a.png c.bmp", ["1 file"]),
        ("in/*.*", "a.png b[1].exr", ["1 file"]),
        ("in/b[?].exr", "b[1].exr", []),
        ("in/*/*.tif", "one/colour.tif two/colour.tif", []),
        ("in", "a.png b[1].exr", ["1 file", "2 folder"]),
        ("in --recursive", "a.png b[1].exr one/colour.tif two/colour.tif two/d.tif", ["2 file"]),
        ("in/one c.bmp", "c.bmp one/colour.tif", ["1 file"]),
    ],
)
def test_inputs_keep_their_names_and_the_rest_is_counted(inputs, expected, skipped, capsys):
    assert rsr("upscale", *inputs.split(), "-o", "out") == 0 and outputs() == expected
    summary = capsys.readouterr().out
    assert summary.count("Skipped") == len(skipped) and all(f"Skipped {each}" in summary for each in skipped)


def test_results_inside_the_input_are_not_upscaled_again():
    for _ in range(2):
        assert rsr("upscale", "in/two", "--recursive", "-o", "in/two/large") == 0
    assert outputs("in/two/large") == "colour.tif d.tif"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("c.bmp -o new/../c.bmp", "never overwritten"),
        ("c.bmp -o new/..", "never overwritten"),
        ("in -o new/../in", "never overwritten"),
        ("in/*.png c.bmp -o new/../in", "never overwritten"),
        ("in/a.png c.bmp -o out.png", "must be a folder"),
        ("in/*.jpg -o out", "does not exist"),
        ("in/*.txt -o out", "no pictures"),
        ("c.bmp -o out.dds", "cannot write"),
        ("c.bmp c.bmp -o - --raw 4x4", "one input"),
    ],
)
def test_a_mistake_changes_nothing(arguments, message, capsys):
    def tree():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = tree()
    assert message in refusal(capsys, "upscale", *arguments.split()) and tree() == before


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
def test_an_output_keeps_its_link_and_mode(capsys):
    Path("real").touch(0o600)
    Path("link.png").symlink_to("real")
    assert rsr("upscale", "c.bmp", "-o", "link.png") == 0
    assert Image.open("real").format == "PNG" and Path("real").stat().st_mode & 0o777 == 0o600
    assert "never overwritten" in refusal(capsys, "upscale", "real", "-o", "link.png")
