#version 330
#include "motion.glsl"
uniform mat4 from_screen, camera_now, camera_before;
uniform float time, exposure;
in vec2 screen;
layout(location = 0) out vec4 colour;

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
    colour = vec4(sqrt(exposure * mix(sky, vec3(0.93), smoothstep(0.15, 0.7, cloud) * min(4.0 * height, 1.0))), 1);
    write_motion(camera_now * far, camera_before * far);  // a sky with no vectors smears as the camera turns
}
