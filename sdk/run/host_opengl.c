/* Its textures are bottom-up, as a game's are. */
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "opengl_extras.h"
#include "platform.h"

typedef struct {
    unsigned internal, channels, element;
} Format;

static struct {
#define X(Result, name, ...) Result(GL_CALL *name)(__VA_ARGS__);
    HOST_FUNCTIONS(X)
#undef X
} gl;

static bool es;
static RsrOpenGlLoader loader;
static QueryCounter query_counter; /* NULL if the device has no timestamps */
static GetQueryResult get_query_result;
static Images images;
static char *flipped;
static struct {
    unsigned textures[PLANE_COUNT], queries[2];
    RsrSize output;
} slots[MAX_SLOTS];

static Format format_of(int plane) {
    static const Format FORMATS[PLANE_FORMAT_COUNT] = {
        {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE},
        {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT},
        {GL_RGBA32F, GL_RGBA, GL_FLOAT},
        {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT},
        {GL_RGB10_A2, GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV},
        {GL_R11F_G11F_B10F, GL_RGB, GL_UNSIGNED_INT_10F_11F_11F_REV},
        {GL_R32F, GL_RED, GL_FLOAT},
        {GL_RG32F, GL_RG, GL_FLOAT},
        {GL_R8, GL_RED, GL_UNSIGNED_BYTE},
        {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE},
    };
    return FORMATS[es && plane == MADE_MASK ? RSR_FORMAT_RGBA8 : plane_format(&images, plane)];
}

static void check(const char *doing) {
    unsigned error = gl.GetError();
    if (error) fail("OpenGL failed to %s (error 0x%04X)", doing, error);
}

static const char *open_device(const Device *wanted) {
    es = wanted->api == RSR_API_OPENGL_ES;
    loader = open_gl_context(es, wanted->number);
#define X(Result, name, ...) gl.name = (Result(GL_CALL *)(__VA_ARGS__))loader("gl" #name);
    HOST_FUNCTIONS(X)
#undef X
    if (!es || strstr(gl.GetString(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query")) {
        query_counter = (QueryCounter)loader(es ? "glQueryCounterEXT" : "glQueryCounter");
        get_query_result = (GetQueryResult)loader(es ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v");
    }
    unsigned framebuffer;
    gl.GenFramebuffers(1, &framebuffer);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    gl.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int slot = 0; slot < MAX_SLOTS; slot++) gl.GenQueries(2, slots[slot].queries);
    return gl.GetString(GL_RENDERER);
}

static RsrResult create(RsrSettings settings, bool lend, RsrContext **context, RsrError *error) {
    (void)lend; /* the driver owns all memory */
    return rsr_create_opengl(&settings, loader, context, error);
}

static void free_images(void) {
    for (uint32_t slot = 0; slot < images.slots; slot++) gl.DeleteTextures(PLANE_COUNT, slots[slot].textures);
    free(flipped);
}

static void make_images(const Images *wanted) {
    free_images();
    images = *wanted;
    flipped = allocate((size_t)16 * images.output.width * images.output.height);
    for (uint32_t slot = 0; slot < images.slots; slot++) {
        gl.GenTextures(PLANE_COUNT, slots[slot].textures);
        for (int plane = 0; plane < PLANE_COUNT; plane++) {
            RsrSize size = image_size(&images, plane);
            gl.BindTexture(GL_TEXTURE_2D, slots[slot].textures[plane]);
            gl.TexStorage2D(GL_TEXTURE_2D, 1, format_of(plane).internal, (int)size.width, (int)size.height);
        }
    }
    check("make textures of this size");
}

static void flip(char *into, const char *from, int plane, RsrSize size) {
    size_t row_bytes = pixel_bytes(&images, plane) * size.width;
    for (size_t row = 0; row < size.height; row++)
        memcpy(into + row * row_bytes, from + (size.height - 1 - row) * row_bytes, row_bytes);
}

static RsrResult submit(RsrContext *context, uint32_t slot, Submission submission, RsrError *error) {
    RsrFrame frame = submission.frame;
    unsigned names[PLANE_COUNT] = {
        [OUTPUT] = slots[slot].textures[OUTPUT], [MADE_MASK] = slots[slot].textures[MADE_MASK]};
    for (int plane = 0; plane < INPUT_COUNT; plane++) {
        if (!submission.inputs[plane]) continue;
        Format format = format_of(plane);
        RsrSize size = plane_size(&images, plane, &frame);
        names[plane] = slots[slot].textures[plane];
        flip(flipped, submission.inputs[plane], plane, size);
        gl.BindTexture(GL_TEXTURE_2D, names[plane]);
        gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (int)size.width, (int)size.height, format.channels, format.element,
                         flipped);
    }
    RsrResult result = RSR_OK;
    if (names[OPAQUE_COLOUR])
        result = rsr_make_mask_opengl(context, names[OPAQUE_COLOUR], names[COLOUR], names[MADE_MASK], &submission.mask,
                                      error);
    RsrReprojection reprojection;
    if (frame.reprojection) {
        reprojection = *frame.reprojection;
        reprojection.zero_to_one = true;
        frame.reprojection = &reprojection;
    }
    frame.jitter_offset.y *= -1;
    frame.motion_vector_scale = (RsrVector){1, -1};
    slots[slot].output = frame.output_size;

    RsrOpenGlTextures textures = BY_PLANE(names, submission.inputs);
    if (query_counter) query_counter(slots[slot].queries[0], GL_TIMESTAMP);
    if (result == RSR_OK) result = rsr_dispatch_opengl(context, &textures, &frame, error);
    if (query_counter) query_counter(slots[slot].queries[1], GL_TIMESTAMP);
    check("upscale");
    return result;
}

static double collect(uint32_t slot, void *output) {
    RsrSize size = slots[slot].output;
    gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, slots[slot].textures[OUTPUT], 0);
    gl.ReadPixels(0, 0, (int)size.width, (int)size.height, format_of(OUTPUT).channels, format_of(OUTPUT).element,
                  flipped);
    check("read the output");
    flip(output, flipped, OUTPUT, size);
    if (!query_counter) return -1;
    uint64_t nanoseconds[2];
    for (int i = 0; i < 2; i++) get_query_result(slots[slot].queries[i], GL_QUERY_RESULT, &nanoseconds[i]);
    return (double)(nanoseconds[1] - nanoseconds[0]) / 1e6;
}

static void close_device(void) {
    free_images();
    close_gl_context();
}

const Host OPENGL_HOST = {open_device, create, make_images, submit, collect, close_device};
