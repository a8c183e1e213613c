#include "host.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"

enum { MAX_BUNDLE_BYTES = 1 << 29, READ_BYTES = 1 << 20 };

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("rsr-run: ", stderr);
    vfprintf(stderr, format, values);
    fputs("\n", stderr);
    va_end(values);
    exit(1);
}

const Host *find_host(const char *name, RsrApi *api) {
    static const struct {
        const char *name;
        const Host *host;
    } HOSTS[] = {
        [RSR_API_OPENGL] = {"opengl", &OPENGL_HOST},
        [RSR_API_OPENGL_ES] = {"opengl-es", &OPENGL_HOST},
#ifdef RSR_VULKAN
        [RSR_API_VULKAN] = {"vulkan", &VULKAN_HOST},
#endif
#ifdef RSR_D3D12
        [RSR_API_D3D12] = {"d3d12", &D3D12_HOST},
#endif
    };
    for (size_t i = 0; i < sizeof HOSTS / sizeof *HOSTS; i++) {
        *api = (RsrApi)i;
        if (HOSTS[i].name && strcmp(HOSTS[i].name, name) == 0) return HOSTS[i].host;
    }
    fail("'%s' is no API of this build; choose d3d12, vulkan, opengl or opengl-es, and build with its headers", name);
    return NULL;
}

void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) fail("out of memory");
    return memory;
}

void *read_file(const char *path, size_t *size) {
    FILE *file = open_file(path, false);
    if (!file) fail("cannot open %s; check the path", path);
    char *bytes = NULL;
    for (*size = 0; !feof(file); *size += fread(bytes + *size, 1, READ_BYTES, file)) {
        if (ferror(file) || *size >= MAX_BUNDLE_BYTES) fail("%s is no bundle file; check the path", path);
        bytes = realloc(bytes, *size + READ_BYTES);
        if (!bytes) fail("out of memory");
    }
    fclose(file);
    return bytes;
}

uint32_t plane_format(const Images *images, int plane) {
    if (plane == DEPTH || plane == EXPOSURE) return ONE_FLOAT;
    if (plane == MOTION) return TWO_FLOATS;
    if (plane == REACTIVE || plane == TRANSPARENCY || plane == MADE_MASK) return ONE_BYTE;
    return plane != OUTPUT && images->options.srgb ? SRGB_BYTES : (uint32_t)images->options.output_format;
}

size_t pixel_bytes(const Images *images, int plane) {
    static const size_t BYTES[PLANE_FORMAT_COUNT] = {4, 8, 16, 8, 4, 4, 4, 8, 1, 4};
    return BYTES[plane_format(images, plane)];
}

RsrSize plane_size(const Images *images, int plane, const RsrFrame *frame) {
    bool large = plane == OUTPUT || plane == TRUTH || (plane == MOTION && images->options.display_size_motion);
    return plane == EXPOSURE ? (RsrSize){1, 1} : large ? frame->output_size : frame->render_size;
}

RsrSize image_size(const Images *images, int plane) {
    RsrFrame largest = {.render_size = images->render, .output_size = images->output};
    return images->planes >> plane & 1 ? plane_size(images, plane, &largest) : (RsrSize){1, 1};
}

size_t plane_bytes(const Images *images, int plane, RsrSize size) {
    return pixel_bytes(images, plane) * size.width * size.height;
}
