"""Markdown for results."""

import math
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


class Report:
    """Prints as it goes, and remembers the targets that were missed."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.missed = 0

    def add(self, *parts: str) -> None:
        self.parts += parts
        print(*parts, sep="\n\n", end="\n\n", flush=True)

    def verdict(self, ratio: float, at_least: float | None = None, at_most: float | None = None) -> str:
        return self.figure(ratio, ".2f", at_least or -math.inf, at_most or math.inf, unit="x")

    def figure(self, value: float, form: str, least: float = -math.inf, most: float = math.inf, unit: str = "") -> str:
        """Its target shows only if it is missed."""
        text, met = f"{value:{form}}{unit}", least <= value <= most
        target = f"{most:{form}} or less" if value > most else f"{least:{form}} or more"
        return text if met else f"{self.judged(text, met)}: {target}"

    def judged(self, text: str, met: bool) -> str:
        self.missed += not met
        return text if met else f"{text} MISSED"

    def text(self) -> str:
        return "\n\n".join(self.parts) + "\n"
