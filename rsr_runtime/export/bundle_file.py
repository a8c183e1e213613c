"""The bundle's binary layout. sdk/src/bundle.h reads the same records, and names their words."""

import struct
import zlib
from collections.abc import Hashable, Iterable, Sequence

MAGIC, VERSION = b"RSRBUNDL", 2
HEADER = struct.Struct("<8sIII")
TABLES = ("blobs", "indices", "fields", "extents", "resources", "shaders", "steps", "passes", "plans", "uses")
NAME_BYTES = 24

Span = tuple[int, int]  # the first, and how many


def words(*values: int | float) -> bytes:
    return b"".join(struct.pack("<f" if isinstance(value, float) else "<I", value) for value in values)


def name_words(name: str) -> bytes:
    assert len(name) < NAME_BYTES, name
    return name.encode().ljust(NAME_BYTES, b"\0")


class BundleFile:
    """Tables of records that refer to one another by number. What is added twice is stored once."""

    def __init__(self) -> None:
        self._tables: dict[str, list[bytes]] = {name: [] for name in TABLES}
        self._spans: dict[Hashable, Span] = {}
        self._starts: dict[bytes, int] = {}
        self._data = bytearray()

    def add(self, table: str, records: Sequence[bytes], identity: Hashable = None) -> Span:
        """Equal records are kept apart if their `identity` differs."""
        key = table, tuple(records), identity
        if key not in self._spans:
            self._spans[key] = len(self._tables[table]), len(records)
            self._tables[table] += records
        return self._spans[key]

    def indices(self, numbers: Iterable[int]) -> Span:
        return self.add("indices", [words(number) for number in numbers])

    def blob(self, content: bytes, condition: tuple[int, int] = (0, 0)) -> int:
        if content not in self._starts:
            self._starts[content] = len(self._data)
            self._data += content
        return self.add("blobs", [words(self._starts[content], len(content), *condition)])[0]

    def finish(self, summary: bytes) -> bytes:
        tables = (words(len(records)) + b"".join(records) for records in self._tables.values())
        body = b"".join((summary, *tables, self._data))
        return HEADER.pack(MAGIC, VERSION, HEADER.size + len(body), zlib.crc32(body)) + body
