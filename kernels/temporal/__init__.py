"""The arithmetic of temporal upscaling, which both shapes of kernel share."""
