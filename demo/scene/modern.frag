#version 330
// Modern lighting: linear HDR at dusk, with gloss, lamps, emitters, noisy soft shadows and dithered transparency.
#include "surface.glsl"
#include "dusk.glsl"
const int LAMPS = 10;  // as in lights.py
uniform vec3 lamp_places[LAMPS], lamp_lights[LAMPS];
uniform float glow, opacity;
uniform int frame_number;   // moves the noise
uniform int supersampling;  // above 1, squares of so many pixels a side are to be averaged

const float COBBLES = 0.0, TILES = 5.0, PAINT = 7.0, WINDOW = 8.0, SIGNS = 9.0;  // as in materials.py
const vec3 SUNLIGHT = vec3(2.6, 1.25, 0.5), SKYLIGHT = vec3(0.08, 0.11, 0.22), BOUNCE = vec3(0.04, 0.035, 0.04);
const vec3 ROOM_LIGHT = vec3(2.2, 0.9, 0.2);
const float TAU = 6.2831853, GOLDEN = 0.618034, PENUMBRA = 0.09;  // metres

// Two values from 0 to 1. Every square that is to be averaged gets the same even spread, so the truth has no noise.
vec2 noise() {
    if (supersampling > 1) {
        ivec2 place = ivec2(gl_FragCoord.xy) % supersampling;
        float rank = float((place.x + place.y) % supersampling * supersampling + place.y);
        return vec2((rank + 0.5) / float(supersampling * supersampling), fract(rank * GOLDEN));
    }
    float frame = float(frame_number & 63);
    float lattice = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)) + GOLDEN * frame);
    float gradient = fract(dot(gl_FragCoord.xy + 5.588238 * frame, vec2(0.06711056, 0.00583715)));
    return vec2(lattice, fract(52.982919 * gradient));  // the R2 lattice, and interleaved gradient noise
}

// A frame takes one tap of the sun's disc, and leaves the averaging to the upscaler.
float sunlit(vec3 normal, vec2 chance) {
    vec3 across = normalize(cross(sun, vec3(0, 1, 0))), up = cross(across, sun);
    float taps = supersampling > 1 ? 3.0 : 1.0, lit = 0.0;
    for (float tap = 0.0; tap < taps; tap++) {
        float turn = TAU * (chance.y + tap / taps), reach = PENUMBRA * sqrt(chance.x);
        vec3 aside = reach * (cos(turn) * across + sin(turn) * up);
        vec4 place = vec4(world_position + (0.05 + PENUMBRA) * normal + aside, 1);
        float past_props = lively ? texture(prop_shadow_map, (props_to_sun * place).xyz * 0.5 + 0.5) : 1.0;
        lit += past_props * texture(shadow_map, (to_sun * place).xyz * 0.5 + 0.5);
    }
    return lit / taps;
}

// The slope of the ground's texture, taking brighter for higher.
vec3 bump() {
    vec3 reach = vec3(1.5 / float(textureSize(materials, 0).x), 0, 0);
    float here = texture(materials, texture_position, mip_bias).g;
    float east = texture(materials, texture_position + reach.xyz, mip_bias).g;
    float south = texture(materials, texture_position + reach.yxz, mip_bias).g;
    return vec3(here - east, 0, here - south);
}

// Lambert's diffuse light, and a GGX highlight.
vec3 reflected(vec3 albedo, float roughness, vec3 normal, vec3 view, vec3 to_light) {
    vec3 halfway = normalize(view + to_light);
    float width = pow(roughness, 4.0), facing = max(dot(normal, halfway), 0.0);
    float along = clamp(dot(view, halfway), 0.45, 1.0);  // or leaves would blaze against the sun
    float falloff = facing * facing * (width - 1.0) + 1.0, fresnel = 0.04 + 0.96 * pow(1.0 - along, 5.0);
    return (albedo + fresnel * width / (4.0 * falloff * falloff * along * along)) * max(dot(normal, to_light), 0.0);
}

vec3 emitted(float kind, vec3 albedo) {
    if (kind == SIGNS) return 1.2 * albedo;
    if (kind != WINDOW) return glow * surface_tint;
    float storey = floor(world_position.y / 2.6), at_home = sin(40.0 * world_normal.x + 2.3 * storey);
    return ROOM_LIGHT * smoothstep(-0.4, 0.6, at_home) * (1.0 - smoothstep(0.25, 0.6, albedo.r));  // the bars stay dark
}

void main() {
    vec4 material = filtered_material();
    vec3 slope = bump();
    vec2 chance = noise();
    if (material.a < 0.5 || opacity < chance.x) discard;

    float kind = round(texture_position.z);
    float roughness = kind == COBBLES ? 0.3 : kind == PAINT || kind == WINDOW ? 0.25 : kind == TILES ? 0.4 : 0.8;
    vec3 flat_normal = normalize(world_normal), view = normalize(eye - world_position);
    vec3 normal = kind == COBBLES ? normalize(flat_normal + 1.2 * slope) : flat_normal;
    vec3 albedo = pow(material.rgb * surface_tint, vec3(2.2)) * (kind == COBBLES ? 0.6 : 1.0);  // they are wet

    float mirror = (1.0 - roughness) * (1.0 - roughness) * (0.04 + pow(max(1.0 - abs(dot(normal, view)), 0.0), 5.0));
    vec3 light = emitted(kind, albedo) + mirror * dusk(reflect(-view, normal), sun);
    light += albedo * mix(BOUNCE, SKYLIGHT, normal.y * 0.5 + 0.5);
    light += SUNLIGHT * sunlit(flat_normal, chance) * reflected(albedo, roughness, normal, view, sun);
    for (int lamp = 0; lamp < LAMPS; lamp++) {
        vec3 to_lamp = lamp_places[lamp] - world_position;
        vec3 arriving = lamp_lights[lamp] / (dot(to_lamp, to_lamp) + 0.1);
        light += arriving * reflected(albedo, roughness, normal, view, normalize(to_lamp));
    }
    colour = vec4(exposure * mix(SKYLIGHT, light, exp(-0.4 * fog * distance(eye, world_position))), 1);
    write_motion(clip_now, clip_before);
}
