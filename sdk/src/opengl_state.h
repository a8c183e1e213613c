/* The caller's GL state: each binding is noted when it is first replaced, and put back at the end of the call. */
#ifndef RSR_OPENGL_STATE_H
#define RSR_OPENGL_STATE_H

#include "bundle.h"
#include "opengl_api.h"

typedef struct {
    const Gl *gl;
    int depth;                  /* of saves, as a recording makes buffers during a dispatch */
    uint32_t taken[KIND_COUNT]; /* a bit for each binding */
    int program, active_texture, plain_buffers[2];
    struct {
        int name;
        int64_t start, size;
    } buffers[2][MAX_BINDINGS];
    struct {
        int name, sampler;
    } textures[MAX_BINDINGS];
    struct {
        int name, level, layer, access, format;
        unsigned char layered;
    } images[MAX_BINDINGS];
} GlState;

void rsr_gl_save(GlState *state, const Gl *gl);
void rsr_gl_restore(GlState *state);

/* `kind` is KIND_UNIFORM or KIND_STORAGE. */
void rsr_gl_bind_buffer(GlState *state, uint32_t kind, uint32_t index, unsigned name, uint64_t start, uint64_t size);
void rsr_gl_bind_texture(GlState *state, uint32_t unit, unsigned name, unsigned sampler);
void rsr_gl_bind_image(GlState *state, uint32_t unit, unsigned name, unsigned format);

#endif
