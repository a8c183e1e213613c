"""The model file: one .safetensors with the graph in its metadata. Reading it runs no code from it."""

import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from ..data.files import write_file
from ..errors import ModelError
from .graph import Model, Node

FORMAT_VERSION = 2
MAX_FILE_BYTES = 64 << 20

T = TypeVar("T")


def write_model(model: Model, path: Path) -> None:
    nodes = [
        {"name": n.name, "op": n.op, "inputs": n.inputs, "activation": n.activation, "factor": n.factor}
        for n in model.nodes
    ]
    graph = {
        "inputs": model.inputs,
        "border": model.border,
        "task": model.task,
        "sharpness": float(model.sharpness),
        "description": model.description,
        "nodes": nodes,
    }
    tensors = {f"{n.name}.{key}": np.ascontiguousarray(array) for n in model.nodes for key, array in n.weights.items()}
    metadata = {"rsr_format_version": str(_format_of(model)), "graph": json.dumps(graph)}
    write_file(path, safetensors.numpy.save(tensors, metadata))


def read_model(path: Path) -> Model:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, the limit for a model file; check the path")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            version = int(metadata.get("rsr_format_version", 0))
            if 1 <= version <= FORMAT_VERSION:
                keys = file.keys()
                if any(file.get_slice(key).get_dtype() != "F32" for key in keys):
                    raise ModelError("its weights are not float32")
                model = _parse(json.loads(metadata.get("graph", "")), {key: file.get_tensor(key) for key in keys})
                if version < _format_of(model):
                    raise ModelError(f"format {version} holds no temporal models")
                return model
    except (safetensors.SafetensorError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelError(f"{path} is damaged or not a model file ({reason}); copy or train it again") from None
    if version > FORMAT_VERSION:
        raise ModelError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}; upgrade rsr-runtime")
    raise ModelError(f"{path} holds weights but no graph; if it is a SYENet checkpoint, convert it with 'rsr import'")


def _format_of(model: Model) -> int:
    """The oldest format that holds the model, so that as many releases as possible read it."""
    return 2 if model.temporal else 1


def _parse(graph: Any, tensors: dict[str, np.ndarray]) -> Model:
    weights: dict[str, dict[str, np.ndarray]] = {}
    for key, array in tensors.items():
        owner, _, role = key.rpartition(".")
        weights.setdefault(owner, {})[role] = array
    nodes = tuple(
        Node(
            name=_field(entry, "name", str),
            op=_field(entry, "op", str),
            inputs=_names(entry),
            weights=weights.pop(entry["name"], {}),
            activation=_field(entry, "activation", str),
            factor=_field(entry, "factor", int),
        )
        for entry in _field(graph, "nodes", list)
    )
    if weights:
        raise ModelError(f"the weights of {next(iter(weights))[:80]!r} belong to no node")
    return Model(
        inputs=_names(graph),
        nodes=nodes,
        border=_field(graph, "border", str),
        task=_field(graph, "task", str),
        sharpness=_field(graph, "sharpness", float),
        description=_field(graph, "description", str),
    )


def _field(entry: Any, key: str, kind: type[T]) -> T:
    value = entry.get(key) if isinstance(entry, dict) else None
    if kind is float and type(value) is int and value in (0, 1):  # other JSON writers drop the ".0"
        value = float(value)
    if type(value) is not kind:
        raise ModelError(f"'{key}' is missing or is no {kind.__name__}")
    return value


def _names(entry: Any) -> tuple[str, ...]:
    names = _field(entry, "inputs", list)
    if not all(isinstance(name, str) for name in names):
        raise ModelError("'inputs' is not a list of names")
    return tuple(names)
