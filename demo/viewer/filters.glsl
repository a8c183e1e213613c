// Reading a picture of any size at the output's size, as a display shows it.
uniform vec2 size;
uniform bool hdr;

vec3 texel(sampler2D picture, ivec2 place) {
    return texelFetch(picture, clamp(place, ivec2(0), textureSize(picture, 0) - 1), 0).rgb;
}

vec3 nearest(sampler2D picture, vec2 uv) { return texel(picture, ivec2(uv * vec2(textureSize(picture, 0)))); }

vec3 displayed(vec3 colour) {
    if (!hdr) return colour;
    vec3 light = max(colour, 0.0) / (1.0 + max(colour, 0.0));
    return mix(12.92 * light, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

vec4 weights(float t, bool cubic) {
    if (!cubic) return vec4(0, 1.0 - t, t, 0);
    return 0.5 * vec4(((2.0 - t) * t - 1.0) * t, (3.0 * t - 5.0) * t * t + 2.0,
                      ((4.0 - 3.0 * t) * t + 1.0) * t, (t - 1.0) * t * t);
}

vec3 filtered(sampler2D picture, vec2 uv, bool cubic) {
    if (vec2(textureSize(picture, 0)) == size) return displayed(nearest(picture, uv));
    vec2 place = uv * vec2(textureSize(picture, 0)) - 0.5;
    vec4 across = weights(fract(place.x), cubic), down = weights(fract(place.y), cubic);
    vec3 sum = vec3(0);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            sum += down[i] * across[j] * displayed(texel(picture, ivec2(floor(place)) + ivec2(j - 1, i - 1)));
    return clamp(sum, 0.0, 1.0);
}
