"""Scores the temporal models on clips and hard cases, and writes temporal.md. Exits 1 on a missed target."""

import argparse
import re
from functools import cache
from pathlib import Path

from demo.scene import Scene
from rsr_runtime import Clip
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.cli.options import add_device_options
from rsr_runtime.data.clips import find_clips
from rsr_runtime.data.files import write_file
from rsr_runtime.data.images import write_picture
from rsr_runtime.quality.crops import crop_sheet
from rsr_runtime.runtime.options import Options

from . import temporal_cases as cases
from . import temporal_clips as clips
from .report import Report
from .temporal_models import NAMES, Models

HEADINGS = {
    "games": "Game clips",
    "hdr": "HDR clips",
    "light": "The scale of the light",
    "stills": "Single-frame models in HDR",
    "rest": "At rest",
    "pans": "Slow pans",
    "changes": "Sudden changes",
    "half": "Half precision",
}
TITLE = "# Temporal results\n\nWritten by `python -m benchmarks.temporal_quality`.\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clips", nargs="*", type=Path, help="clips with a truth, or folders of them, in 8 bits or HDR")
    add("--against", type=Path, metavar="FOLDER", help="FSR 2's pictures, in a folder named after each clip")
    add("--only", nargs="+", choices=HEADINGS, help="measure these sections, and keep the page's others as they are")
    for name in NAMES:
        add(f"--{name.removeprefix('temporal-')}", dest=name, default=name, metavar="FILE", help=f"in place of {name}")
    add("--out", type=Path, default=Path("results"))
    add_device_options(parser)
    args = parser.parse_args()
    models = Models({name: vars(args)[name] for name in NAMES}, Options(backend=args.backend, device=args.device))
    for folder in args.clips:
        if not find_clips(folder):
            parser.error(f"{folder} is no clip, and holds none")
    found = [Clip(each) for folder in args.clips for each in find_clips(folder)]
    games, hdr = ([clip for clip in found if clip.hdr == wanted] for wanted in (False, True))
    scene = cache(lambda: Scene(headless_context(), lively=True))
    measures = {
        "games": lambda report: clips.games(report, models, games, args.against),
        "hdr": lambda report: clips.hdr(report, models, hdr, args.against),
        "light": lambda report: clips.light(report, models, hdr),
        "stills": lambda report: clips.stills(report, models, hdr),
        "rest": lambda report: cases.rest(report, models, scene()),
        "pans": lambda report: cases.pans(report, models, scene()),
        "changes": lambda report: cases.changes(report, models, scene()),
        "half": lambda report: cases.half(report, models, scene(), found),
    }
    needs = {"games": games, "hdr": hdr, "light": hdr, "stills": hdr}
    possible = [name for name in HEADINGS if needs.get(name, True)]
    if lacking := set(args.only or ()) - set(possible):
        parser.error(f"there is no clip of the kind that '{min(lacking)}' needs")

    page, missed = args.out / "temporal.md", 0
    sections = _sections(page.read_text(encoding="utf-8")) if args.only and page.is_file() else {}
    for name in args.only or possible:
        report = Report()
        report.add(f"## {HEADINGS[name]}")
        if rows := measures[name](report):
            picture = "temporal.png" if name == "games" else f"temporal-{name}.png"
            write_picture(args.out / picture, crop_sheet(rows))
            report.add(f"![The busiest part, by each method]({picture})")
        sections[HEADINGS[name]] = report.text()
        missed += report.missed
        write_file(page, "\n".join([TITLE, *(sections[each] for each in HEADINGS.values() if each in sections)]))
    return int(missed > 0)


def _sections(page: str) -> dict[str, str]:
    found = re.finditer(r"^## (.+)\n(?:(?!## ).*\n)*", page, re.MULTILINE)
    return {match[1]: match[0].rstrip() + "\n" for match in found}


if __name__ == "__main__":
    raise SystemExit(main())
