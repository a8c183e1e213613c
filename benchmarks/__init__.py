"""Speed and quality beside the peers. Run from a checkout: python -m benchmarks.speed, python -m benchmarks.quality."""
