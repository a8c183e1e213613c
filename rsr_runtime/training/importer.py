"""Official SYENet checkpoints as networks."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ..errors import ModelError
from ..model.file import MAX_FILE_BYTES
from ..model.graph import MAX_CHANNELS
from .syenet import Restorer, SyeNet, SyeNetX2, SyeNetX4

NESTINGS = ("params_ema", "params", "state_dict")


def import_checkpoint(path: Path) -> SyeNet:
    """Finds the task and the form from the keys."""
    state = _read_state(path)
    network = _network_for(state, path)
    expected = network.state_dict()
    for key, tensor in expected.items():
        if key not in state and not key.startswith("tail_warm.") and not key.endswith("num_batches_tracked"):
            raise ModelError(f"{path} lacks the key '{key}'; give a whole SYENet checkpoint")
        if key in state and state[key].shape != tensor.shape:
            raise ModelError(
                f"in {path}, '{key}' has shape {tuple(state[key].shape)}, and SYENet needs {tuple(tensor.shape)}"
            )
    if unknown := state.keys() - expected.keys():
        raise ModelError(f"{path} has the key {min(unknown)[:80]!r}, which SYENet does not; it is another network")
    network.load_state_dict(state, strict=False)
    return network.eval()


def _read_state(path: Path) -> dict[str, Tensor]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, far more than any SYENet; check the path")
    stored: Any
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".safetensors":
                stored = safetensors.torch.load_file(path)
            else:
                stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # an unpickler can raise anything on damaged input
        raise ModelError(
            f"{path} is damaged, or holds code besides weights; save the network's state_dict() alone"
        ) from None
    if isinstance(stored, Mapping):
        stored = next((stored[name] for name in NESTINGS if isinstance(stored.get(name), Mapping)), stored)
    if not isinstance(stored, Mapping) or not all(isinstance(value, Tensor) for value in stored.values()):
        raise ModelError(f"{path} is not a state dict; save the network's state_dict() alone")
    return {str(key).removeprefix("module."): value for key, value in stored.items()}


def _network_for(state: dict[str, Tensor], path: Path) -> SyeNet:
    form = "convrep" if any(".conv_out." in key for key in state) else "plain"
    key = "head.block2.conv.weight" if form == "convrep" else "head.block2.weight"
    if key not in state or state[key].ndim != 4:
        raise ModelError(f"{path} lacks the convolution '{key}'; give a SYENet checkpoint")
    bias = state.get("head.bias")
    width = bias.numel() if bias is not None and bias.numel() in range(4, MAX_CHANNELS // 4 + 1, 4) else 12
    if any(key.startswith("feature_extraction.") for key in state):
        return SyeNetX2(width, form)
    if any(key.startswith("headpre.") for key in state):
        return SyeNetX4(width, form)
    return Restorer("isp" if state[key].shape[1] == 4 else "lowlight", width, form)
