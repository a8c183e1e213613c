#version 330
uniform sampler2DArray materials;
in vec3 texture_position;

void main() {
    if (texture(materials, texture_position).a < 0.5) discard;
}
