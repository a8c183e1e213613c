"""Whole programs of a few dozen lines that put the upscaler in a render loop."""
