"""What the GPU kernels cost, counted from real compilers' code with no GPU: python -m benchmarks.shader_cost."""
