"""PyTorch networks and their training. Nothing outside this package imports torch."""
