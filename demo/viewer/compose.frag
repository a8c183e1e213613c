#version 330
// The two sides of the split, the magnifier, and the depth and error views.
uniform sampler2D left, right, native, depth;
uniform bvec2 bicubic;
uniform int view;                  // picture, depth, error
uniform vec2 window, size;         // in screen pixels, and the output's own
uniform vec4 area;                 // where the picture lies on the screen
uniform float split, zoom, scale;  // zoom 0 hides the magnifier
uniform vec2 pointer;
out vec4 colour;

vec3 texel(sampler2D picture, ivec2 place) {
    return texelFetch(picture, clamp(place, ivec2(0), textureSize(picture, 0) - 1), 0).rgb;
}

vec4 weights(float t, bool cubic) {
    if (!cubic) return vec4(0, 1.0 - t, t, 0);
    return 0.5 * vec4(((2.0 - t) * t - 1.0) * t, (3.0 * t - 5.0) * t * t + 2.0,
                      ((4.0 - 3.0 * t) * t + 1.0) * t, (t - 1.0) * t * t);
}

vec3 filtered(sampler2D picture, vec2 uv, bool cubic) {
    if (vec2(textureSize(picture, 0)) == size) return texel(picture, ivec2(uv * size));
    vec2 place = uv * vec2(textureSize(picture, 0)) - 0.5;
    vec4 across = weights(fract(place.x), cubic), down = weights(fract(place.y), cubic);
    vec3 sum = vec3(0);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            sum += down[i] * across[j] * texel(picture, ivec2(floor(place)) + ivec2(j - 1, i - 1));
    return sum;
}

vec3 shade(vec2 screen, bool on_left) {
    vec2 uv = (screen - area.xy) / area.zw;
    if (uv != clamp(uv, 0.0, 1.0)) return vec3(0.06);
    uv = (floor(uv * size) + 0.5) / size;
    if (view == 1) {
        float nearness = 1.0001 - texel(depth, ivec2(uv * vec2(textureSize(depth, 0)))).r;
        return vec3(1.4 + log2(nearness) / 9.5);
    }
    vec3 picture;
    if (on_left) picture = filtered(left, uv, bicubic.x);
    else picture = filtered(right, uv, bicubic.y);
    if (view == 2) picture = 4.0 * abs(picture - filtered(native, uv, false));
    return picture;
}

void main() {
    vec2 screen = gl_FragCoord.xy, from_split = screen - vec2(split, 0.5) * window;
    bool on_left = from_split.x < 0.0;
    float line = max(step(abs(from_split.x), scale), clamp(9.0 * scale - length(from_split), 0.0, 1.0));
    // The magnifier has two panes, which show the same spot by each method.
    vec2 pane = vec2(0.17 * window.y);
    vec2 lens = screen - clamp(pointer * window, pane * vec2(2, 1), window - pane * vec2(2, 1));
    vec2 to_edge = pane * vec2(2, 1) - abs(lens);
    if (zoom > 0.0 && min(to_edge.x, to_edge.y) > 0.0) {
        on_left = lens.x < 0.0;
        line = step(min(min(to_edge.x, to_edge.y), 2.0 * abs(lens.x)), 2.0 * scale);
        screen = pointer * window + (lens - vec2(sign(lens.x) * pane.x, 0)) / zoom;
    }
    colour = vec4(mix(shade(screen, on_left), vec3(1), line), 1);
}
