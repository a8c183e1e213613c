#version 330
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

const vec3 SUNLIGHT = vec3(1.25, 1.1, 0.88), SKYLIGHT = vec3(0.4, 0.47, 0.6), BOUNCE = vec3(0.3, 0.27, 0.22);
const vec3 HAZE = vec3(0.64, 0.74, 0.86);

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

void main() {
    vec4 material = filtered_material();
    if (material.a < 0.5) discard;
    vec3 normal = normalize(world_normal), to_eye = eye - world_position;
    vec4 lifted = vec4(world_position + 0.05 * normal + 0.03 * sun, 1);
    float lit = texture(shadow_map, (to_sun * lifted).xyz * 0.5 + 0.5) * max(dot(normal, sun), 0.0);
    if (lively) lit *= texture(prop_shadow_map, (props_to_sun * lifted).xyz * 0.5 + 0.5);
    float gloss = 0.12 * pow(max(dot(normal, normalize(normalize(to_eye) + sun)), 0.0), 40.0);
    vec3 albedo = material.rgb * surface_tint;
    vec3 ambient = mix(BOUNCE, SKYLIGHT, normal.y * 0.5 + 0.5);
    vec3 light = (albedo * albedo + gloss) * lit * SUNLIGHT + albedo * albedo * ambient;
    colour = vec4(sqrt(exposure * mix(HAZE, light, exp(-0.4 * fog * length(to_eye)))), 1);
    write_motion(clip_now, clip_before);
}
