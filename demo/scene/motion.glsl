// The velocity buffer: where the surface was in the last frame, less where it is now, in render pixels.
uniform vec2 render_size;
layout(location = 1) out vec2 motion;

// Both places are in clip space, with no jitter. A surface that was behind the eye gets a vector that leaves the frame.
void write_motion(vec4 now, vec4 before) {
    vec2 step = before.w > 0.0 ? before.xy / before.w - now.xy / now.w : vec2(4);
    motion = clamp(step, -4.0, 4.0) * 0.5 * render_size;
}
