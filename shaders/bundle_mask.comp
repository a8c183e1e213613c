// A reactive mask, from how much the transparent things changed each pixel. sdk/include/rsr.h has its settings.

layout(binding = BINDING(0, 1)) uniform highp sampler2D opaque;
layout(binding = BINDING(1, 2)) uniform highp sampler2D source;
#ifdef GL_ES
layout(rgba8, binding = BINDING(0, 3)) writeonly uniform highp image2D mask;
#else
layout(r8, binding = BINDING(0, 3)) writeonly uniform highp image2D mask;
#endif

vec3 shown(vec4 pixel) {
    vec3 colour = bounded4(pixel, BRIGHTEST).xyz;
    return HDR == 1 ? colour / (1.0 + colour) : colour;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (texel.x >= frame.width || texel.y >= frame.height) return;
    vec3 changes = abs(shown(texelFetch(source, texel, 0)) - shown(texelFetch(opaque, texel, 0)));
    float change = frame.mask_scale * max(changes.x, max(changes.y, changes.z));
    if (frame.mask_threshold > 0.0) change = step(frame.mask_threshold, change);
    imageStore(mask, texel, vec4(min(change, frame.mask_most)));
}
