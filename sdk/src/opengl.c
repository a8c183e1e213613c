/* The back end for OpenGL 4.3 and OpenGL ES 3.1. */
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "opengl_state.h"

static const unsigned OUTPUT_FORMATS[] = {GL_RGBA8, GL_RGBA16F, GL_RGBA32F, GL_RGBA16, GL_RGB10_A2};

typedef struct {
    RsrContext base;
    Gl gl;
    GlState state;
    unsigned buffers[BUFFER_COUNT], sampler;
    unsigned *programs; /* for each of the bundle's shaders, or 0 */
} OpenGl;

static int integer(const Gl *gl, unsigned name) {
    int value = 0;
    gl->GetIntegerv(name, &value);
    return value;
}

/* Replaces `*buffer`, and leaves the new one bound as the uniform buffer. */
static RsrResult make_buffer(const Gl *gl, unsigned *buffer, uint64_t size, unsigned usage, RsrError *error) {
    unsigned name = 0;
    int64_t made = 0;
    gl->GenBuffers(1, &name);
    gl->BindBuffer(GL_UNIFORM_BUFFER, name);
    if (size <= PTRDIFF_MAX) gl->BufferData(GL_UNIFORM_BUFFER, (ptrdiff_t)size, NULL, usage);
    gl->GetBufferParameteri64v(GL_UNIFORM_BUFFER, GL_BUFFER_SIZE,
                               &made); /* glGetError would take the caller's errors */
    if ((uint64_t)made != size) {
        gl->GetError();
        gl->DeleteBuffers(1, &name);
        return rsr_fail(error, RSR_ERROR_OUT_OF_MEMORY, "the device has no room for %.1f MB", (double)size / 1048576);
    }
    gl->DeleteBuffers(1, buffer);
    *buffer = name;
    return RSR_OK;
}

static RsrResult allocate(RsrContext *context, uint64_t size, RsrError *error) {
    OpenGl *self = (OpenGl *)context;
    rsr_gl_save(&self->state, &self->gl);
    RsrResult result = make_buffer(&self->gl, &self->buffers[BUFFER_WORK], size, GL_DYNAMIC_COPY, error);
    rsr_gl_restore(&self->state);
    return result;
}

static void write_frame(RsrContext *context, const uint32_t *words) {
    OpenGl *self = (OpenGl *)context;
    self->gl.BindBuffer(GL_UNIFORM_BUFFER, self->buffers[BUFFER_FRAME]);
    self->gl.BufferSubData(GL_UNIFORM_BUFFER, 0, (ptrdiff_t)context->bundle.summary.frame_bytes, words);
}

static void launch(RsrContext *context, const Job *job, uint32_t index, uint32_t across, uint32_t down) {
    OpenGl *self = (OpenGl *)context;
    const Step *step = &context->bundle.steps[index];
    EACH_IN (i, step->resources) {
        const Resource *resource = listed_resource(&context->bundle, job->plan, i);
        if (resource->role < PICTURE_COUNT) continue;
        Range range = rsr_range(context, job, resource);
        rsr_gl_bind_buffer(&self->state, resource->kind, resource->opengl_binding, self->buffers[range.buffer],
                           range.offset, range.size);
    }
    self->gl.UseProgram(self->programs[step->shader]);
    self->gl.DispatchCompute(across, down, 1);
    self->gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
}

static void release(RsrContext *context) {
    OpenGl *self = (OpenGl *)context;
    for (uint32_t i = 0; self->programs && i < context->bundle.count.shaders; i++)
        self->gl.DeleteProgram(self->programs[i]);
    free(self->programs);
    self->gl.DeleteBuffers(BUFFER_COUNT, self->buffers);
    self->gl.DeleteSamplers(1, &self->sampler);
}

static const Backend OPENGL = {allocate, write_frame, launch, release};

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
        int number = 10 * integer(gl, GL_MAJOR_VERSION) + integer(gl, GL_MINOR_VERSION);
        if (number < (*api == RSR_API_OPENGL ? 43 : 31))
            return rsr_fail(error, RSR_ERROR_DEVICE, "the context is %s; ask for OpenGL 4.3 or OpenGL ES 3.1", version);
    }
    return missing ? rsr_fail(error, RSR_ERROR_DEVICE, "the loader does not find %s", missing) : RSR_OK;
}

static Limits read_limits(const Gl *gl) {
    int64_t uniform = 0, storage = 0;
    int across = 0, down = 0;
    gl->GetInteger64v(GL_MAX_UNIFORM_BLOCK_SIZE, &uniform);
    gl->GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &storage);
    gl->GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &across);
    gl->GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 1, &down);
    return (Limits){
        .range = {(uint64_t)uniform, (uint64_t)storage},
        .shared_bytes = (uint32_t)integer(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
        .group_size = (uint32_t)integer(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
        .groups = {(uint32_t)across, (uint32_t)down},
        .storage_buffers = (uint32_t)integer(gl, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
    };
}

static RsrResult compile(OpenGl *self, uint32_t index, RsrError *error) {
    const Gl *gl = &self->gl;
    size_t size;
    char *code = rsr_shader_code(&self->base.bundle, &self->base.bundle.shaders[index], &size);
    if (!code) return OUT_OF_HOST_MEMORY(error);
    const char *text = code;
    int length = (int)size, linked = 0;
    unsigned shader = gl->CreateShader(GL_COMPUTE_SHADER), program = gl->CreateProgram();
    self->programs[index] = program;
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

static RsrResult make_objects(OpenGl *self, RsrError *error) {
    const RsrContext *context = &self->base;
    const Bundle *bundle = &context->bundle;
    const Gl *gl = &self->gl;
    self->programs = calloc(bundle->count.shaders, sizeof *self->programs);
    if (!self->programs) return OUT_OF_HOST_MEMORY(error);
    EACH_PLAN (plan, context) {
        EACH_IN (i, plan->steps) {
            if (!self->programs[bundle->steps[i].shader]) TRY(compile(self, bundle->steps[i].shader, error));
        }
    }
    /* Our own sampler reads any texture, even one that compares depth or lacks the mipmaps that it asks for. */
    gl->GenSamplers(1, &self->sampler);
    gl->SamplerParameteri(self->sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->SamplerParameteri(self->sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);

    TRY(make_buffer(gl, &self->buffers[BUFFER_FRAME], bundle->summary.frame_bytes, GL_DYNAMIC_DRAW, error));
    TRY(make_buffer(gl, &self->buffers[BUFFER_WEIGHTS], context->weight_bytes, GL_STATIC_DRAW, error));
    for (uint32_t i = 0; i < bundle->count.blobs; i++) {
        Range range = context->weights[i];
        const unsigned char *content = bundle->data + bundle->blobs[i].first;
        if (range.size) gl->BufferSubData(GL_UNIFORM_BUFFER, (ptrdiff_t)range.offset, (ptrdiff_t)range.size, content);
    }
    return RSR_OK;
}

/* Any one gives shaders half arithmetic. */
static bool has_float16(const Gl *gl) {
    static const char *const EXTENSIONS[] = {"GL_EXT_shader_explicit_arithmetic_types_float16",
                                             "GL_AMD_gpu_shader_half_float", "GL_NV_gpu_shader5"};
    for (int i = 0, count = integer(gl, GL_NUM_EXTENSIONS); i < count; i++)
        for (size_t j = 0; j < sizeof EXTENSIONS / sizeof *EXTENSIONS; j++)
            if (strcmp(gl->GetStringi(GL_EXTENSIONS, (unsigned)i), EXTENSIONS[j]) == 0) return true;
    return false;
}

static RsrResult set_up(OpenGl *self, const RsrSettings *settings, RsrOpenGlLoader loader, RsrError *error) {
    RsrApi api = RSR_API_OPENGL;
    TRY(load_functions(&self->gl, loader, &api, error));
    self->base.backend = &OPENGL;
    self->base.limits = read_limits(&self->gl);
    TRY(rsr_open(&self->base, settings, api, has_float16(&self->gl), error));
    TRY(rsr_check_shaders(&self->base, error));
    rsr_gl_save(&self->state, &self->gl);
    RsrResult result = make_objects(self, error);
    rsr_gl_restore(&self->state);
    return result;
}

RsrResult rsr_create_opengl(const RsrSettings *settings, RsrOpenGlLoader loader, RsrContext **context,
                            RsrError *error) {
    if (context) *context = NULL;
    if (!context || !loader) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the loader or the context's address is NULL");
    OpenGl *self = calloc(1, sizeof *self);
    if (!self) return OUT_OF_HOST_MEMORY(error);
    return rsr_finish_creation(&self->base, set_up(self, settings, loader, error), settings, context, error);
}

static int texture_parameter(const Gl *gl, unsigned name) {
    int value = 0;
    gl->GetTexParameteriv(GL_TEXTURE_2D, name, &value);
    return value;
}

static unsigned level_parameter(const Gl *gl, int level, unsigned name) {
    int value = 0;
    gl->GetTexLevelParameteriv(GL_TEXTURE_2D, level, name, &value);
    return (unsigned)value;
}

/* GL silently drops what a shader stores to an incomplete texture. */
static bool is_storable(const OpenGl *self) {
    const Gl *gl = &self->gl;
    if (texture_parameter(gl, GL_TEXTURE_IMMUTABLE_FORMAT)) return true;
    int filter = texture_parameter(gl, GL_TEXTURE_MIN_FILTER);
    bool one_level = filter == GL_NEAREST || filter == GL_LINEAR || texture_parameter(gl, GL_TEXTURE_MAX_LEVEL) == 0;
    return self->base.api == RSR_API_OPENGL && one_level;
}

static RsrResult inspect(OpenGl *self, uint32_t role, unsigned name, Picture *picture, RsrError *error) {
    const Gl *gl = &self->gl;
    const char *what = rsr_picture_names[role];
    if (!gl->IsTexture(name)) return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is no texture of this GL context", what);
    rsr_gl_bind_texture(&self->state, 0, name, self->sampler);
    if ((unsigned)integer(gl, GL_TEXTURE_BINDING_2D) != name) {
        gl->GetError(); /* the failed binding's, which is not the caller's to find */
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s is multisampled or not 2D; resolve it into a 2D texture", what);
    }
    if (texture_parameter(gl, GL_TEXTURE_BASE_LEVEL) != 0)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "%s has a GL_TEXTURE_BASE_LEVEL; set it to 0", what);
    if (role == ROLE_TARGET && !is_storable(self))
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "shaders may be unable to write output; make it with glTexStorage2D");
    unsigned format = level_parameter(gl, 0, GL_TEXTURE_INTERNAL_FORMAT);
    *picture = (Picture){
        .given = true,
        .srgb = format >= GL_SRGB && format <= GL_SRGB8_ALPHA8,
        .has_output_format = format == OUTPUT_FORMATS[self->base.bundle.summary.output_format],
        .size = {level_parameter(gl, 0, GL_TEXTURE_WIDTH), level_parameter(gl, 0, GL_TEXTURE_HEIGHT)},
        .identity = name,
    };
    return RSR_OK;
}

static RsrResult dispatch(OpenGl *self, const unsigned *names, const RsrFrame *frame, RsrError *error) {
    RsrContext *context = &self->base;
    Picture pictures[PICTURE_COUNT] = {{0}};
    for (uint32_t role = 0; role < PICTURE_COUNT; role++)
        if (names[role] && rsr_takes_picture(context, role))
            TRY(inspect(self, role, names[role], &pictures[role], error));
    Job job;
    TRY(rsr_prepare(context, pictures, frame, &job, error));
    EACH_IN (i, job.plan->resources) {
        const Resource *resource = &context->bundle.resources[i];
        unsigned format = OUTPUT_FORMATS[context->bundle.summary.output_format];
        if (resource->kind == KIND_TEXTURE)
            rsr_gl_bind_texture(&self->state, resource->opengl_binding, names[resource->role], self->sampler);
        if (resource->kind == KIND_IMAGE)
            rsr_gl_bind_image(&self->state, resource->opengl_binding, names[resource->role], format);
    }
    rsr_run(context, &job);
    self->gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
    return RSR_OK;
}

RsrResult rsr_dispatch_opengl(RsrContext *context, const RsrOpenGlTextures *textures, const RsrFrame *frame,
                              RsrError *error) {
    if (!context || context->backend != &OPENGL || !textures || !frame)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context from rsr_create_opengl, textures and a frame");
    OpenGl *self = (OpenGl *)context;
    const unsigned names[PICTURE_COUNT] = {textures->colour, textures->depth, textures->motion_vectors,
                                           textures->reactive, textures->output};
    rsr_gl_save(&self->state, &self->gl);
    RsrResult result = dispatch(self, names, frame, error);
    rsr_gl_restore(&self->state);
    return result;
}
