"""The demo scene, the frame viewer, and short examples of integration."""
