"""Placing maps in one stretch of memory, which a map gives back after its last reader."""

from collections.abc import Mapping

from .stages import Stage


def place_maps(lives: Mapping[Stage, tuple[int, int, int]]) -> tuple[dict[Stage, int], int]:
    """From each map's (size, first use, last use) to its offset, and the total size. The largest go first."""
    offsets: dict[Stage, int] = {}
    for stage, (size, first, last) in sorted(lives.items(), key=lambda entry: -entry[1][0]):
        rivals = [other for other in offsets if lives[other][1] <= last and first <= lives[other][2]]
        offset = 0
        for other in sorted(rivals, key=offsets.__getitem__):
            if offset + size > offsets[other]:
                offset = max(offset, offsets[other] + lives[other][0])
        offsets[stage] = offset
    return offsets, max((offsets[stage] + lives[stage][0] for stage in lives), default=0)
