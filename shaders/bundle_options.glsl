// In a bundle this stands for options.glsl. What may change from frame to frame is in the uniform, so that one pipeline
// serves every frame. The rest is chosen at creation: as these constants, or in OpenGL as defines.

#ifdef VULKAN
layout(constant_id = 0) const int HDR = 0;
layout(constant_id = 1) const int SRGB = 0;
layout(constant_id = 2) const int ALPHA = 0;
layout(constant_id = 3) const int DEPTH_KIND = 0;
#endif

#define HAS_MOTION frame.has_motion
#define HAS_REACTIVE (frame.has_reactive | frame.has_transparency)
#define HAS_EXPOSURE frame.has_exposure
#define SHARPENED int(frame.sharpness > 0.0)

// The state's images are made for the display, and the output may be smaller.
#define STATE_CELLS(cells) vec2((ivec2(frame.state_width, frame.state_height) + 1) >> 1)
#define STATE_UV(uv, size) \
    min(uv, (1.0 - 0.5 / (size)) * vec2((ivec2(frame.out_width, frame.out_height) + 1) >> 1) / STATE_CELLS(size))

// Games set a transparency mask to 1 on whole surfaces, such as water, which must still average several frames.
float both_masks(float reactive_mask, float transparency_mask) {
    float strong = frame.has_reactive == 1 ? reactive_mask : 0.0;
    float weak = frame.has_transparency == 1 ? 0.25 * transparency_mask : 0.0;
    return weak > strong ? weak : strong;
}
