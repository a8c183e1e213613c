#version 330
// The sum of squared errors in each square of `block` output pixels a side.
#include "filters.glsl"
uniform sampler2D picture, truth;
uniform bool bicubic;
uniform int block;
out float sum;

void main() {
    sum = 0.0;
    for (int i = 0; i < block * block; i++) {
        vec2 uv = (floor(gl_FragCoord.xy) * float(block) + vec2(i % block, i / block) + 0.5) / size;
        vec3 error = filtered(picture, uv, bicubic) - filtered(truth, uv, false);
        if (max(uv.x, uv.y) < 1.0) sum += dot(error, error);
    }
}
