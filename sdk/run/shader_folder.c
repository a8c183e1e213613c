#include "shader_folder.h"

#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "platform.h"

typedef struct {
    char text[4096];
} Path;

static Path path_of(const ShaderFolder *folder, const char *hlsl, const char *ending) {
    uint64_t hash = 0xCBF29CE484222325u; /* FNV-1a */
    for (; *hlsl; hlsl++) hash = (hash ^ (unsigned char)*hlsl) * 0x100000001B3u;
    Path path;
    snprintf(path.text, sizeof path.text, "%.4000s/%08x%08x.%s", folder->path, (unsigned)(hash >> 32), (unsigned)hash,
             ending);
    return path;
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = open_file(path, true);
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        fail("cannot write %s; check the folder", path);
}

static bool exists(const char *path) {
    FILE *file = open_file(path, false);
    if (file) fclose(file);
    return file != NULL;
}

const void *find_in_folder(ShaderFolder *folder, const char *hlsl, size_t *size) {
    Path source = path_of(folder, hlsl, "hlsl"), compiled = path_of(folder, hlsl, "cso");
    if (folder->compiler && !exists(compiled.text)) {
        write_file(source.text, hlsl, strlen(hlsl));
        if (!run_program(folder->compiler, source.text, compiled.text))
            fail("%s failed on %s", folder->compiler, source.text);
    }
    free(folder->latest);
    return folder->latest = exists(compiled.text) ? read_file(compiled.text, size) : NULL;
}

void keep_in_folder(const ShaderFolder *folder, const char *hlsl, const void *code, size_t size) {
    Path compiled = path_of(folder, hlsl, "cso");
    write_file(compiled.text, code, size);
}
