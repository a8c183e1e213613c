"""The model file: one .safetensors with the graph in its metadata. Reading it runs no code from it."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from ..data.files import write_file
from ..errors import ModelError
from .graph import Model, Node

FORMAT_VERSION = 3
NAME_LISTS = ("features", "controls", "precisions")  # new in format 3
MAX_FILE_BYTES = 64 << 20

T = TypeVar("T")


def write_model(model: Model, path: Path) -> None:
    write_file(path, model_bytes(model))


def read_model(path: Path) -> Model:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, the limit for a model file; check the path")
    return model_from_bytes(path.read_bytes(), str(path))


def model_bytes(model: Model) -> bytes:
    nodes = [
        {"name": n.name, "op": n.op, "inputs": n.inputs, "activation": n.activation, "factor": n.factor}
        for n in model.nodes
    ]
    fields = {name: getattr(model, name) for name in ("inputs", "border", "task", "description", *NAME_LISTS)}
    graph = json.dumps(fields | {"sharpness": float(model.sharpness), "nodes": nodes})
    tensors = {f"{n.name}.{key}": np.ascontiguousarray(array) for n in model.nodes for key, array in n.weights.items()}
    metadata = {"rsr_format_version": str(FORMAT_VERSION), "graph": graph, "sha256": checksum(graph, tensors)}
    return safetensors.numpy.save(tensors, metadata)


def model_from_bytes(content: bytes, origin: str = "the model") -> Model:
    try:
        entries = safetensors.deserialize(content)
        metadata = _metadata(content)
        version = int(metadata.get("rsr_format_version", 0))
        if 1 <= version <= FORMAT_VERSION:
            return _checked_model(version, metadata, dict(entries))
    except (safetensors.SafetensorError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelError(f"{origin} is damaged or not a model file ({reason}); copy or train it again") from None
    if version > FORMAT_VERSION:
        raise ModelError(f"{origin} has format {version}, and this release reads {FORMAT_VERSION}; upgrade rsr-runtime")
    raise ModelError(f"{origin} holds weights but no graph; if it is a SYENet checkpoint, convert it with 'rsr import'")


def checksum(graph: str, tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(graph.encode())
    for key in sorted(tensors):
        digest.update(key.encode() + np.array(tensors[key].shape, "<i8").tobytes() + tensors[key].tobytes())
    return digest.hexdigest()


def _metadata(content: bytes) -> dict[str, str]:
    """safetensors gives it only for a path. It has checked the header by now."""
    length = int.from_bytes(content[:8], "little")
    return dict(json.loads(content[8 : 8 + length]).get("__metadata__") or {})


def _checked_model(version: int, metadata: dict[str, str], entries: dict[str, Any]) -> Model:
    if any(entry["dtype"] != "F32" for entry in entries.values()):
        raise ModelError("its weights are not float32")
    tensors = {key: np.frombuffer(entry["data"], "<f4").reshape(entry["shape"]) for key, entry in entries.items()}
    text = metadata.get("graph", "")
    if (version >= 3 or "sha256" in metadata) and metadata.get("sha256") != checksum(text, tensors):
        raise ModelError("its checksum is wrong")
    graph = json.loads(text)
    lists = {key: _names(graph, key) for key in NAME_LISTS} if version >= 3 else {}
    model = _parse(graph, tensors, lists)
    if version == 1 and model.temporal:
        raise ModelError("format 1 holds no temporal models")
    return model


def _parse(graph: Any, tensors: dict[str, np.ndarray], lists: dict[str, tuple[str, ...]]) -> Model:
    weights: dict[str, dict[str, np.ndarray]] = {}
    for key, array in tensors.items():
        owner, _, role = key.rpartition(".")
        weights.setdefault(owner, {})[role] = array
    nodes = tuple(
        Node(
            name=_field(entry, "name", str),
            op=_field(entry, "op", str),
            inputs=_names(entry, "inputs"),
            weights=weights.pop(entry["name"], {}),
            activation=_field(entry, "activation", str),
            factor=_field(entry, "factor", int),
        )
        for entry in _field(graph, "nodes", list)
    )
    if weights:
        raise ModelError(f"the weights of {next(iter(weights))[:80]!r} belong to no node")
    return Model(
        inputs=_names(graph, "inputs"),
        nodes=nodes,
        border=_field(graph, "border", str),
        task=_field(graph, "task", str),
        sharpness=_field(graph, "sharpness", float),
        description=_field(graph, "description", str),
        **lists,
    )


def _field(entry: Any, key: str, kind: type[T]) -> T:
    value = entry.get(key) if isinstance(entry, dict) else None
    if kind is float and type(value) is int and value in (0, 1):  # other JSON writers drop the ".0"
        value = float(value)
    if type(value) is not kind:
        raise ModelError(f"'{key}' is missing or is no {kind.__name__}")
    return value


def _names(entry: Any, key: str) -> tuple[str, ...]:
    names = _field(entry, key, list)
    if not all(isinstance(name, str) for name in names):
        raise ModelError(f"'{key}' is not a list of names")
    return tuple(names)
