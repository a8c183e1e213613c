"""Kernels shaped for CPUs: one core to a strip of rows, in explicit vectors."""
