#version 330
uniform float exposure;
in vec2 corner;
flat in vec4 paint;
flat in float softness;
out vec4 colour;

void main() {
    colour = paint * vec4(vec3(sqrt(exposure)), 1) * smoothstep(0.0, softness, 1.0 - length(corner));
}
