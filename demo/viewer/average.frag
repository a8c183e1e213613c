#version 330
// Averages squares of `factor` pixels a side.
uniform sampler2D large;
uniform int factor;
out vec4 colour;

void main() {
    colour = vec4(0);
    for (int i = 0; i < factor * factor; i++)
        colour += texelFetch(large, ivec2(gl_FragCoord.xy) * factor + ivec2(i % factor, i / factor), 0);
    colour /= float(factor * factor);
}
