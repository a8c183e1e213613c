#version 330
uniform mat4 to_screen;                  // with jitter
uniform mat4 camera_now, camera_before;  // without
uniform mat4 pose_now, pose_before;
uniform vec2 times;                      // now, and of the last frame
uniform float wind, scroll;
in vec3 position, normal, texel, tint;
out vec3 world_position, world_normal, texture_position, surface_tint;
out vec4 clip_now, clip_before;

const float LEAVES = 10.0, GRASS = 11.0;  // as in materials.py

vec4 placed(mat4 pose, float time) {
    float give = texel.z == LEAVES ? 0.08 : texel.z == GRASS ? 0.2 * position.y : 0.0;
    vec3 gust = sin(time * vec3(2.1, 3.3, 2.7) + position.zxy * 1.9 + position.yzx) * vec3(1, 0.4, 1);
    return pose * vec4(position + wind * give * gust, 1);
}

void main() {
    vec4 place = placed(pose_now, times.x);
    world_position = place.xyz;
    world_normal = mat3(pose_now) * normal;
    texture_position = texel + vec3(fract(scroll * times.x), 0, 0);  // scrolling has no vectors
    surface_tint = tint;
    clip_now = camera_now * place;
    clip_before = camera_before * placed(pose_before, times.y);
    gl_Position = to_screen * place;
}
