"""From the files, folders and wildcards that a user names to pairs of input and output."""

import glob
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..data.clips import is_clip
from ..data.files import real_path, same_file
from ..data.images import is_image
from ..data.picture import FORMAT_NAMES, FORMATS, image_format
from ..errors import InputError
from . import options

FALLBACK_SUFFIX = ".tif"  # for DDS, which is only read. TIFF holds every type of sample


@dataclass(frozen=True)
class Batch:
    jobs: list[tuple[Path, Path]]
    skipped_files: int = 0
    skipped_folders: int = 0
    skipped_clips: int = 0


def pair_up(inputs: Sequence[Path], output: Path, recursive: bool) -> Batch:
    landing = real_path(output)
    if len(inputs) == 1 and inputs[0].exists() and not inputs[0].is_dir():
        output = output / _writable(Path(inputs[0].name)) if landing.is_dir() or not output.suffix else output
        image_format(output)
        return Batch([(inputs[0], output)])
    named = list({Path(os.path.normpath(path.absolute())): path for each in inputs for path in _expand(each)}.values())
    if landing.is_file() or (output.suffix.lower() in FORMATS and not landing.is_dir()):
        raise InputError(f"there are several inputs, or a folder, so {output} must be a folder; give one")
    options.protect_inputs(output, *(inputs if len(inputs) == 1 else ()))
    one_folder = len(inputs) == 1 and inputs[0].is_dir()
    found: dict[Path, Path] = {}
    for path, name in zip(named, [Path()] if one_folder else _distinct_names(named), strict=True):
        if not path.is_dir() or is_clip(path):
            found[path] = name
        elif not same_file(path, output):
            found |= {inner: name / inner.relative_to(path) for inner in _walk(path, recursive, output)}
    pictures = [path for path in found if is_image(path)]
    folders = sum(path.is_dir() for path in found)
    clips = [path for path in found if is_clip(path)]
    if not pictures and clips:
        raise InputError(f"{clips[0]} is a clip, whose frames are no stills; give each clip to a command of its own")
    if not pictures:
        hint = "name a folder inside, or give --recursive" if folders else f"give {FORMAT_NAMES} files"
        raise InputError(f"there are no pictures in {', '.join(map(str, inputs[:3]))}; {hint}")
    names = _unique([_writable(found[path]) for path in pictures])
    jobs = [(path, output / name) for path, name in zip(pictures, names, strict=True)]
    return Batch(jobs, len(found) - len(pictures) - folders, folders - len(clips), len(clips))


def _expand(path: Path) -> list[Path]:
    """Windows' shells leave wildcards to the program. As there, square brackets are only characters."""
    if path.exists():
        return [path]
    matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207  Path.glob takes no absolute one
    if not matches:
        raise InputError(f"{path} does not exist; give a picture, a folder, or a wildcard that matches some")
    return sorted(map(Path, matches))


def _walk(folder: Path, recursive: bool, output: Path) -> Iterator[Path]:
    """Files, and the folders that are not entered. Earlier results in `output` are never inputs."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or (path.is_dir() and same_file(path, output)):
            continue
        if recursive and path.is_dir() and not path.is_symlink() and not is_clip(path):
            yield from _walk(path, recursive, output)
        else:
            yield path


def _distinct_names(paths: Sequence[Path]) -> list[Path]:
    """Each one's name. If two are alike, all get as many of their folders as tell them apart."""
    parts = [Path(os.path.normpath(path.absolute())).parts[1:] for path in paths]
    kept = 1
    while kept < max(map(len, parts)) and len({each[-kept:] for each in parts}) < len(parts):
        kept += 1
    return [Path(*each[-kept:]) for each in parts]


def _writable(name: Path) -> Path:
    kind = FORMATS.get(name.suffix.lower())
    return name.with_suffix(FALLBACK_SUFFIX) if kind and not kind.samples else name


def _unique(names: Sequence[Path]) -> Iterator[Path]:
    """Windows and macOS take names that differ in case or accents' encoding for the same file."""
    taken = set()
    for wanted in names:
        name, number = wanted, 1
        while (folded := unicodedata.normalize("NFC", str(name)).casefold()) in taken:
            number += 1
            name = wanted.with_stem(f"{wanted.stem} ({number})")
        taken.add(folded)
        yield name
