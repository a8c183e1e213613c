// Pixels and depth in textures. kernels/buffers.cl is the same for buffers.
//
// Defines  TARGET_FORMAT (an image format), SRGB (the sampler decodes the source to linear light)

// Vulkan has one range of bindings for everything. OpenGL ES promises only four image units.
#ifdef VULKAN
#define TARGET_BINDING 6
#else
#define TARGET_BINDING 0
#endif

layout(binding = 4) uniform highp sampler2D source;
layout(binding = 5) uniform highp sampler2D depth;
layout(TARGET_FORMAT, binding = TARGET_BINDING) writeonly uniform highp image2D target;

#define SOURCE_TEXEL(x, y) ivec2(frame.source_x + (x), frame.source_y + (y) * frame.row_step)

vec4 fetch(int x, int y) {
    vec4 pixel = texelFetch(source, SOURCE_TEXEL(x, y), 0);
    if (SRGB == 1) {  // back to the stored levels, which are what the networks know
        vec3 curved = 1.055 * pow(pixel.rgb, vec3(1.0 / 2.4)) - 0.055;
        vec3 encoded = mix(curved, 12.92 * pixel.rgb, lessThan(pixel.rgb, vec3(0.0031308)));
        pixel.rgb = round(encoded * 255.0) / 255.0;
    }
    return pixel;
}

void put(int x, int y, vec4 pixel) {
    imageStore(target, ivec2(frame.target_x + x, frame.target_y + y * frame.row_step), pixel);
}

float fetch_depth(int x, int y) { return texelFetch(depth, SOURCE_TEXEL(x, y), 0).x; }
