"""The parts of a PNG that OpenImageIO passes over or rounds: animation, gamma and primaries."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_CHUNKS = (b"cICP", b"mDCV", b"cLLI", b"sRGB", b"gAMA", b"cHRM")
LONGEST_KEPT = 32  # bytes; each chunk that we keep is a few numbers
SRGB_CHROMATICITIES = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)


def read_chunks(path: Path) -> dict[bytes, bytes]:
    """The short chunks, by type."""
    size, chunks = path.stat().st_size, {}
    with path.open("rb") as file:
        for kind, length in _walk(file):
            if file.tell() + length > size:
                raise ValueError("it is cut off")
            if length <= LONGEST_KEPT:
                chunks[kind] = file.read(length)
    return chunks


def is_animated(chunks: dict[bytes, bytes]) -> bool:
    return int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1


def set_colour(path: Path, colour: dict[bytes, bytes]) -> None:
    """Replaces the colour chunks that the writer chose."""
    with path.open("rb") as file:
        header, *rest = ((kind, file.read(length)) for kind, length in _walk(file) if kind not in COLOUR_CHUNKS)
    with path.open("wb") as file:
        file.write(SIGNATURE)
        for kind, data in (header, *colour.items(), *rest):
            file.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))


def own_gamma(colour: dict[bytes, bytes]) -> float | None:
    """The power that turns samples into light, unless the curve is sRGB's or next to it."""
    stored = int.from_bytes(colour.get(b"gAMA", b""))
    if not stored or b"sRGB" in colour or b"cICP" in colour or abs(stored - 45455) < 1000:
        return None
    return 100_000 / stored


def has_own_space(colour: dict[bytes, bytes]) -> bool:
    """Whether it has other primaries than sRGB, a video curve such as PQ, or video's narrow range."""
    if b"cICP" in colour:
        return tuple(colour[b"cICP"]) not in [(1, curve, 0, 1) for curve in (1, 6, 13)]
    if b"sRGB" in colour or len(colour.get(b"cHRM", b"")) != 32:
        return False
    stored = struct.unpack(">8I", colour[b"cHRM"])
    return any(abs(own - usual) > 500 for own, usual in zip(stored, SRGB_CHROMATICITIES, strict=True))


def _walk(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's type and length, with the file at its data."""
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        file.seek(start)
        header = file.read(8)
        if len(header) < 8:
            return
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        start += 12 + length
