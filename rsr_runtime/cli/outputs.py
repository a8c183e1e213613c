"""No command replaces an input. Where a command chooses the names, it replaces only what it wrote itself."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..console import protect_inputs as protect_inputs
from ..data.files import encoded, write_files
from ..data.images import is_signed
from ..errors import InputError

MANIFEST = "manifest.json"
FIRST_EXPORTS = r"pass\d+\.(?:comp|weights)|rsr-terms\.txt"  # what a manifest with no digests may list


def protect_pictures(outputs: Iterable[Path]) -> None:
    for path in outputs:
        if path.is_file() and not is_signed(path):
            raise InputError(f"{path} is not known as an earlier result; choose another folder, or give --force")


def write_export(folder: Path, contents: Mapping[str, bytes | str]) -> None:
    """Takes the place of an earlier export. The manifest gains each file's digest, by which the next one knows them."""
    files = {name: encoded(content) for name, content in contents.items()}
    manifest = json.loads(files.pop(MANIFEST)) | {"sha256": {name: _digest(data) for name, data in files.items()}}
    files[MANIFEST] = encoded(json.dumps(manifest, indent=2) + "\n")
    earlier = _earlier_export(folder)
    for name, content in files.items():
        path = folder / name
        if path.is_file() and path not in earlier and path.read_bytes() != content:
            raise InputError(f"{path} is not as an export left it, and is kept; move it, or choose another folder")
    write_files(folder, files, obsolete=earlier)


def _earlier_export(folder: Path) -> list[Path]:
    try:
        text = (folder / MANIFEST).read_text(encoding="utf-8")
        manifest = json.loads(text)
    except (OSError, ValueError):
        return []
    if (
        not isinstance(manifest, dict)
        or "manifest_version" not in manifest
        or not {"terms", "sha256"} & manifest.keys()
    ):
        return []
    if isinstance(digests := manifest.get("sha256"), dict):
        listed = [path for path in folder.iterdir() if path.name in digests and path.is_file()]
        own = [path for path in listed if _digest(path.read_bytes()) == digests[path.name]]
    else:
        listed = [folder / name for name in set(re.findall(f'"({FIRST_EXPORTS})"', text))]
        own = [path for path in listed if path.is_file() and not path.is_symlink()]
    return [folder / MANIFEST, *own]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
