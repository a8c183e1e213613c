// Copies one picture for sdk/src/record.c: top row first, and as a clip's file holds it.
//
// Inputs   first; second is the depth beside motion, and the transparency mask beside the reactive one

layout(binding = BINDING(0, 1)) uniform highp sampler2D first;
layout(binding = BINDING(1, 2)) uniform highp sampler2D second;
layout(std430, binding = BINDING(0, 3)) restrict buffer readback_block { uint readback[]; };

// frame.record_as
#define AS_BYTES 0
#define AS_SHORTS 1
#define AS_HALVES 2
#define AS_FLOAT 3
#define AS_MOTION 4
#define AS_MASK 5

vec4 stored_colour(vec4 pixel) {
    vec3 encoded = mix(1.055 * pow(max(pixel.xyz, 0.0), vec3(1.0 / 2.4)) - 0.055, 12.92 * pixel.xyz, step(pixel.xyz, vec3(0.0031308)));
    return bounded4(vec4(frame.record_srgb == 1 ? encoded : pixel.xyz, ALPHA == NO_ALPHA ? 1.0 : pixel.w), BRIGHTEST);
}

// As frames/camera_motion.py gives it.
vec2 camera_motion(vec2 place, float depth) {
    vec2 to_pixels = vec2(frame.width, -frame.height) / 2.0;
    vec2 here = (place + 0.5 - vec2(frame.jitter_x, frame.jitter_y)) / to_pixels + vec2(-1, 1);
    vec4 terms = vec4(here, DEPTH_KIND == STANDARD ? 1.0 - depth : DEPTH_KIND == REVERSED ? depth : 1.0 / depth, 1);
    float x = dot(terms, vec4(frame.last_x_by_x, frame.last_x_by_y, frame.last_x_by_depth, frame.last_x_by_one));
    float y = dot(terms, vec4(frame.last_y_by_x, frame.last_y_by_y, frame.last_y_by_depth, frame.last_y_by_one));
    float w = dot(terms, vec4(frame.last_w_by_x, frame.last_w_by_y, frame.last_w_by_depth, frame.last_w_by_one));
    return (w > 0.0 ? clamp(vec2(x, y) / w - here, -4.0, 4.0) : vec2(4)) * to_pixels;
}

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID.xy), texel = ivec2(place.x, frame.source_y + place.y * frame.row_step);
    if (place.x >= frame.width || place.y >= frame.height) return;
    vec4 pixel = vec4(0), colour;
    if (frame.record_as != AS_MOTION || HAS_MOTION == 1) pixel = texelFetch(first, texel, 0);
    colour = stored_colour(pixel);
    uvec2 words = floatBitsToUint(pixel.xy);
    if (frame.record_as == AS_BYTES) words.x = packUnorm4x8(colour);
    if (frame.record_as == AS_SHORTS) words = uvec2(packUnorm2x16(colour.xy), packUnorm2x16(colour.zw));
    if (frame.record_as == AS_HALVES) words = uvec2(packHalf2x16(colour.xy), packHalf2x16(colour.zw));
    if (frame.record_as == AS_MASK) words.x = floatBitsToUint(bounded(both_masks(pixel.x, texelFetch(second, texel, 0).x), 1.0));
    if (frame.record_as == AS_MOTION) {
        vec2 moved = pixel.xy * vec2(frame.motion_scale_x, frame.motion_scale_y) + vec2(frame.motion_offset_x, frame.motion_offset_y);
        if (HAS_MOTION == 0) moved = camera_motion(vec2(place), texelFetch(second, texel, 0).x);
        words = floatBitsToUint(moved);
    }
    int index = place.y * frame.width + place.x;
    if (frame.record_as == AS_SHORTS || frame.record_as == AS_HALVES || frame.record_as == AS_MOTION) {
        readback[2 * index] = words.x;
        readback[2 * index + 1] = words.y;
    } else {
        readback[index] = words.x;
    }
}
