#include "opengl_state.h"

#include <string.h>

static const struct {
    unsigned target, binding, start, size;
} BUFFER_KINDS[2] = {
    {GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE},
    {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
     GL_SHADER_STORAGE_BUFFER_SIZE},
};

static bool is_taken(const GlState *state, uint32_t kind, uint32_t index) { return state->taken[kind] >> index & 1; }

/* True the first time. */
static bool take(GlState *state, uint32_t kind, uint32_t index) {
    bool first = !is_taken(state, kind, index);
    state->taken[kind] |= 1u << index;
    return first;
}

void rsr_gl_save(GlState *state, const Gl *gl) {
    if (state->depth++) return;
    state->gl = gl;
    memset(state->taken, 0, sizeof state->taken);
    gl->GetIntegerv(GL_CURRENT_PROGRAM, &state->program);
    gl->GetIntegerv(GL_ACTIVE_TEXTURE, &state->active_texture);
    for (int kind = 0; kind < 2; kind++) gl->GetIntegerv(BUFFER_KINDS[kind].binding, &state->plain_buffers[kind]);
}

void rsr_gl_bind_buffer(GlState *state, uint32_t kind, uint32_t index, unsigned name, uint64_t start, uint64_t size) {
    const Gl *gl = state->gl;
    if (take(state, kind, index)) {
        gl->GetIntegeri_v(BUFFER_KINDS[kind].binding, index, &state->buffers[kind][index].name);
        gl->GetInteger64i_v(BUFFER_KINDS[kind].start, index, &state->buffers[kind][index].start);
        gl->GetInteger64i_v(BUFFER_KINDS[kind].size, index, &state->buffers[kind][index].size);
    }
    gl->BindBufferRange(BUFFER_KINDS[kind].target, index, name, (ptrdiff_t)start, (ptrdiff_t)size);
}

void rsr_gl_bind_texture(GlState *state, uint32_t unit, unsigned name, unsigned sampler) {
    const Gl *gl = state->gl;
    gl->ActiveTexture(GL_TEXTURE0 + unit);
    if (take(state, KIND_TEXTURE, unit)) {
        gl->GetIntegerv(GL_TEXTURE_BINDING_2D, &state->textures[unit].name);
        gl->GetIntegerv(GL_SAMPLER_BINDING, &state->textures[unit].sampler);
    }
    gl->BindTexture(GL_TEXTURE_2D, name);
    gl->BindSampler(unit, sampler);
}

void rsr_gl_bind_image(GlState *state, uint32_t unit, unsigned name, unsigned format) {
    const Gl *gl = state->gl;
    if (take(state, KIND_IMAGE, unit)) {
        gl->GetIntegeri_v(GL_IMAGE_BINDING_NAME, unit, &state->images[unit].name);
        gl->GetIntegeri_v(GL_IMAGE_BINDING_LEVEL, unit, &state->images[unit].level);
        gl->GetBooleani_v(GL_IMAGE_BINDING_LAYERED, unit, &state->images[unit].layered);
        gl->GetIntegeri_v(GL_IMAGE_BINDING_LAYER, unit, &state->images[unit].layer);
        gl->GetIntegeri_v(GL_IMAGE_BINDING_ACCESS, unit, &state->images[unit].access);
        gl->GetIntegeri_v(GL_IMAGE_BINDING_FORMAT, unit, &state->images[unit].format);
    }
    gl->BindImageTexture(unit, name, 0, 0, 0, GL_WRITE_ONLY, format);
}

static void restore_buffers(const GlState *state, uint32_t kind) {
    const Gl *gl = state->gl;
    unsigned target = BUFFER_KINDS[kind].target;
    for (uint32_t i = 0; i < MAX_BINDINGS; i++) {
        if (!is_taken(state, kind, i)) continue;
        unsigned name = (unsigned)state->buffers[kind][i].name;
        ptrdiff_t start = (ptrdiff_t)state->buffers[kind][i].start, size = (ptrdiff_t)state->buffers[kind][i].size;
        if (name && size > 0) gl->BindBufferRange(target, i, name, start, size);
        else gl->BindBufferBase(target, i, name);
    }
    gl->BindBuffer(target, (unsigned)state->plain_buffers[kind]);
}

void rsr_gl_restore(GlState *state) {
    if (--state->depth) return;
    const Gl *gl = state->gl;
    restore_buffers(state, KIND_UNIFORM);
    restore_buffers(state, KIND_STORAGE);
    for (uint32_t i = 0; i < MAX_BINDINGS; i++) {
        if (is_taken(state, KIND_TEXTURE, i)) {
            gl->ActiveTexture(GL_TEXTURE0 + i);
            gl->BindTexture(GL_TEXTURE_2D, (unsigned)state->textures[i].name);
            gl->BindSampler(i, (unsigned)state->textures[i].sampler);
        }
        if (is_taken(state, KIND_IMAGE, i))
            gl->BindImageTexture(i, (unsigned)state->images[i].name, state->images[i].level, state->images[i].layered,
                                 state->images[i].layer, (unsigned)state->images[i].access,
                                 (unsigned)state->images[i].format);
    }
    gl->ActiveTexture((unsigned)state->active_texture);
    /* A program that was deleted while in use ended when ours took its place. */
    gl->UseProgram(gl->IsProgram((unsigned)state->program) ? (unsigned)state->program : 0);
}
