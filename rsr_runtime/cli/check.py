"""Find wrong jitter, motion or depth conventions in a clip."""

import argparse
import json
from pathlib import Path

from ..data.clips import Clip, find_clips
from ..errors import InputError
from ..quality.diagnosis import diagnose
from ..quality.findings import Finding
from . import report

WRONG, UNDECIDED = 1, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clip", type=Path, help="8 or more frames with the camera walking and turning, or a folder of clips"
    )
    parser.add_argument("--json", action="store_true")
    parser.epilog = (
        f"The status is 0 for a right clip, {WRONG} for a fault, and {UNDECIDED} if the clip shows too little."
    )


def run(args: argparse.Namespace) -> int:
    folders = find_clips(args.clip) or [args.clip]
    several, verdicts, listed = folders != [args.clip], set(), []
    for folder in folders:
        try:
            findings = diagnose(Clip(folder))
        except InputError as error:
            report(error)
            verdicts.add("wrong")
            continue
        verdicts |= {finding.verdict for finding in findings}
        listed += [finding._asdict() | {"clip": str(folder)} for finding in findings]
        if not args.json:
            print(*[folder] * several, *map(_lines, findings), sep="\n", flush=True)
    if args.json and listed:
        print(json.dumps(listed, indent=2))
    return WRONG if "wrong" in verdicts else UNDECIDED if "unknown" in verdicts else 0


def _lines(finding: Finding) -> str:
    remedy = f"\n{'':18}-> {finding.remedy}" if finding.remedy else ""
    return f"{finding.subject:9}{finding.verdict:9}{finding.text}{remedy}"
