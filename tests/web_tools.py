"""The package of web/ as a user gets it, and frames played through it in Dawn."""

import json
import os
import re
import shutil
import sys

import numpy as np
from filelock import FileLock
from support import ROOT, missing, need, recent_lavapipe, rsr, run, sample_frame

from rsr_runtime import jitter_offset

WEB = ROOT / "web"
TOOLS = WEB / "node_modules"
FORMATS = {
    ("uint8", 1): "r8unorm",
    ("uint8", 4): "rgba8unorm",
    ("float16", 2): "rg16float",
    ("float16", 4): "rgba16float",
    ("float32", 1): "r32float",
    ("float32", 2): "rg32float",
}


class Project:
    """An empty project that has installed the tarball of `npm pack`. Test processes share it."""

    def __init__(self, folder):
        need("npm", "glslangValidator", "spirv-opt")
        if not TOOLS.exists():
            missing("web/node_modules, which run.py installs")
        self.source, self.folder = folder / "web", folder / "project"
        self._lock = FileLock(folder / "web.lock")
        with self._lock:
            if not (self.folder / "play.js").exists():
                self._pack_and_install()

    def _pack_and_install(self):
        built = shutil.ignore_patterns("node_modules", "dist", "build", "models", "site", "*.tgz")
        shutil.copytree(WEB, self.source, ignore=built)
        (self.source / "node_modules").symlink_to(TOOLS)
        self.folder.mkdir()
        (self.folder / "package.json").write_text('{"type": "module"}')
        environment = os.environ | {"RSR_PYTHON": sys.executable}
        run("npm", "pack", "--pack-destination", self.folder, cwd=self.source, env=environment)
        run("npm", "install", "--offline", "--no-audit", *self.folder.glob("*.tgz"), cwd=self.folder)
        for peer in ("three", "webgpu", "playwright-core"):
            (self.folder / "node_modules" / peer).symlink_to(TOOLS / peer)
        self.bundle(*(self.source / "test").glob("*.js"), "--packages=external", "--platform=node")

    def bundle(self, *arguments):
        run(TOOLS / ".bin" / "esbuild", *arguments, "--bundle", "--format=esm", "--outdir=.", cwd=self.folder)

    def export(self, model, name):
        folder = self.folder / name
        with self._lock:
            assert folder.exists() or rsr("export", model, "--to", "webgpu", "-o", folder) == 0
        return folder

    def example(self, page, number, names):
        """A module that runs a page's block of JavaScript, given the things that it takes for granted."""
        block = re.findall(r"```js\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)[number]
        imports, body = block.split("\n", 1)
        module = self.folder / f"example{number}.js"
        module.write_text(f"{imports}\nexport default async ({{ {names} }}) => {{\n{body}}};")
        return module.as_uri()

    def node(self, script, *arguments):
        return run("node", script, *arguments, cwd=self.folder, env=os.environ | recent_lavapipe()).stdout

    def play(self, folder, model, calls, **options):
        """The pictures for these arguments of Python's upscaler. `model` is a shipped name or an export's folder."""
        frames = [_as_javascript(call, folder / str(number)) for number, call in enumerate(calls)]
        job = {"model": str(model), "options": _as_javascript(options, folder), "frames": frames}
        (folder / "job.json").write_text(json.dumps(job))
        result = json.loads(self.node("play.js", folder))
        assert result["precision"] == options.get("precision", result["precision"])
        dtype = np.float16 if options.get("hdr") else np.uint8
        return np.fromfile(folder / "pictures", dtype).reshape(len(calls), result["height"], result["width"], 4)


def _as_javascript(arguments, stem):
    converted = {}
    for name, value in arguments.items():
        first, *rest = name.replace("frame", "colour").split("_")
        if name == "reprojection":
            value = value.T.ravel().tolist()
        elif name == "depth_convention":
            value = {"kind": value.kind, "near": value.near, "far": value.far, "infiniteFar": value.infinite_far}
        elif isinstance(value, np.ndarray):
            height, width, channels = np.atleast_3d(value).shape
            value.tofile(file := f"{stem}-{name}")
            value = {"file": file, "size": [width, height], "format": FORMATS[value.dtype.name, channels]}
        converted[first + "".join(map(str.title, rest))] = value
    return converted


def moving_calls(size, count, hdr=False):
    """A pan over a game's frame, with a striped card that crosses it and has a hole in its alpha."""
    picture = sample_frame() / 255
    pan, slide = np.array([0.37, 0.21]), np.array([0.8, -0.15])
    for number in range(count):
        jitter = jitter_offset(number, size, (2 * size[0], 2 * size[1]))
        places = np.dstack(np.meshgrid(*map(np.arange, size))) + 0.5 - jitter
        x, y = np.moveaxis(2 * (places + number * pan) + 2, 2, 0).astype(int)
        across, down = np.moveaxis(places - number * slide - (2, 11), 2, 0)
        card = (np.abs(across - 5) < 5) & (np.abs(down - 4) < 4)
        colour = np.where(card[..., None], np.where(across % 3 < 1, 1, 0.2)[..., None] * (1, 0.8, 0.3), picture[y, x])
        alpha = np.where(card & (np.hypot(across - 5, down - 4) < 3), 0.4, 1)
        frame = np.dstack([3 * colour**2.2 + 40 * colour**30 if hdr else colour, alpha])
        yield {
            "frame": frame.astype(np.float16) if hdr else (255 * frame).round().astype(np.uint8),
            "depth": np.where(card, 0.8, 0.97).astype(np.float32),
            "motion": np.where(card[..., None], -slide, pan).astype(np.float16),
            "jitter": jitter,
        }


def levels(pictures):
    """Of 255. Light goes through c / (1 + c) and sRGB."""
    pictures = np.asarray(pictures)
    if pictures.dtype == np.uint8:
        return pictures
    mapped = pictures[..., :3].astype(np.float64) / (1 + pictures[..., :3].astype(np.float64))
    encoded = np.where(mapped < 0.0031308, 12.92 * mapped, 1.055 * mapped ** (1 / 2.4) - 0.055)
    return 255 * np.concatenate([encoded, pictures[..., 3:]], -1)
