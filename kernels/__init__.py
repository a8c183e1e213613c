"""OpenCL C sources, one operation to a file."""
