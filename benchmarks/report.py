"""Markdown for results."""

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
        if at_least is None and at_most is None:
            return f"{ratio:.2f}x"
        met = (at_least or 0) <= ratio <= (at_most or ratio)
        self.missed += not met
        target = f"{at_least:g} or more" if at_least else f"{at_most:g} or less"
        return f"{ratio:.2f}x ({'target' if met else 'MISSED:'} {target})"

    def judged(self, text: str, met: bool) -> str:
        self.missed += not met
        return text if met else f"{text} MISSED"

    def text(self) -> str:
        return "\n\n".join(self.parts) + "\n"
