"""Temporal models in PyTorch: the reference that the kernels are checked against, and training on clips."""
