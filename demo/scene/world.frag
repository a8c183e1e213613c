#version 330
uniform sampler2DArray materials;
uniform sampler2DShadow shadow_map;
uniform mat4 to_sun;
uniform vec3 sun, eye;
uniform float mip_bias, fog, exposure;
in vec3 world_position, world_normal, texture_position, surface_tint;
out vec4 colour;

const vec3 SUNLIGHT = vec3(1.25, 1.1, 0.88), SKYLIGHT = vec3(0.4, 0.47, 0.6), BOUNCE = vec3(0.3, 0.27, 0.22);
const vec3 HAZE = vec3(0.64, 0.74, 0.86);

void main() {
    vec4 material = texture(materials, texture_position, mip_bias);
    if (material.a < 0.5) discard;
    vec3 normal = normalize(world_normal), to_eye = eye - world_position;
    vec3 in_shadow_map = (to_sun * vec4(world_position + 0.05 * normal + 0.03 * sun, 1)).xyz * 0.5 + 0.5;
    float lit = texture(shadow_map, in_shadow_map) * max(dot(normal, sun), 0.0);
    float gloss = 0.12 * pow(max(dot(normal, normalize(normalize(to_eye) + sun)), 0.0), 40.0);
    vec3 albedo = material.rgb * surface_tint;
    vec3 light = (albedo * albedo + gloss) * lit * SUNLIGHT + albedo * albedo * mix(BOUNCE, SKYLIGHT, normal.y * 0.5 + 0.5);
    colour = vec4(sqrt(exposure * mix(HAZE, light, exp(-0.4 * fog * length(to_eye)))), 1);
}
