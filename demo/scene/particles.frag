#version 330
uniform float exposure;
uniform bool modern;
in vec2 corner;
flat in vec4 paint;
flat in float softness;
out vec4 colour;

void main() {
    bool spark = softness < 1.0;
    vec3 at_dusk = spark ? 25.0 * paint.rgb * paint.rgb * paint.rgb : vec3(0.25, 0.18, 0.18);
    vec3 light = modern ? exposure * at_dusk : vec3(sqrt(exposure));
    colour = paint * vec4(light, 1) * smoothstep(0.0, softness, 1.0 - length(corner));
}
