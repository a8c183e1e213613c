"""Find wrong jitter, motion or depth conventions in a clip."""

import argparse
import json
from pathlib import Path

from ..data.clips import Clip
from ..quality.diagnosis import diagnose

WRONG, UNDECIDED = 1, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path, help="8 to 32 frames from ClipRecorder, with the camera walking and turning")
    parser.add_argument("--json", action="store_true")
    parser.epilog = (
        f"The status is 0 for a right clip, {WRONG} for a fault, and {UNDECIDED} if the clip shows too little."
    )


def run(args: argparse.Namespace) -> int:
    findings = diagnose(Clip(args.clip))
    if args.json:
        print(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        for subject, verdict, text, remedy in findings:
            print(f"{subject:8}{verdict:9}{text}" + (f"\n{'':17}-> {remedy}" if remedy else ""))
    verdicts = {finding.verdict for finding in findings}
    return WRONG if "wrong" in verdicts else UNDECIDED if "unknown" in verdicts else 0
