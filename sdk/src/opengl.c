/* The back end for OpenGL 4.3 and OpenGL ES 3.1. */
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "opengl_state.h"

static const unsigned FORMATS[FORMAT_COUNT] = {GL_RGBA8,    GL_RGBA16F,        GL_RGBA32F, GL_RGBA16,
                                               GL_RGB10_A2, GL_R11F_G11F_B10F, GL_R8};

struct Object {
    unsigned buffer, texture;
};

typedef struct {
    RsrContext base;
    Gl gl;
    GlState state;
    unsigned samplers[2]; /* nearest and bilinear */
    unsigned *programs;   /* for each of the bundle's shaders, or 0 */
} OpenGl;

static int integer(const Gl *gl, unsigned name) {
    int value = 0;
    gl->GetIntegerv(name, &value);
    return value;
}

static int texture_parameter(const Gl *gl, unsigned name) {
    int value = 0;
    gl->GetTexParameteriv(GL_TEXTURE_2D, name, &value);
    return value;
}

static unsigned level_parameter(const Gl *gl, unsigned name) {
    int value = 0;
    gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return (unsigned)value;
}

/* Asking glGetError first would take the caller's errors, so it only clears our own. */
static RsrResult check_room(const Gl *gl, bool made, RsrError *error) {
    if (made) return RSR_OK;
    gl->GetError();
    return rsr_fail(error, RSR_ERROR_OUT_OF_MEMORY, "the device has no room for these sizes");
}

static RsrResult make_buffer(RsrContext *context, uint32_t buffer, uint64_t size, Object **made, RsrError *error) {
    static const unsigned USAGES[] = {[BUFFER_FRAME] = GL_DYNAMIC_DRAW,
                                      [BUFFER_WEIGHTS] = GL_STATIC_DRAW,
                                      [BUFFER_STATE] = GL_DYNAMIC_COPY,
                                      [BUFFER_SCRATCH] = GL_DYNAMIC_COPY,
                                      [BUFFER_READBACK] = GL_STREAM_READ};
    OpenGl *self = (OpenGl *)context;
    const Gl *gl = &self->gl;
    Object *object = *made = calloc(1, sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY(error);
    int64_t got = 0;
    const void *content = buffer == BUFFER_WEIGHTS ? context->weights.bytes : NULL;
    rsr_gl_save(&self->state, gl);
    gl->GenBuffers(1, &object->buffer);
    gl->BindBuffer(GL_UNIFORM_BUFFER, object->buffer);
    if (size <= PTRDIFF_MAX) gl->BufferData(GL_UNIFORM_BUFFER, (ptrdiff_t)size, content, USAGES[buffer]);
    gl->GetBufferParameteri64v(GL_UNIFORM_BUFFER, GL_BUFFER_SIZE, &got);
    rsr_gl_restore(&self->state);
    return check_room(gl, (uint64_t)got == size, error);
}

static RsrResult make_image(RsrContext *context, uint32_t format, RsrSize size, Object **made, RsrError *error) {
    OpenGl *self = (OpenGl *)context;
    const Gl *gl = &self->gl;
    Object *object = *made = calloc(1, sizeof *object);
    if (!object) return OUT_OF_HOST_MEMORY(error);
    rsr_gl_save(&self->state, gl);
    gl->GenTextures(1, &object->texture);
    rsr_gl_bind_texture(&self->state, 0, object->texture, 0);
    gl->TexStorage2D(GL_TEXTURE_2D, 1, FORMATS[format], (int)size.width, (int)size.height);
    bool has_storage = texture_parameter(gl, GL_TEXTURE_IMMUTABLE_FORMAT);
    rsr_gl_restore(&self->state);
    return check_room(gl, has_storage, error);
}

static void drop(RsrContext *context, Object *object) {
    const Gl *gl = &((OpenGl *)context)->gl;
    gl->DeleteBuffers(1, &object->buffer);
    gl->DeleteTextures(1, &object->texture);
    free(object);
}

static const void *read_buffer(RsrContext *context, Object *buffer, uint64_t size) {
    OpenGl *self = (OpenGl *)context;
    rsr_gl_save(&self->state, &self->gl);
    self->gl.BindBuffer(GL_UNIFORM_BUFFER, buffer->buffer);
    const void *mapped = self->gl.MapBufferRange(GL_UNIFORM_BUFFER, 0, (ptrdiff_t)size, GL_MAP_READ_BIT);
    rsr_gl_restore(&self->state);
    return mapped;
}

static void start(RsrContext *context) { (void)context; /* the weights came with their buffer */ }

static void write_frame(RsrContext *context, uint64_t offset) {
    const Gl *gl = &((OpenGl *)context)->gl;
    gl->BindBuffer(GL_UNIFORM_BUFFER, context->objects.buffers[BUFFER_FRAME]->buffer);
    gl->BufferSubData(GL_UNIFORM_BUFFER, (ptrdiff_t)offset, (ptrdiff_t)context->bundle.summary.frame_bytes,
                      context->uniform.words);
}

static void bind(OpenGl *self, const Binding *binding) {
    uint32_t kind = binding->use->kind, index = binding->use->opengl_binding;
    if (kind < KIND_TEXTURE) {
        rsr_gl_bind_buffer(&self->state, kind, index, binding->object->buffer, binding->range.offset,
                           binding->range.size);
        return;
    }
    unsigned name = binding->object ? binding->object->texture : (unsigned)binding->picture->identity;
    if (kind == KIND_IMAGE) rsr_gl_bind_image(&self->state, index, name, FORMATS[binding->format]);
    else rsr_gl_bind_texture(&self->state, index, name, self->samplers[binding->use->filtered != 0]);
}

/* The barrier comes first, since a store must also wait for the caller's earlier reads of the output. */
static void launch(RsrContext *context, const Launch *launch) {
    OpenGl *self = (OpenGl *)context;
    for (uint32_t i = 0; i < launch->count; i++) bind(self, &launch->bindings[i]);
    self->gl.UseProgram(self->programs[launch->shader]);
    self->gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT |
                           GL_TEXTURE_FETCH_BARRIER_BIT | GL_UNIFORM_BARRIER_BIT);
    self->gl.DispatchCompute(launch->across, launch->down, 1);
}

static RsrResult make_step(RsrContext *context, const Step *step, uint32_t first_set, RsrError *error) {
    OpenGl *self = (OpenGl *)context;
    const Gl *gl = &self->gl;
    (void)first_set;
    if (self->programs[step->shader]) return RSR_OK;
    size_t size;
    char *code = rsr_shader_code(&context->bundle, &context->bundle.shaders[step->shader], context->choices, &size);
    if (!code) return OUT_OF_HOST_MEMORY(error);
    const char *text = code;
    int length = (int)size, linked = 0;
    unsigned shader = gl->CreateShader(GL_COMPUTE_SHADER), program = gl->CreateProgram();
    self->programs[step->shader] = program;
    gl->ShaderSource(shader, 1, &text, &length);
    free(code);
    gl->CompileShader(shader);
    gl->AttachShader(program, shader);
    gl->LinkProgram(program);
    gl->GetProgramiv(program, GL_LINK_STATUS, &linked);
    char log[400] = "";
    if (!linked) gl->GetShaderInfoLog(shader, sizeof log, NULL, log);
    if (!linked && !log[0]) gl->GetProgramInfoLog(program, sizeof log, NULL, log);
    gl->DeleteShader(shader);
    return linked ? RSR_OK : rsr_fail(error, RSR_ERROR_DEVICE, "the driver cannot compile a shader: %s", log);
}

static void release(RsrContext *context) {
    OpenGl *self = (OpenGl *)context;
    for (uint32_t i = 0; self->programs && i < context->bundle.count.shaders; i++)
        self->gl.DeleteProgram(self->programs[i]);
    free(self->programs);
    self->gl.DeleteSamplers(2, self->samplers);
}

static const Backend OPENGL = {make_step, make_buffer, make_image,  drop,  read_buffer,
                               release,   start,       write_frame, launch};

static int version_number(const Gl *gl) { return 10 * integer(gl, GL_MAJOR_VERSION) + integer(gl, GL_MINOR_VERSION); }

static RsrResult load_functions(Gl *gl, RsrOpenGlLoader loader, RsrApi *api, RsrError *error) {
    const char *missing = NULL;
#define X(Result, name, ...)                                       \
    gl->name = (Result(GL_CALL *)(__VA_ARGS__))loader("gl" #name); \
    if (!gl->name) missing = "gl" #name;
    GL_FUNCTIONS(X)
#undef X
    if (gl->GetString && gl->GetIntegerv) {
        const char *version = gl->GetString(GL_VERSION);
        if (!version) return rsr_fail(error, RSR_ERROR_DEVICE, "no GL context is current in this thread");
        *api = strncmp(version, "OpenGL ES", 9) == 0 ? RSR_API_OPENGL_ES : RSR_API_OPENGL;
        if (version_number(gl) < (*api == RSR_API_OPENGL ? 43 : 31))
            return rsr_fail(error, RSR_ERROR_DEVICE, "the context is %s; ask for OpenGL 4.3 or OpenGL ES 3.1", version);
    }
    return missing ? rsr_fail(error, RSR_ERROR_DEVICE, "the loader does not find %s", missing) : RSR_OK;
}

/* Any one gives shaders half arithmetic, but some compilers offer its functions only from GLSL 4.50. */
static bool has_float16(const Gl *gl) {
    static const char *const EXTENSIONS[] = {"GL_EXT_shader_explicit_arithmetic_types_float16",
                                             "GL_AMD_gpu_shader_half_float", "GL_NV_gpu_shader5"};
    for (int i = 0, count = integer(gl, GL_NUM_EXTENSIONS); i < count; i++)
        for (size_t j = 0; j < sizeof EXTENSIONS / sizeof *EXTENSIONS; j++)
            if (strcmp(gl->GetStringi(GL_EXTENSIONS, (unsigned)i), EXTENSIONS[j]) == 0) return version_number(gl) >= 45;
    return false;
}

static Limits read_limits(const Gl *gl) {
    int64_t uniform = 0, storage = 0;
    int across = 0, down = 0, longest = 0, threads = integer(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    gl->GetInteger64v(GL_MAX_UNIFORM_BLOCK_SIZE, &uniform);
    gl->GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &storage);
    gl->GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &across);
    gl->GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 1, &down);
    gl->GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0, &longest);
    return (Limits){
        .range = {(uint64_t)uniform, (uint64_t)storage},
        .shared_bytes = (uint32_t)integer(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
        .group_size = (uint32_t)(threads < longest ? threads : longest),
        .groups = {(uint32_t)across, (uint32_t)down},
        .image_side = (uint32_t)integer(gl, GL_MAX_TEXTURE_SIZE),
        .storage_buffers = (uint32_t)integer(gl, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
        .images = (uint32_t)integer(gl, GL_MAX_COMPUTE_IMAGE_UNIFORMS),
        .outputs = (uint32_t)integer(gl, GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES),
        .float16 = has_float16(gl),
    };
}

/* Our own samplers read any texture, even one that compares depth or lacks the mipmaps that it asks for. */
static unsigned make_sampler(const Gl *gl, int filter) {
    unsigned sampler = 0;
    gl->GenSamplers(1, &sampler);
    gl->SamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, filter);
    gl->SamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, filter);
    gl->SamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl->SamplerParameteri(sampler, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return sampler;
}

static RsrResult set_up(OpenGl *self, const RsrSettings *settings, RsrOpenGlLoader loader, RsrError *error) {
    RsrApi api = RSR_API_OPENGL;
    TRY(load_functions(&self->gl, loader, &api, error));
    self->base = (RsrContext){.backend = &OPENGL, .api = api, .limits = read_limits(&self->gl), .slots = 1};
    TRY(rsr_open(&self->base, settings, error));
    self->samplers[0] = make_sampler(&self->gl, GL_NEAREST);
    self->samplers[1] = make_sampler(&self->gl, GL_LINEAR);
    self->programs = calloc(self->base.bundle.count.shaders, sizeof *self->programs);
    return self->programs ? RSR_OK : OUT_OF_HOST_MEMORY(error);
}

RsrResult rsr_create_opengl(const RsrSettings *settings, RsrOpenGlLoader loader, RsrContext **context,
                            RsrError *error) {
    if (context) *context = NULL;
    if (!context || !loader) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the loader or the context's address is NULL");
    OpenGl *self = calloc(1, sizeof *self);
    if (!self) return OUT_OF_HOST_MEMORY(error);
    return rsr_finish_creation(&self->base, set_up(self, settings, loader, error), settings, context, error);
}

/* GL silently drops what a shader stores to an incomplete texture. */
static bool is_storable(const OpenGl *self) {
    const Gl *gl = &self->gl;
    if (texture_parameter(gl, GL_TEXTURE_IMMUTABLE_FORMAT)) return true;
    int filter = texture_parameter(gl, GL_TEXTURE_MIN_FILTER);
    bool one_level = filter == GL_NEAREST || filter == GL_LINEAR || texture_parameter(gl, GL_TEXTURE_MAX_LEVEL) == 0;
    return self->base.api == RSR_API_OPENGL && one_level;
}

static RsrResult inspect(OpenGl *self, uint32_t role, const unsigned *given, Picture *picture, RsrError *error) {
    const Gl *gl = &self->gl;
    unsigned name = *given;
    const char *what = rsr_picture_names[role];
    if (!gl->IsTexture(name)) return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is no texture of this GL context", what);
    rsr_gl_bind_texture(&self->state, 0, name, 0);
    if ((unsigned)integer(gl, GL_TEXTURE_BINDING_2D) != name) {
        gl->GetError(); /* the failed binding's, which is not the caller's to find */
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is multisampled or not 2D; resolve it into a 2D texture", what);
    }
    if (texture_parameter(gl, GL_TEXTURE_BASE_LEVEL) != 0)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s has a GL_TEXTURE_BASE_LEVEL; set it to 0", what);
    if (role == ROLE_TARGET && !is_storable(self))
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "shaders may be unable to write output; make it with glTexStorage2D");
    unsigned format = level_parameter(gl, GL_TEXTURE_INTERNAL_FORMAT);
    *picture = (Picture){
        .given = given,
        .identity = name,
        .size = {level_parameter(gl, GL_TEXTURE_WIDTH), level_parameter(gl, GL_TEXTURE_HEIGHT)},
        .srgb = format >= GL_SRGB && format <= GL_SRGB8_ALPHA8,
    };
    while (picture->format < FORMAT_OTHER && FORMATS[picture->format] != format) picture->format++;
    return RSR_OK;
}

/* Call `end` whether or not this succeeds. */
static RsrResult begin(OpenGl *self, const unsigned *names, Picture *pictures, RsrError *error) {
    rsr_gl_save(&self->state, &self->gl);
    for (uint32_t role = 0; role < PICTURE_COUNT; role++) {
        pictures[role] = (Picture){.given = NULL};
        if (names[role] && rsr_takes_picture(&self->base, role))
            TRY(inspect(self, role, &names[role], &pictures[role], error));
    }
    return RSR_OK;
}

static RsrResult end(OpenGl *self, RsrResult result) {
    if (result == RSR_OK) self->gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
    rsr_gl_restore(&self->state);
    return result;
}

RsrResult rsr_dispatch_opengl(RsrContext *context, const RsrOpenGlTextures *textures, const RsrFrame *frame,
                              RsrError *error) {
    if (!context || context->backend != &OPENGL || !textures || !frame)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context from rsr_create_opengl, textures and a frame");
    TRY(CHECK_RESERVED(textures, error));
    const unsigned names[PICTURE_COUNT] = BY_ROLE(textures);
    Picture pictures[PICTURE_COUNT];
    RsrResult result = begin((OpenGl *)context, names, pictures, error);
    return end((OpenGl *)context, result == RSR_OK ? rsr_dispatch(context, pictures, frame, error) : result);
}

RsrResult rsr_make_mask_opengl(RsrContext *context, uint32_t opaque, uint32_t colour, uint32_t mask,
                               const RsrMaskSettings *settings, RsrError *error) {
    if (!context || context->backend != &OPENGL || !settings)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context from rsr_create_opengl, and settings");
    const unsigned names[PICTURE_COUNT] = {[ROLE_SOURCE] = colour, [ROLE_TARGET] = mask, [ROLE_OPAQUE] = opaque};
    Picture pictures[PICTURE_COUNT];
    RsrResult result = begin((OpenGl *)context, names, pictures, error);
    return end((OpenGl *)context, result == RSR_OK ? rsr_make_mask(context, pictures, settings, error) : result);
}
