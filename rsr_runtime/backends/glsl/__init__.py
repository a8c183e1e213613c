"""The GLSL back end. Importing it loads no OpenCL."""
