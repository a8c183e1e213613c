"""Finding a model by its shipped name or its path."""

import os
from importlib.resources import files
from pathlib import Path

from ..errors import ModelError
from .file import read_model
from .graph import Model

DEFAULT_MODEL = "balanced"
TEMPORAL_MODEL = "temporal-balanced"  # the default where there are jitter and motion

ModelSource = str | os.PathLike[str] | Model


def shipped_models() -> dict[str, Path]:
    folder = Path(str(files("rsr_runtime.weights")))
    return dict(sorted((path.stem, path) for path in folder.glob("*.safetensors")))


def load_model(source: ModelSource = DEFAULT_MODEL) -> Model:
    if isinstance(source, Model):
        return source
    shipped = shipped_models()
    path = shipped.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.is_file():
        raise ModelError(f"there is no model {str(source)!r}; give a model file or one of: {', '.join(shipped)}")
    return read_model(path)
