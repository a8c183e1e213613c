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
    *api = strcmp(name, "opengl") == 0      ? RSR_API_OPENGL
           : strcmp(name, "opengl-es") == 0 ? RSR_API_OPENGL_ES
                                            : RSR_API_VULKAN;
    if (*api != RSR_API_VULKAN) return &OPENGL_HOST;
    if (strcmp(name, "vulkan") != 0) fail("'%s' is no API; choose vulkan, opengl or opengl-es", name);
#ifdef RSR_VULKAN
    return &VULKAN_HOST;
#else
    fail("this build has no Vulkan; install its headers and build again");
    return NULL;
#endif
}

void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) fail("out of memory");
    return memory;
}

void *read_file(const char *path, size_t *size) {
    FILE *file = open_for_reading(path);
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

size_t pixel_bytes(int plane, RsrFormat format) {
    static const size_t COLOUR_BYTES[] = {4, 8, 16, 8, 4}, OTHER_BYTES[] = {[DEPTH] = 4, [MOTION] = 8, [REACTIVE] = 1};
    return plane == COLOUR || plane == OUTPUT ? COLOUR_BYTES[format] : OTHER_BYTES[plane];
}

size_t plane_bytes(int plane, RsrFormat format, RsrSize size) {
    return pixel_bytes(plane, format) * size.width * size.height;
}
