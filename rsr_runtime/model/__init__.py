"""A model: a graph of operations, its weights, and the file that holds both."""

from .builder import GraphBuilder
from .catalogue import DEFAULT_MODEL, TEMPORAL_MODEL, ModelSource, load_model, shipped_models
from .file import model_bytes, model_from_bytes, read_model, write_model
from .graph import Model, Node, Shape

__all__ = [
    "DEFAULT_MODEL",
    "TEMPORAL_MODEL",
    "GraphBuilder",
    "Model",
    "ModelSource",
    "Node",
    "Shape",
    "load_model",
    "model_bytes",
    "model_from_bytes",
    "read_model",
    "shipped_models",
    "write_model",
]
