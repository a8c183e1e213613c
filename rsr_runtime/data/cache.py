"""Files that only save time. One that is missing, damaged or unwritable is treated as not there."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs

from .files import write_file

log = logging.getLogger(__name__)


def cache_path(kind: str, key: str) -> Path:
    folder = os.environ.get("RSR_CACHE_DIR") or platformdirs.user_cache_dir("rsr-runtime", appauthor=False)
    return Path(folder) / kind / hashlib.sha256(key.encode()).hexdigest()[:32]


def read_cached(kind: str, key: str) -> bytes | None:
    try:
        stored = cache_path(kind, key).read_bytes()
    except OSError:
        return None
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def write_cached(kind: str, key: str, content: bytes) -> bool:
    try:
        write_file(cache_path(kind, key), hashlib.sha256(content).digest() + content)
    except OSError as error:
        log.info("not cached: %s", error)
        return False
    return True
