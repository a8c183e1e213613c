// What both kinds of lighting start from: a surface's place, its material and the sun's shadow maps.
#include "motion.glsl"
uniform sampler2DArray materials;
uniform sampler2DShadow shadow_map, prop_shadow_map;
uniform mat4 to_sun, props_to_sun;
uniform bool lively;
uniform vec3 sun, eye;
uniform float mip_bias, anisotropy, fog, exposure;
in vec3 world_position, world_normal, texture_position, surface_tint;
in vec4 clip_now, clip_before;
layout(location = 0) out vec4 colour;

// Anisotropic filtering of our own: drivers differ in theirs, and a software one can take minutes over a frame.
vec4 filtered_material() {
    if (anisotropy == 1.0) return texture(materials, texture_position, mip_bias);
    vec2 along_x = dFdx(texture_position.xy) * exp2(mip_bias), along_y = dFdy(texture_position.xy) * exp2(mip_bias);
    vec2 major = length(along_x) > length(along_y) ? along_x : along_y;
    float taps = clamp(round(length(major) / (min(length(along_x), length(along_y)) + 1e-9)), 1.0, anisotropy);
    float level = log2(length(major) / taps * float(textureSize(materials, 0).x) + 1e-9);
    vec4 sum = vec4(0);
    for (float tap = 0.5; tap < taps; tap++)
        sum += textureLod(materials, texture_position + vec3(major * (tap / taps - 0.5), 0), level);
    return sum / taps;
}
