#version 330
uniform mat4 to_screen;
in vec3 position, normal, texel, tint;
out vec3 world_position, world_normal, texture_position, surface_tint;

void main() {
    world_position = position;
    world_normal = normal;
    texture_position = texel;
    surface_tint = tint;
    gl_Position = to_screen * vec4(position, 1);
}
