/* Compiled shaders in a folder, named by a hash of their HLSL: all that an engine's RsrShaderCache needs to be. */
#ifndef RUN_SHADER_FOLDER_H
#define RUN_SHADER_FOLDER_H

#include <stddef.h>

typedef struct {
    const char *path;
    const char *compiler; /* optional: a program that takes an HLSL file and the file to write */
    void *latest;
} ShaderFolder;

/* NULL if it has none. The bytes last until the next call. */
const void *find_in_folder(ShaderFolder *folder, const char *hlsl, size_t *size);
void keep_in_folder(const ShaderFolder *folder, const char *hlsl, const void *code, size_t size);

#endif
