#version 330
// The two sides of the split, the magnifier, and the other views.
#include "filters.glsl"
uniform sampler2D left, right;
uniform sampler2D extra;           // the depth, truth or motion, as the view needs
uniform bvec2 bicubic, holds_history;
uniform int view;
uniform vec2 window;               // in screen pixels
uniform vec4 area;                 // where the picture lies on the screen
uniform float split, zoom, scale;  // zoom 0 hides the magnifier
uniform vec2 pointer;
out vec4 colour;

const int DEPTH = 1, ERROR = 2, MOTION = 3;  // as in settings.py

vec3 side(sampler2D picture, vec2 uv, bool cubic, bool history) {
    return history ? nearest(picture, uv).rrr : filtered(picture, uv, cubic);
}

vec3 shade(vec2 screen, bool on_left) {
    vec2 uv = (screen - area.xy) / area.zw;
    if (uv != clamp(uv, 0.0, 1.0)) return vec3(0.06);
    uv = (floor(uv * size) + 0.5) / size;
    if (view == DEPTH) return vec3(1.4 + log2(1.0001 - nearest(extra, uv).r) / 9.5);
    if (view == MOTION) {
        vec2 motion = nearest(extra, uv).xy;
        return vec3(0.5 + 0.5 * motion / (length(motion) + 1.5), 0.5);
    }
    vec3 picture;
    if (on_left) picture = side(left, uv, bicubic.x, holds_history.x);
    else picture = side(right, uv, bicubic.y, holds_history.y);
    return view == ERROR ? 4.0 * abs(picture - filtered(extra, uv, false)) : picture;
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
