"""Whole programs that put the upscaler in a render loop."""
