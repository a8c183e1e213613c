#version 330
// Post-process anti-aliasing in the manner of FXAA: a short blur along the edge that the luma gradient shows.
uniform sampler2D jagged;
in vec2 screen;
out vec4 colour;

vec3 at(vec2 offset) { return texture(jagged, screen * 0.5 + 0.5 + offset / vec2(textureSize(jagged, 0))).rgb; }
float luma(vec3 rgb) { return dot(rgb, vec3(0.299, 0.587, 0.114)); }

void main() {
    vec3 centre = at(vec2(0));
    vec4 corners = vec4(luma(at(vec2(-0.5, -0.5))), luma(at(vec2(0.5, -0.5))),
                        luma(at(vec2(-0.5, 0.5))), luma(at(vec2(0.5))));
    float low = min(luma(centre), min(min(corners.x, corners.y), min(corners.z, corners.w)));
    float high = max(luma(centre), max(max(corners.x, corners.y), max(corners.z, corners.w)));
    colour = vec4(centre, 1);
    if (high - low < max(0.05, high / 8.0)) return;
    vec2 along = normalize(vec2(dot(corners, vec4(-1, -1, 1, 1)), dot(corners, vec4(1, -1, 1, -1))) + 1e-5);
    vec2 reach = clamp(along / (8.0 * min(abs(along.x), abs(along.y)) + 1e-3), -2.0, 2.0);
    vec3 near = (at(0.5 * along) + at(-0.5 * along)) / 2.0;
    vec3 wide = near / 2.0 + (at(2.0 * reach) + at(-2.0 * reach)) / 4.0;
    colour.rgb = luma(wide) < low || luma(wide) > high ? near : wide;
}
