"""The GLSL back end."""
