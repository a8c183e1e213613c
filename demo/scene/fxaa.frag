#version 330
// Post-process anti-aliasing in the manner of FXAA: a short blur along the edge that the luma gradient shows.
uniform sampler2D jagged;
uniform bool hdr;  // it is filtered as c / (1 + c)
in vec2 screen;
out vec4 colour;

vec3 at(vec2 offset) {
    vec3 rgb = texture(jagged, screen * 0.5 + 0.5 + offset / vec2(textureSize(jagged, 0))).rgb;
    return hdr ? rgb / (1.0 + rgb) : rgb;
}

float luma(vec3 rgb) { return dot(rgb, vec3(0.299, 0.587, 0.114)); }

vec3 smoothed() {
    vec3 centre = at(vec2(0));
    vec4 corners = vec4(luma(at(vec2(-0.5, -0.5))), luma(at(vec2(0.5, -0.5))),
                        luma(at(vec2(-0.5, 0.5))), luma(at(vec2(0.5))));
    float low = min(luma(centre), min(min(corners.x, corners.y), min(corners.z, corners.w)));
    float high = max(luma(centre), max(max(corners.x, corners.y), max(corners.z, corners.w)));
    if (high - low < max(0.05, high / 8.0)) return centre;
    vec2 along = normalize(vec2(dot(corners, vec4(-1, -1, 1, 1)), dot(corners, vec4(1, -1, 1, -1))) + 1e-5);
    vec2 reach = clamp(along / (8.0 * min(abs(along.x), abs(along.y)) + 1e-3), -2.0, 2.0);
    vec3 near = (at(0.5 * along) + at(-0.5 * along)) / 2.0;
    vec3 wide = near / 2.0 + (at(2.0 * reach) + at(-2.0 * reach)) / 4.0;
    return luma(wide) < low || luma(wide) > high ? near : wide;
}

void main() {
    vec3 rgb = smoothed();
    colour = vec4(hdr ? rgb / (1.0 - rgb) : rgb, 1);
}
