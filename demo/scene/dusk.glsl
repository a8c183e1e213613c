// The evening sky of the modern lighting, in linear light, with no clouds, stars or sun.
vec3 dusk(vec3 ray, vec3 sun) {
    float height = max(ray.y, 0.0), sunward = 0.5 + 0.5 * dot(ray, sun);
    vec3 horizon = mix(vec3(0.1, 0.08, 0.16), vec3(1.7, 0.55, 0.15), pow(sunward, 5.0));
    return mix(vec3(0.012, 0.025, 0.085), horizon, exp(-4.0 * height));
}
