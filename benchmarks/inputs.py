"""Scores the single-frame models on each kind of input, and writes inputs.md. Exits 1 on a missed target."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import moderngl
import numpy as np

from demo.scene import ANTI_ALIASING, Look, Scene
from demo.scene.lettering import text_page
from demo.scene.resources import Pass, Resources, Target, read_texture
from rsr_runtime import PRESETS, Upscaler, render_settings
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.files import write_file
from rsr_runtime.data.storing import average_down
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.quality.pairs import Pair, PairSpec, find_scenes

from .methods import FSR, MODELS, Method, by_bicubic, by_model, by_shader_in_colour
from .report import Report, table
from .shader_peers import load_peers

DISPLAY, LOOKS = (768, 432), range(1001, 1021)
SCENE = f"{len(LOOKS)} looks"
ADVISED = render_settings(DISPLAY).mip_bias
BIASES = (0, -0.5, ADVISED, -1)
MODE_NAMES = {"none": "Aliased", "msaa": "4x MSAA", "fxaa": "FXAA"}
TEXT_HEIGHTS, TEXT_PAGE = range(9, 15), (320, 120)


class Pairs(list[Pair]):
    @cached_property
    def bicubic(self) -> np.ndarray:
        return scores(by_bicubic, self)


Kind = tuple[str, float]  # anti-aliasing and mip bias
Frames = dict[Kind, Pairs]


def game_frames(ctx: moderngl.Context, folder: Path) -> Frames:
    frames: Frames = {}
    for mode, bias in product(("none", "msaa"), BIASES):
        scenes = find_scenes(folder, PairSpec(with_depth=True, inputs=[f"{mode}_{bias:g}"]))
        frames[mode, bias] = Pairs(pair for scene in scenes for pair in scene())
    for bias in (0, ADVISED):
        frames["fxaa", bias] = Pairs(Pair("", fxaa(ctx, p.source), p.target, p.depth) for p in frames["none", bias])
    return frames


def fxaa(ctx: moderngl.Context, picture: np.ndarray) -> np.ndarray:
    with Resources() as owned, Target(ctx, picture.shape[1::-1], "fxaa", hdr=False) as target:
        target.jagged.write(np.dstack([picture, picture[..., 0]])[::-1].tobytes())
        target.jagged.use(0)
        target.final.use()
        Pass(ctx, owned, "screen.vert", "fxaa.frag").render(vertices=3)
        return read_texture(target.colour)[..., :3]


def look_frames(ctx: moderngl.Context) -> tuple[Frames, dict[tuple[str, str], Pairs]]:
    """At 2x by kind, and at the advised bias by preset and anti-aliasing."""
    by_kind: Frames = defaultdict(Pairs)
    by_preset: dict[tuple[str, str], Pairs] = defaultdict(Pairs)
    for seed in LOOKS:
        with closing(Scene(ctx, seed, Look.random(seed))) as scene:
            truth = average_down(scene.read(2 * DISPLAY[0], 2 * DISPLAY[1], seed)[0], 2)
            for mode, bias in product(ANTI_ALIASING, BIASES):
                colour, depth = scene.read(*render_settings(DISPLAY).size, seed, mip_bias=bias, anti_aliasing=mode)
                by_kind[mode, bias].append(Pair("", colour, truth, depth))
            for preset, mode in product(list(PRESETS)[1:], ANTI_ALIASING):
                size, bias = render_settings(DISPLAY, preset)
                colour, depth = scene.read(*size, seed, mip_bias=bias, anti_aliasing=mode)
                by_preset[preset, mode].append(Pair("", colour, truth, depth))
    return by_kind, by_preset


def scores(method: Method, pairs: list[Pair]) -> np.ndarray:
    return np.array([psnr(picture, pair.target) for picture, pair in zip(method(pairs), pairs, strict=True)])


def gains(method: Method, pairs: Pairs) -> np.ndarray:
    return scores(method, pairs) - pairs.bicubic


def add_models(report: Report, methods: dict[str, Method], games: Sequence[Frames]) -> None:
    def row(name: str) -> Iterator[str]:
        yield name
        for mode in MODE_NAMES:
            yield f"{np.mean([gains(methods[name], frames[mode, ADVISED]).mean() for frames in games]):+.2f}"

    report.add(
        "## The models",
        f"The mean over the games, at the advised mip bias of {ADVISED:g}.",
        table(["Method", *MODE_NAMES.values()], [list(row(name)) for name in methods]),
    )


def add_kinds(report: Report, methods: dict[str, Method], sets: dict[str, Frames]) -> None:
    def cell(pairs: Pairs) -> str:
        ours, peer = gains(methods["balanced"], pairs), gains(methods[FSR], pairs).mean()
        text = f"{ours.mean():+.2f} ({ours.min():+.2f}) / {peer:+.2f}"
        return report.judged(text, ours.min() >= 0 and ours.mean() > peer)

    rows = [
        [MODE_NAMES[mode], f"{bias:g}", *(cell(frames[mode, bias]) for frames in sets.values())]
        for mode, bias in product(MODE_NAMES, (0, ADVISED))
    ]
    counts = [f"{name}, {len(frames['none', 0])} frames" if name != SCENE else name for name, frames in sets.items()]
    report.add(
        "## Each kind of input",
        "`balanced` (on its worst frame) / FSR 1.",
        table(["Input", "Mip bias", *counts], rows),
    )


def add_biases(report: Report, balanced: Method, sets: dict[str, Frames]) -> None:
    def mean_score(frames: Frames, bias: float) -> float:
        return float(np.mean([scores(balanced, frames[mode, bias]) for mode in ("none", "msaa")]))

    table_of_scores = np.array([[mean_score(frames, bias) for frames in sets.values()] for bias in BIASES])
    leads = table_of_scores[1:] - table_of_scores[0]
    rows = [
        [f"{bias:g}", *(f"{x:+.2f}" for x in (*row, row.mean()))] for bias, row in zip(BIASES[1:], leads, strict=True)
    ]
    report.add(
        "## Mip bias",
        "What a bias adds to the PSNR of `balanced`, as the mean of aliased and MSAA input.",
        table(["Mip bias", *sets, "Mean"], rows),
    )


def add_presets(report: Report, balanced: Method, frames: dict[tuple[str, str], Pairs]) -> None:
    def cell(pairs: Pairs) -> str:
        each = gains(balanced, pairs)
        return report.judged(f"{each.mean():+.2f} ({each.min():+.2f})", each.min() >= 0)

    rows = [[f"`{preset}`", *(cell(frames[preset, mode]) for mode in MODE_NAMES)] for preset in list(PRESETS)[1:]]
    report.add(
        "## Presets",
        f"`balanced` (on its worst frame) on the {SCENE}, at each preset's advised bias.",
        table(["Preset", *MODE_NAMES.values()], rows),
    )


def add_text(report: Report, methods: dict[str, Method], fonts: Sequence[Path]) -> None:
    def pages(height: int) -> Iterator[Pair]:
        for number, font in enumerate(fonts):
            page = text_page(TEXT_PAGE, 4, [height], font, np.random.default_rng([height, number]))
            yield Pair("", np.asarray(page.reduce(4)), np.asarray(page.reduce(2)), np.zeros(TEXT_PAGE[::-1]))

    def cell(name: str, pairs: Pairs) -> str:
        gain = gains(methods[name], pairs).mean()
        return report.figure(gain, "+.2f", 1 if name == "balanced" else -np.inf)

    by_height = [Pairs(pages(height)) for height in TEXT_HEIGHTS]
    report.add(
        "## Small text",
        f"By size in input pixels, in fonts that no model saw: {', '.join(font.stem for font in fonts)}.",
        table(["Method", *map(str, TEXT_HEIGHTS)], [[name, *(cell(name, p) for p in by_height)] for name in methods]),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", type=Path, help="frame sets with hr, depth, and inputs such as msaa_-0.75")
    parser.add_argument("--shaders", type=Path, required=True, help="a folder with FSR.glsl and ArtCNN_C4F16.glsl")
    parser.add_argument("--fonts", type=Path, nargs="+", required=True, help="font files that were not trained on")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args, report, ctx = parser.parse_args(), Report(), headless_context()
    games = {folder.name: game_frames(ctx, folder) for folder in args.games}
    looks, presets = look_frames(ctx)
    with ExitStack() as stack:
        methods: dict[str, Method] = {name: partial(by_model, stack.enter_context(Upscaler(name))) for name in MODELS}
        methods[FSR] = partial(by_shader_in_colour, load_peers(args.shaders)[FSR])
        report.add(
            "# Results by kind of input",
            "Written by `python -m benchmarks.inputs`. Figures are dB of RGB PSNR over bicubic, unless a table says\n"
            "otherwise. [The method](../quality.md#method) describes the frames.",
        )
        add_models(report, methods, list(games.values()))
        add_kinds(report, methods, games | {SCENE: looks})
        add_biases(report, methods["balanced"], games | {SCENE: looks})
        add_presets(report, methods["balanced"], presets)
        add_text(report, methods, args.fonts)
    write_file(args.out / "inputs.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
