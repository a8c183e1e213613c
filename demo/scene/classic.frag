#version 330
// Classic lighting: daylight, written in 8 bits as the display shows it.
#include "surface.glsl"

const vec3 SUNLIGHT = vec3(1.25, 1.1, 0.88), SKYLIGHT = vec3(0.4, 0.47, 0.6), BOUNCE = vec3(0.3, 0.27, 0.22);
const vec3 HAZE = vec3(0.64, 0.74, 0.86);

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
