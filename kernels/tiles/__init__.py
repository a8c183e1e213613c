"""Kernels shaped for GPUs: one work-group to a tile. GLSL compiles these files too."""
