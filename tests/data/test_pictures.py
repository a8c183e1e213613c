"""Picture files, as other programs write and read them."""

import os
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image, ImageCms
from support import levels_apart, noise, noise_bytes, refusal, rsr, run, sample_frame

from rsr_runtime import InputError, Upscaler
from rsr_runtime.data.images import read_depth, read_picture, read_rgb, write_picture
from rsr_runtime.data.png_chunks import COLOUR_CHUNKS, read_chunks

FRAME = sample_frame()[:16, :24]
DEEP = FRAME.astype(np.uint16) * 257
RGBA = np.dstack([FRAME, noise_bytes(16, 24) | 1])
LIGHT = (noise(16, 24, 4) ** 4 * 1000).astype(np.float16)
P3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pixels(name):
    return read_picture(Path(name)).pixels


def upscale(source, output, *options):
    assert rsr("upscale", source, "-o", output, *options) == 0
    return pixels(output)


def engine(frame, **options):
    with Upscaler(**options) as upscaler:
        return upscaler(frame)


def save_png16(name, chunks=(), pack=zlib.compress):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in DEEP)
    header = struct.pack(">IIBBBBB", 24, 16, 16, 2, 0, 0, 0)
    content = b"\x89PNG\r\n\x1a\n"
    for kind, data in {b"IHDR": header, **dict(chunks), b"IDAT": pack(rows), b"IEND": b""}.items():
        content += struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    Path(name).write_bytes(content)


def save_exr(name, array, channels="RGBA", **window):
    spec = oiio.ImageSpec(array.shape[1], array.shape[0], array.shape[2], "half" if array.itemsize == 2 else "float")
    spec.channelnames = tuple(channels[: array.shape[2]])
    for key, value in window.items():
        setattr(spec, key, value)
    file = oiio.ImageOutput.create(name)
    assert file.open(name, spec) and file.write_image(np.ascontiguousarray(array)) and file.close()


def save_dds(name, dxgi_format, array, layers=1):
    height, width = array.shape[:2]
    header = struct.pack("<4s7I44x", b"DDS ", 124, 0x100F, height, width, array[0].nbytes, 0, 1)
    header += struct.pack("<II4s20xI16x5I", 32, 4, b"DX10", 0x1000, dxgi_format, 3, 0, layers, 0)
    Path(name).write_bytes(header + array.tobytes() * layers)


def test_the_upscalers_do_not_load_the_image_library():
    program = "import sys, numpy, rsr_runtime, rsr_runtime.gl\n"
    program += "rsr_runtime.Upscaler('fast')(numpy.zeros((4, 4, 3), 'u1'))\nassert 'OpenImageIO' not in sys.modules"
    run(sys.executable, "-c", program)


@pytest.mark.parametrize("suffix", ["png", "tga", "tif", "webp", "bmp", "dds"])
@pytest.mark.parametrize("frame", [FRAME[..., 0], RGBA[..., 2:], FRAME, RGBA], ids=["L", "LA", "RGB", "RGBA"])
def test_formats_agree_with_another_library(suffix, frame):
    image, path = Image.fromarray(frame), Path(f"a.{suffix}")
    if suffix == "bmp" and image.mode == "LA":
        image = image.convert("RGBA")
    image.save(path, lossless=True)
    expected = np.asarray(Image.open(path).convert("RGBA"))
    assert np.array_equal(np.asarray(Image.fromarray(pixels(path)).convert("RGBA")), expected)
    if suffix != "dds":
        write_picture(path, pixels(path))
        assert np.array_equal(np.asarray(Image.open(path).convert("RGBA")), expected)


@pytest.mark.parametrize("name, array", [("a.png", DEEP), ("a.tif", DEEP), ("a.tif", LIGHT), ("a.exr", LIGHT)])
def test_deep_samples_are_kept(name, array):
    write_picture(Path(name), array)
    assert np.array_equal(pixels(name), array)


def test_the_content_decides_the_format_whatever_the_name():
    name = "50% a?b=c é" + os.fsdecode(b"\xff") + ".png" if sys.platform == "linux" else "50% é.png"
    Image.fromarray(FRAME).save(name, "BMP")
    assert np.array_equal(pixels(name), FRAME)
    write_picture(Path(name[:-4], name), FRAME)
    assert np.array_equal(pixels(Path(name[:-4], name)), FRAME)
    Image.fromarray(FRAME).save("a.png", "GIF")
    with pytest.raises(InputError, match="'gif'"):
        pixels("a.png")


@pytest.mark.parametrize("suffix", ["png", "tga", "jpg", "tif", "webp", "bmp", "exr", "dds"])
def test_a_cut_off_file_gets_one_line(suffix, capfd):
    path = Path(f"a.{suffix}")
    save_dds(path, 10, LIGHT) if suffix == "dds" else write_picture(path, noise_bytes(40, 40, 3))
    whole = path.read_bytes()
    for length in (0, 20, len(whole) // 2):
        path.write_bytes(whole[:length])
        assert f"cannot read {path}" in refusal(capfd, "upscale", path, "-o", "b.png")


def test_significant_bits_do_not_darken_a_png():
    save_png16("a.png", {b"sBIT": bytes([10] * 3)})
    assert np.array_equal(pixels("a.png"), DEEP)


def test_bad_zlib_data_does_not_end_a_folder(capsys):
    write_picture(Path("in/b.png"), FRAME)
    save_png16("in/a.png", pack=lambda rows: zlib.compress(rows)[:-1] + b"\x55")
    assert "a.png" in refusal(capsys, "upscale", "in", "-o", "out")
    assert list(Path("out").iterdir()) == [Path("out/b.png")]


def test_a_small_png_with_far_too_much_data_takes_little_memory():
    resource = pytest.importorskip("resource")

    def padded(rows):
        packer = zlib.compressobj(1)
        return b"".join([*map(packer.compress, [rows, *[bytes(1 << 20)] * 200]), packer.flush()])

    save_png16("a.png", pack=padded)
    program = "import pathlib, resource, OpenImageIO\nfrom rsr_runtime.data.images import read_picture\n"
    program += f"used = int(open('/proc/self/statm').read().split()[0]) * {resource.getpagesize()}\n"
    program += "resource.setrlimit(resource.RLIMIT_AS, (used + (150 << 20),) * 2)\n"
    program += "assert read_picture(pathlib.Path('a.png')).pixels.shape == (16, 24, 3)"
    run(sys.executable, "-c", program, env=os.environ | {"OPENIMAGEIO_THREADS": "1"})


@pytest.mark.parametrize(
    "chunks",
    [{}, {b"sRGB": b"\1"}, {b"gAMA": struct.pack(">I", 51234), b"cHRM": P3}, {b"cICP": bytes([9, 16, 0, 1])}],
    ids=["untagged", "sRGB", "gamma and primaries", "cICP"],
)
def test_a_pngs_colour_space_reaches_the_output(chunks):
    save_png16("a.png", chunks)
    assert levels_apart(upscale("a.png", "b.png"), engine(DEEP)) <= 1
    assert {kind: data for kind, data in read_chunks(Path("b.png")).items() if kind in COLOUR_CHUNKS} == chunks
    Image.open("b.png").verify()


def test_a_colour_space_that_the_output_cannot_name_is_converted_or_refused(capsys):
    save_png16("linear.png", {b"gAMA": struct.pack(">I", 100_000)})
    assert levels_apart(upscale("linear.png", "b.exr"), engine(DEEP) / 65535) < 1e-4
    for chunks in ({b"cHRM": P3}, {b"cICP": bytes([9, 16, 0, 1])}):
        save_png16("wide.png", chunks)
        assert "write it as PNG" in refusal(capsys, "upscale", "wide.png", "-o", "b.jpg")


@pytest.mark.parametrize("source, output", [("png", "png"), ("jpg", "jpg"), ("jpg", "png"), ("png", "tif")])
def test_resolution_exif_and_profile_reach_the_output(source, output):
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[0x010F], exif[0x0112] = "Maker", 6
    Image.fromarray(FRAME).save(f"a.{source}", exif=exif, dpi=(300, 300), icc_profile=profile)
    upscale(f"a.{source}", f"b.{output}")
    large = Image.open(f"b.{output}")
    assert large.size == (32, 48) and large.getexif().get(0x0112, 1) == 1 and large.getexif()[0x010F] == "Maker"
    assert large.info["dpi"] == pytest.approx((300, 300), abs=0.1) and large.info["icc_profile"] == profile


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_an_animation_is_refused(suffix, capsys):
    Image.fromarray(FRAME).save(f"a.{suffix}", save_all=True, append_images=[Image.fromarray(255 - FRAME)])
    assert "animation" in refusal(capsys, "upscale", f"a.{suffix}", "-o", "b.png") and not Path("b.png").exists()


@pytest.mark.parametrize("alpha_bits, expected", [(0, FRAME), (8, RGBA)])
def test_a_tga_has_alpha_only_if_it_declares_the_bits(alpha_bits, expected):
    header = struct.pack("<BBBHHBHHHHBB", 0, 0, 2, 0, 0, 0, 0, 0, 24, 16, 32, 0x20 | alpha_bits)
    Path("a.tga").write_bytes(header + RGBA[..., [2, 1, 0, 3]].tobytes())
    assert np.array_equal(pixels("a.tga"), expected)


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])
def test_transparency_is_composited_where_the_format_has_none(suffix):
    sprite = np.tile(np.uint8([0, 255, 0, 0]), (16, 24, 1))
    sprite[6:10, 6:10] = 255, 0, 0, 255
    Image.fromarray(sprite).save("a.png")
    large = upscale("a.png", f"b.{suffix}")
    assert 56 <= (large[..., 0] > 127).sum() <= 72 and large[..., 1].max() < 16 and large[24:].max() == 0
    assert upscale("a.png", f"b.{suffix}", "--alpha", "independent")[24:, :, 1].min() > 250


def test_a_file_says_what_its_alpha_means(capsys):
    masked = np.dstack([FRAME, np.where(noise_bytes(16, 24) > 127, 255, 0).astype(np.uint8)])
    Image.fromarray(masked).save("a.png")
    save_dds("a.dds", 28, masked)
    straight, independent = engine(masked, alpha="straight"), engine(masked, alpha="independent")
    assert levels_apart(straight, independent) > 8
    assert np.array_equal(upscale("a.png", "b.png"), straight)
    assert np.array_equal(upscale("a.dds", "b.png"), independent)
    assert "would lose the colour" in refusal(capsys, "upscale", "a.dds", "-o", "b.webp")


def test_light_and_alpha_are_converted_between_exr_and_png():
    Image.new("RGBA", (4, 4), (188, 188, 188, 128)).save("a.png")
    assert levels_apart(upscale("a.png", "b.exr")[0, 0], np.array([0.2524] * 3 + [0.502])) < 1e-3
    assert upscale("b.exr", "c.png")[0, 0].tolist() == [188, 188, 188, 128]
    write_picture(Path("d.exr"), np.full((2, 2, 3), 0.503, np.float32))
    assert (read_rgb(Path("d.exr")) == 188).all()


@pytest.mark.parametrize("alpha", [None, 0, 1])
def test_a_half_float_exr_keeps_its_light(alpha):
    y, x = np.mgrid[:121, :201]
    sun = 1000 * np.exp(-((x - 150) ** 2 + (y - 30) ** 2) / 60)[..., None]
    light = np.minimum((sample_frame() / 255) ** 2.2 * 20 + sun, 1000).astype(np.float16)
    save_exr("a.exr", light if alpha is None else np.dstack([light, np.full_like(light[..., 0], alpha)]))
    large = upscale("a.exr", "b.exr")[..., :3]
    assert large.dtype == np.float16 and light.max() == 1000 and large.max() > 950
    assert large.mean(dtype=float) == pytest.approx(light.mean(dtype=float), rel=0.01)


def test_an_exrs_layers_and_windows():
    save_exr("depth.exr", LIGHT, "RGBZ")
    assert np.array_equal(pixels("depth.exr"), LIGHT[..., :3])
    assert np.array_equal(read_depth(Path("depth.exr")), LIGHT[..., 3])
    save_exr("layer.exr", LIGHT, ["scene.R", "scene.G", "scene.B", "mist.Z"])
    assert np.array_equal(pixels("layer.exr"), LIGHT[..., :3])
    save_exr("two.exr", LIGHT, ["a.R", "a.G", "b.R", "b.G"])
    with pytest.raises(InputError, match="one layer"):
        pixels("two.exr")
    save_exr("window.exr", LIGHT, x=3, y=-2)
    assert np.array_equal(pixels("window.exr"), np.pad(LIGHT[2:, :-3], ((0, 2), (3, 0), (0, 0))))


@pytest.mark.parametrize("dxgi_format, dtype", [(10, "f2"), (2, "f4")])
def test_a_float_render_target_in_dds(dxgi_format, dtype):
    save_dds("a.dds", dxgi_format, LIGHT.astype(dtype))
    expected = engine(LIGHT.astype(dtype), hdr=True, alpha="independent")
    assert np.array_equal(upscale("a.dds", "b.exr"), expected)


def test_packed_render_targets_and_depth_in_dds():
    packed = 15 << 6 | 14 << 6 << 11 | (25 << 5 | 16) << 22
    save_dds("a.dds", 26, np.full((2, 3), packed, np.uint32))
    assert pixels("a.dds")[1, 2].tolist() == [1, 0.5, 1536]
    save_dds("a.dds", 24, np.full((2, 3), 1023 | 1 << 10 | 3 << 30, np.uint32))
    assert pixels("a.dds")[1, 2].tolist() == [65535, 64, 0, 65535]
    for dxgi_format, stored in ((40, np.float32(1 / 3)), (45, np.uint32(0xAB555555))):
        save_dds("a.dds", dxgi_format, np.full((2, 3), stored))
        assert levels_apart(read_depth(Path("a.dds")), np.full((2, 3), 1 / 3)) < 1e-7
    for typeless, order in ((27, [0, 1, 2, 3]), (90, [2, 1, 0, 3])):
        save_dds("a.dds", typeless, RGBA[..., order])
        assert np.array_equal(pixels("a.dds"), RGBA)
    save_dds("a.dds", 28, RGBA, layers=2)
    with pytest.raises(InputError, match="several"):
        pixels("a.dds")


def test_ten_bits_fill_a_format_of_eight():
    write_picture(Path("a.png"), np.full((4, 4, 3), 1023, np.uint16))
    assert upscale("a.png", "b.tga", "--bits", 10).min() == 255
