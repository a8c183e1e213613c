"""What a frame is: pixel formats, depth, limits, presets and jitter. Nothing here touches a device."""
