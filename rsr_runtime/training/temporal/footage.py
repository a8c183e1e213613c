"""Recorded clips, and the small windows on them that training plays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .step import Frame
from .streams import MARGIN, Chunk

WHITE = 1020  # in ten bits, and a whole multiple of 8-bit levels
LONGEST_SHOT = 32
MEAN_REST = 40  # more frames; a network can ruin a still picture too slowly for short shots to show it
CANDIDATES, PROBES = 4, 96  # tracks for each shot, and samples that tell how hard one is
EASY_ODDS = 0.4  # of the easiest window, beside the 1.4 of a usual one
CHANGE_WEIGHT = 0.25  # a new sample takes most of a change away at once
FAINT_SHARE = 0.1
MISSING_VECTORS = 0.02
METERING_ERROR = 1.2  # stops either way
TONE_MAPPED_SHARE, TONE_MAPPED_STOPS = 0.15, 2  # on its curve, a brighter HDR clip passes for a tone-mapped one


@dataclass(frozen=True)
class Footage:
    """Consecutive frames with their truth, in a store of 32-bit texels.

    Colour has ten bits for each channel: levels, or in HDR the square root of the curve.
    """

    samples_at: int  # T x 3 x h x w: colour; motion in two halves; and nearness and reactivity in two more
    truth_at: int  # T x H x W
    size: tuple[int, int]
    display: tuple[int, int]
    jitter: np.ndarray  # Tx2
    hdr: bool
    loops: bool  # the first frame follows on from the last

    def __len__(self) -> int:
        return len(self.jitter)

    @property
    def ratio(self) -> np.ndarray:
        return np.divide(self.display, self.size)

    def samples(self, texels: np.ndarray) -> np.ndarray:
        shape = len(self), 3, *self.size[::-1]
        return texels[self.samples_at :][: np.prod(shape)].reshape(shape)

    def truths(self, texels: np.ndarray) -> np.ndarray:
        shape = len(self), *self.display[::-1]
        return texels[self.truth_at :][: np.prod(shape)].reshape(shape)

    def motion(self, texels: np.ndarray) -> np.ndarray:
        """T x h x w x 2, in render pixels."""
        return self.samples(texels)[:, 1, :, :, None].view(np.float16)

    def still(self, texels: np.ndarray, time: int) -> np.ndarray:
        """One truth in HxWx3 bytes, much as it is shown."""
        packed = self.truths(texels)[time, :, :, None]
        return (packed >> np.array([2, 12, 22], np.int32)).astype(np.uint8)


def pack_colour(levels: np.ndarray) -> np.ndarray:
    """From ... x 3 whole numbers up to WHITE."""
    red, green, blue = (levels[..., channel].astype(np.int32) for channel in range(3))
    return red | green << 10 | blue << 20


class Windows:
    """A source of shots. Each follows the motion, or its history would leave it.

    Varied ones favour the hard places. They are flipped, turned and tinted at random, and put at another distance.
    """

    def __init__(
        self,
        footage: Sequence[Footage],
        texels: Tensor,
        host_texels: np.ndarray,
        side: int,
        counts: Sequence[int],
        rng: np.random.Generator,
        device: torch.device,
        varied: bool = True,
    ) -> None:
        """So many shots from each piece of footage."""
        self.side, self._texels = side, texels
        counted = zip(footage, counts, strict=True)
        pieces = [_shots(piece, host_texels, side, count, rng, varied) for piece, count in counted]
        columns = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        columns |= _variations(columns["hdr"], rng, varied)
        self._table = as_tensors(columns, device)
        self.lengths, self.least_ratios = self._table["length"], self._table["ratio"].amin(1)

    def draw(self, shots: Tensor, times: Tensor, extent: int) -> Chunk:
        shot = {name: column[shots] for name, column in self._table.items() if name not in ("corners", "jitter")}
        time, sign, ratio = times % shot["frames"], shot["sign"], shot["ratio"]
        corner, last_corner = (self._table["corners"][shots, time + offset] for offset in (1, 0))
        edge = corner + self.side * (sign < 0)  # where the window's own axes start
        place = sign * (edge / ratio + self._table["jitter"][shots, time])
        origin = place.floor() - MARGIN

        def turned(pairs: Tensor) -> Tensor:
            return torch.where(shot["turned"].view(-1, *[1] * (pairs.ndim - 1)), pairs.flip(1), pairs)

        def places(first: Tensor, count: int, size: Tensor) -> Tensor:
            along = sign[..., None] * (first[..., None] + torch.arange(count, device=first.device) + 0.5)
            along = torch.minimum(along.floor().long().clamp(min=0), size[..., None] - 1)
            along[:, 1] *= size[:, :1]
            across, down = turned(along).unbind(1)
            return down[:, :, None] + across[:, None]

        area, display_area = (shot[name].prod(1)[:, None, None] for name in ("size", "display"))
        time = time[:, None, None]
        samples = shot["samples_at"][:, None, None] + 3 * time * area + places(origin, extent, shot["size"])
        truth = shot["truth_at"][:, None, None] + time * display_area + places(sign * edge, self.side, shot["display"])
        motion, surface = (self._halves(samples + plane * area) for plane in (1, 2))
        followed = (corner - last_corner)[:, :, None, None]
        motion = motion * shot["has_vectors"][:, None, None, None] + followed / ratio[:, :, None, None]
        frames = Frame(
            colour=self._colour(samples, shot),
            nearness=surface[:, :1] * shot["nearer"][:, None, None, None],
            motion=turned(motion * sign[:, :, None, None]),
            reactive=surface[:, 1:],
            jitter=turned(place - origin),
            ratio=turned(ratio),
            reset=(times == 0).float(),
            hdr=(shot["hdr"] & ~shot["tone_mapped"]).float(),
            pan=turned(-followed * sign[:, :, None, None]),
        )
        recorded = torch.zeros_like(shot["loops"])
        return Chunk(frames, self._colour(truth, shot), times, shot["contrast"], recorded, shot["loops"])

    def _read(self, places: Tensor) -> Tensor:
        return self._texels.take(places.to(self._texels.device)).to(places.device)

    def _halves(self, places: Tensor) -> Tensor:
        return self._read(places)[..., None].view(torch.float16).permute(0, 3, 1, 2).float().contiguous()

    def _colour(self, places: Tensor, shot: dict[str, Tensor]) -> Tensor:
        hdr, contrast, black, gain = (shot[name].view(-1, 1, 1, 1) for name in ("hdr", "contrast", "black", "gain"))
        values = (self._read(places)[:, None] >> shot["shifts"][:, :, None, None] & 1023) * (contrast / WHITE) + black
        squares = values * values
        return torch.where(hdr, gain * squares / (1 + (gain - 1) * squares), values)


def as_tensors(columns: dict[str, np.ndarray], device: torch.device) -> dict[str, Tensor]:
    singles = {name: each.astype(np.float32) if each.dtype.kind == "f" else each for name, each in columns.items()}
    return {name: torch.tensor(each, device=device) for name, each in singles.items()}


def _shots(
    footage: Footage, texels: np.ndarray, side: int, count: int, rng: np.random.Generator, varied: bool
) -> dict[str, np.ndarray]:
    ratio, frames = footage.ratio, len(footage)
    corners = _tracks(footage, texels, side, count * (CANDIDATES if varied else 1), rng)
    if varied:
        # The loss takes each window's logarithm, but a frame's PSNR is decided by its hardest parts.
        hardness = _hardness(footage, texels, corners, side, rng)
        odds = hardness + EASY_ODDS * hardness.mean() + 1e-9
        corners = rng.choice(corners, count, p=odds / odds.sum())
    rest = frames + rng.exponential(MEAN_REST, count).astype(int)
    same = {name: getattr(footage, name) for name in ("samples_at", "truth_at", "size", "display", "hdr", "loops")}
    same |= {"frames": frames, "ratio": ratio, "jitter": np.resize(footage.jitter, (LONGEST_SHOT, 2))}
    lengths = rest if footage.loops and varied else np.full(count, frames)
    return {name: np.repeat([value], count, 0) for name, value in same.items()} | {
        "corners": corners,
        "length": lengths,
    }


def _tracks(footage: Footage, texels: np.ndarray, side: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """The corners of windows that follow the motion: before the first frame, and in each."""
    limit, motion, ratio = np.subtract(footage.display, side), footage.motion(texels), footage.ratio
    corners = np.zeros((count, LONGEST_SHOT + 1, 2))
    corners[:, len(footage)] = rng.integers(limit + 1, size=(count, 2))
    for time in reversed(range(len(footage))):
        x, y = ((corners[:, time + 1] + side // 2) / ratio).astype(int).T
        corners[:, time] = np.clip(corners[:, time + 1] + np.round(motion[time, y, x] * ratio), 0, limit)
    return corners


def _hardness(
    footage: Footage, texels: np.ndarray, corners: np.ndarray, side: int, rng: np.random.Generator
) -> np.ndarray:
    """How far the truth of each track is from its samples, and from the last truth where the vectors point."""
    times = rng.integers(1, len(footage), (len(corners), PROBES))
    probes = np.take_along_axis(corners, times[..., None] + 1, 1) + rng.integers(side, size=(*times.shape, 2))
    samples = (probes / footage.ratio).astype(int)
    columns, rows = samples[..., 0], samples[..., 1]
    places = samples + 0.5 - footage.jitter[times]

    def truth(times: np.ndarray, places: np.ndarray) -> np.ndarray:
        pixels = (places * footage.ratio).clip(0, np.subtract(footage.display, 1)).astype(int)
        return _green(footage.truths(texels)[times, pixels[..., 1], pixels[..., 0]])

    right, last = truth(times, places), truth(times - 1, places + footage.motion(texels)[times, rows, columns])
    aliasing = _green(footage.samples(texels)[times, 0, rows, columns]) - right
    return (aliasing**2 + CHANGE_WEIGHT * (last - right) ** 2).mean(1)


def _green(packed: np.ndarray) -> np.ndarray:
    return (packed >> 10 & 1023) / WHITE


def _variations(hdr: np.ndarray, rng: np.random.Generator, varied: bool) -> dict[str, np.ndarray]:
    count = len(hdr)

    def sometimes(share: float, *shape: int) -> np.ndarray:
        return (rng.random((count, *shape)) < share) & varied

    contrast = np.where(sometimes(FAINT_SHARE), rng.uniform(0.15, 0.6, count), rng.uniform(0.7, 1, count))
    contrast = np.where(sometimes(0.6) & ~hdr, contrast, 1)
    shifts = np.tile(np.array([0, 10, 20], np.int32), (count, 1))
    tone_mapped = sometimes(TONE_MAPPED_SHARE)
    return {
        "tone_mapped": tone_mapped,
        "sign": np.where(sometimes(0.5, 2), -1.0, 1.0),
        "turned": sometimes(0.5),
        "shifts": rng.permuted(shifts, axis=1) if varied else shifts,
        "contrast": contrast,
        "black": rng.uniform(0, np.minimum(1 - contrast, 0.3)) * sometimes(0.5),
        "gain": 2 ** (rng.uniform(-METERING_ERROR, METERING_ERROR, count) * varied + TONE_MAPPED_STOPS * tone_mapped),
        "nearer": np.where(sometimes(0.5), rng.uniform(0.2, 1, count), 1),
        "has_vectors": ~sometimes(MISSING_VECTORS),
    }
