"""The two temporal models as the quality benchmark plays them, and the tables that hold a column for each."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from rsr_runtime import Upscaler
from rsr_runtime.data.clips import ClipFrame
from rsr_runtime.quality.evaluation import without_border
from rsr_runtime.quality.metrics import psnr
from rsr_runtime.quality.trials import displayed
from rsr_runtime.runtime.options import Options, Size

from .report import Report, table

NAMES = ("temporal-fast", "temporal-balanced")

CropRows = list[dict[str, np.ndarray]]
Bound = float | tuple[float, float]  # for both models, or for each


@dataclass(frozen=True)
class Models:
    sources: Mapping[str, str]  # a shipped name or a file, for each of NAMES
    options: Options

    def start(self, name: str, display: Size | None, **options: Unpack[Options]) -> Upscaler:
        return Upscaler(self.sources[name], **self.options | options | Options(output_size=display))

    def play(
        self, name: str, display: Size | None, frames: Iterable[ClipFrame], **options: Unpack[Options]
    ) -> Iterator[np.ndarray]:
        with self.start(name, display, **options) as upscale:
            for frame in frames:
                yield upscale(frame.rgb, **frame.inputs)


class Row(NamedTuple):
    label: str
    figures: Iterable[float]  # for each of NAMES
    least: Bound = -math.inf
    most: Bound = math.inf


def add_rows(report: Report, about: str, rows: Iterable[Row]) -> None:
    def cells(row: Row) -> Iterator[str]:
        least, most = (np.broadcast_to(bound, len(NAMES)).tolist() for bound in (row.least, row.most))
        return (report.figure(value, ".2f", *bounds) for value, *bounds in zip(row.figures, least, most, strict=True))

    report.add(about, table(["", *(f"`{name}`" for name in NAMES)], [[row.label, *cells(row)] for row in rows]))


def quality(picture: np.ndarray, truth: np.ndarray) -> float:
    return psnr(without_border(displayed(picture)), without_border(displayed(truth)))
