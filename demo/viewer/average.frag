#version 330
// Averages squares of `factor` pixels a side. HDR is averaged as c / (1 + c), so that highlights are anti-aliased.
uniform sampler2D large;
uniform int factor;
uniform bool hdr;
out vec4 colour;

void main() {
    vec3 mean = vec3(0);
    for (int i = 0; i < factor * factor; i++) {
        vec3 rgb = texelFetch(large, ivec2(gl_FragCoord.xy) * factor + ivec2(i % factor, i / factor), 0).rgb;
        mean += (hdr ? rgb / (1.0 + rgb) : rgb) / float(factor * factor);
    }
    colour = vec4(hdr ? mean / (1.0 - mean) : mean, 1);
}
