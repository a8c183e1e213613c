#version 330
#include "motion.glsl"
#include "dusk.glsl"
uniform mat4 from_screen, camera_now, camera_before;
uniform float time, exposure;
uniform bool modern;
uniform vec3 sun;
in vec2 screen;
layout(location = 0) out vec4 colour;

// One to each cell of a lattice that the sky's sphere cuts through.
float star(vec3 ray) {
    const float CELLS = 36.0;
    vec3 cell = floor(ray * CELLS);
    vec3 chance = fract(sin(cell * mat3(12.9, 78.2, 37.7, 39.3, 11.1, 83.2, 73.2, 52.2, 9.2)) * 437.5);
    float away = distance(ray, normalize(cell + 0.25 + 0.5 * chance));
    return away < 0.0005 + 0.0015 * pow(chance.x, 4.0) ? 0.3 + 4.0 * chance.y * chance.y : 0.0;
}

vec3 evening(vec3 ray, float cover) {
    vec3 clear = dusk(ray, sun) + star(ray) * smoothstep(0.1, 0.4, ray.y);
    if (dot(ray, sun) > 0.9998) clear = vec3(900, 450, 180);
    return mix(clear, 1.5 * dusk(ray * vec3(1, 0.6, 1), sun), cover);
}

void main() {
    vec4 far = from_screen * vec4(screen, 1, 1);
    vec3 ray = normalize(far.xyz / far.w);
    float height = max(ray.y, 0.0), cloud = 0.0;
    vec2 place = ray.xz / (height + 0.25) * 1.6 + 0.02 * time;
    for (float weight = 0.5; weight > 0.05; weight *= 0.5) {
        cloud += weight * sin(place.x + 1.3 * sin(place.y));
        place = mat2(1.6, 1.2, -1.2, 1.6) * place + 1.7;
    }
    vec3 sky = mix(vec3(0.64, 0.74, 0.86), vec3(0.1, 0.27, 0.68), sqrt(height));
    float cover = smoothstep(0.15, 0.7, cloud) * min(4.0 * height, 1.0);
    if (modern) colour = vec4(exposure * evening(ray, cover), 1);
    else colour = vec4(sqrt(exposure * mix(sky, vec3(0.93), cover)), 1);
    write_motion(camera_now * far, camera_before * far);  // a sky with no vectors smears as the camera turns
}
