"""Scores the game models beside FSR 1 and ArtCNN, and writes quality.md with pictures. Exits 1 on a missed target."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from demo.scene import Scene
from rsr_runtime import Upscaler, render_settings
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.files import replacing, write_file
from rsr_runtime.data.images import write_picture
from rsr_runtime.data.storing import average_down
from rsr_runtime.quality.crops import crop_sheet
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.quality.pairs import Pair, PairSpec, find_scenes

from .methods import FSR, MODELS, Method, by_bicubic, by_model, by_shader, by_shader_in_colour
from .report import Report, table
from .shader_peers import load_peers, run_shader, to_luma
from .timing import race, wall

INPUTS = ("lr", "lr_aa")
PAN_SIZE, PAN_FRAMES, PAN_STEP = (480, 270), 12, 1 / 60
IDLE_SHADER = """//!HOOK LUMA
//!BIND HOOKED
//!WIDTH HOOKED.w 2 *
//!HEIGHT HOOKED.h 2 *
vec4 hook() { return HOOKED_texOff(0); }
"""


def luma(picture: np.ndarray) -> np.ndarray:
    return to_luma(picture) if picture.ndim == 3 else picture


def mean_psnr(pictures: list[np.ndarray], pairs: list[Pair], view: Callable[[np.ndarray], np.ndarray]) -> float:
    return float(
        np.mean([psnr(view(picture), view(pair.target)) for picture, pair in zip(pictures, pairs, strict=True)])
    )


def score_games(report: Report, methods: dict[str, Method], folders: list[Path]) -> dict[str, list[float]]:
    """Returns each method's mean gain on luma, for each input."""
    rgb: dict[str, list[float]] = {name: [] for name in ("bicubic", *MODELS, FSR)}
    lumas: dict[str, list[float]] = {name: [] for name in methods}
    for source in INPUTS:
        for folder in folders:
            pairs = [
                pair for scene in find_scenes(folder, PairSpec(with_depth=True, inputs=[source])) for pair in scene()
            ]
            for name, method in methods.items():
                pictures = method(pairs)
                lumas[name].append(mean_psnr(pictures, pairs, luma))
                if name in rgb:
                    rgb[name].append(mean_psnr(pictures, pairs, np.asarray))

    def gains(scores: dict[str, list[float]], name: str) -> np.ndarray:
        return np.subtract(scores[name], scores["bicubic"]).reshape(len(INPUTS), -1)

    def row(scores: dict[str, list[float]], name: str) -> list[str]:
        columns = [gains(scores, name).mean(axis=1), *gains(scores, name).T]
        return [name, *(f"{aliased:+.2f} / {smooth:+.2f}" for aliased, smooth in columns)]

    header = ["Method", "Mean", *(folder.resolve().parent.name for folder in folders)]
    report.add("## Gain over bicubic", "dB of PSNR from aliased / from supersampled input, with no mip bias. On RGB:")
    report.add(table(header, [row(rgb, name) for name in (*MODELS, FSR)]))
    report.add(
        "On luma, which is all that ArtCNN upscales:",
        table(header, [row(lumas, name) for name in list(methods)[1:]]),
    )
    return {name: list(gains(lumas, name).mean(axis=1)) for name in methods}


def score_pan(report: Report, scene: Scene, methods: dict[str, Method], out: Path) -> None:
    width, height = PAN_SIZE
    pans: dict[str, list[Pair]] = {"aliased": [], "4x MSAA": []}
    for time in np.arange(PAN_FRAMES) * PAN_STEP:
        truth = average_down(scene.read(4 * width, 4 * height, time)[0], 2)
        for pairs, mode in zip(pans.values(), ("none", "msaa"), strict=True):
            colour, depth = scene.read(
                width, height, time, mip_bias=render_settings(PAN_SIZE).mip_bias, anti_aliasing=mode
            )
            pairs.append(Pair("", colour, truth, depth))
    flicker: dict[str, list[float]] = {name: [] for name in methods}
    for pairs in pans.values():
        for name, method in methods.items():
            errors = [
                luma(picture).astype(np.float32) - luma(pair.target)
                for picture, pair in zip(method(pairs), pairs, strict=True)
            ]
            flicker[name].append(float(np.sqrt(np.mean(np.diff(errors, axis=0) ** 2))))
    report.add("## Flicker", "Root mean square change of the luma error from one frame to the next, in 8-bit levels.")
    report.add(
        table(["Method", *pans], [[name, *(f"{value:.2f}" for value in values)] for name, values in flicker.items()])
    )
    ratio = max(np.divide(flicker["balanced"], flicker[FSR]))
    report.add(f"`balanced` to FSR 1 EASU, at worst: {report.verdict(ratio, at_most=1)}.")

    pair, shown = pans["4x MSAA"][0], ("bicubic", FSR, "fast", "balanced", "quality")
    pictures = {name: methods[name]([pair])[0] for name in shown} | {"truth": pair.target}
    windows = [np.s_[top : top + 96, left : left + 96] for top, left in ((335, 345), (345, 760), (60, 440))]
    write_picture(
        out / "crops.png",
        crop_sheet([{name: picture[window] for name, picture in pictures.items()} for window in windows]),
    )


def shader_milliseconds(shader: str, frame: np.ndarray) -> float:
    """The time that more frames add, less that of a shader that does nothing."""

    def per_frame(text: str) -> float:
        few, many = (run_shader(text, np.stack([to_luma(frame)] * count))[1] for count in (1, 5))
        return (many - few) / 4 * 1e3

    return per_frame(shader) - per_frame(IDLE_SHADER)


def plot(gains: dict[str, list[float]], times: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 4.4), layout="constrained")
    for index, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ("aliased input", "supersampled input"), strict=True)
    ):
        for name, time in times.items():
            axes.scatter(time, gains[name][index], color="#1f77d0" if name in MODELS else "#666666")
            axes.annotate(
                name,
                (time, gains[name][index]),
                (5, -9 if name == "rendersr" else 4),
                textcoords="offset points",
                fontsize=9,
            )
        axes.set(
            xscale="log", title=title, xlabel="milliseconds for a 640x360 frame", ylabel="luma PSNR over bicubic, dB"
        )
        axes.margins(x=0.22, y=0.1)
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="frame sets with lr, lr_aa, hr and depth, each as GAME/SPLIT"
    )
    parser.add_argument("--shaders", type=Path, required=True, help="a folder with FSR.glsl and ArtCNN_C4F16.glsl")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args = parser.parse_args()
    report, peers = Report(), load_peers(args.shaders)
    with ExitStack() as stack:
        upscalers = {name: stack.enter_context(Upscaler(name)) for name in MODELS}
        report.add(
            "# Quality results", f"Written by `python -m benchmarks.quality` on {upscalers['fast'].device.name}."
        )
        methods: dict[str, Method] = {"bicubic": by_bicubic} | {
            name: partial(by_model, each) for name, each in upscalers.items()
        }
        methods |= {name: partial(by_shader, shader) for name, shader in peers.items()}
        methods[FSR] = partial(by_shader_in_colour, peers[FSR])
        gains = score_games(report, methods, args.folders)
        scene = Scene(headless_context())
        score_pan(report, scene, methods, args.out)
        pairs = list(find_scenes(args.folders[0], PairSpec(with_depth=True, inputs=["lr"]))[0]())
        times = race({name: wall(partial(methods[name], pairs)) for name in ("bicubic", *MODELS)}, 3)
    plot(
        gains,
        times | {name: shader_milliseconds(shader, pairs[0].source) for name, shader in peers.items()},
        args.out / "quality.png",
    )
    write_file(args.out / "quality.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
