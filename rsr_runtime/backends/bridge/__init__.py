"""OpenCL kernels for GL textures, where GL itself has no compute shaders or only slow ones."""
