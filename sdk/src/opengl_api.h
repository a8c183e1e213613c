/* The part of OpenGL that the library calls, so that it builds with no GL header and beside any loader. */
#ifndef RSR_OPENGL_API_H
#define RSR_OPENGL_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define GL_CALL __stdcall
#else
#define GL_CALL
#endif

#define GL_FUNCTIONS(X)                                                                        \
    X(void, ActiveTexture, unsigned)                                                           \
    X(void, AttachShader, unsigned, unsigned)                                                  \
    X(void, BindBuffer, unsigned, unsigned)                                                    \
    X(void, BindBufferBase, unsigned, unsigned, unsigned)                                      \
    X(void, BindBufferRange, unsigned, unsigned, unsigned, ptrdiff_t, ptrdiff_t)               \
    X(void, BindImageTexture, unsigned, unsigned, int, unsigned char, int, unsigned, unsigned) \
    X(void, BindSampler, unsigned, unsigned)                                                   \
    X(void, BindTexture, unsigned, unsigned)                                                   \
    X(void, BufferData, unsigned, ptrdiff_t, const void *, unsigned)                           \
    X(void, BufferSubData, unsigned, ptrdiff_t, ptrdiff_t, const void *)                       \
    X(void, CompileShader, unsigned)                                                           \
    X(unsigned, CreateProgram, void)                                                           \
    X(unsigned, CreateShader, unsigned)                                                        \
    X(void, DeleteBuffers, int, const unsigned *)                                              \
    X(void, DeleteProgram, unsigned)                                                           \
    X(void, DeleteSamplers, int, const unsigned *)                                             \
    X(void, DeleteShader, unsigned)                                                            \
    X(void, DeleteTextures, int, const unsigned *)                                             \
    X(void, DispatchCompute, unsigned, unsigned, unsigned)                                     \
    X(void, GenBuffers, int, unsigned *)                                                       \
    X(void, GenSamplers, int, unsigned *)                                                      \
    X(void, GenTextures, int, unsigned *)                                                      \
    X(void, GetBooleani_v, unsigned, unsigned, unsigned char *)                                \
    X(void, GetBufferParameteri64v, unsigned, unsigned, int64_t *)                             \
    X(unsigned, GetError, void)                                                                \
    X(void, GetInteger64i_v, unsigned, unsigned, int64_t *)                                    \
    X(void, GetInteger64v, unsigned, int64_t *)                                                \
    X(void, GetIntegeri_v, unsigned, unsigned, int *)                                          \
    X(void, GetIntegerv, unsigned, int *)                                                      \
    X(void, GetProgramInfoLog, unsigned, int, int *, char *)                                   \
    X(void, GetProgramiv, unsigned, unsigned, int *)                                           \
    X(void, GetShaderInfoLog, unsigned, int, int *, char *)                                    \
    X(const char *, GetString, unsigned)                                                       \
    X(const char *, GetStringi, unsigned, unsigned)                                            \
    X(void, GetTexLevelParameteriv, unsigned, int, unsigned, int *)                            \
    X(void, GetTexParameteriv, unsigned, unsigned, int *)                                      \
    X(unsigned char, IsProgram, unsigned)                                                      \
    X(unsigned char, IsTexture, unsigned)                                                      \
    X(void, LinkProgram, unsigned)                                                             \
    X(void *, MapBufferRange, unsigned, ptrdiff_t, ptrdiff_t, unsigned)                        \
    X(void, MemoryBarrier, unsigned)                                                           \
    X(void, SamplerParameteri, unsigned, unsigned, int)                                        \
    X(void, ShaderSource, unsigned, int, const char *const *, const int *)                     \
    X(void, TexStorage2D, unsigned, int, unsigned, int, int)                                   \
    X(void, UseProgram, unsigned)

typedef struct {
#define X(Result, name, ...) Result(GL_CALL *name)(__VA_ARGS__);
    GL_FUNCTIONS(X)
#undef X
} Gl;

enum {
    GL_ACTIVE_TEXTURE = 0x84E0,
    GL_BUFFER_SIZE = 0x8764,
    GL_CLAMP_TO_EDGE = 0x812F,
    GL_COMPUTE_SHADER = 0x91B9,
    GL_CURRENT_PROGRAM = 0x8B8D,
    GL_DYNAMIC_COPY = 0x88EA,
    GL_DYNAMIC_DRAW = 0x88E8,
    GL_EXTENSIONS = 0x1F03,
    GL_IMAGE_BINDING_ACCESS = 0x8F3E,
    GL_IMAGE_BINDING_FORMAT = 0x906E,
    GL_IMAGE_BINDING_LAYER = 0x8F3D,
    GL_IMAGE_BINDING_LAYERED = 0x8F3C,
    GL_IMAGE_BINDING_LEVEL = 0x8F3B,
    GL_IMAGE_BINDING_NAME = 0x8F3A,
    GL_LINEAR = 0x2601,
    GL_LINK_STATUS = 0x8B82,
    GL_MAJOR_VERSION = 0x821B,
    GL_MAP_READ_BIT = 0x00000001,
    GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES = 0x8F39,
    GL_MAX_COMPUTE_IMAGE_UNIFORMS = 0x91BD,
    GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS = 0x90DB,
    GL_MAX_COMPUTE_SHARED_MEMORY_SIZE = 0x8262,
    GL_MAX_COMPUTE_WORK_GROUP_COUNT = 0x91BE,
    GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS = 0x90EB,
    GL_MAX_COMPUTE_WORK_GROUP_SIZE = 0x91BF,
    GL_MAX_SHADER_STORAGE_BLOCK_SIZE = 0x90DE,
    GL_MAX_TEXTURE_SIZE = 0x0D33,
    GL_MAX_UNIFORM_BLOCK_SIZE = 0x8A30,
    GL_MINOR_VERSION = 0x821C,
    GL_NEAREST = 0x2600,
    GL_NUM_EXTENSIONS = 0x821D,
    GL_R11F_G11F_B10F = 0x8C3A,
    GL_R8 = 0x8229,
    GL_RGB10_A2 = 0x8059,
    GL_RGBA16 = 0x805B,
    GL_RGBA16F = 0x881A,
    GL_RGBA32F = 0x8814,
    GL_RGBA8 = 0x8058,
    GL_SAMPLER_BINDING = 0x8919,
    GL_SHADER_IMAGE_ACCESS_BARRIER_BIT = 0x00000020,
    GL_SHADER_STORAGE_BARRIER_BIT = 0x00002000,
    GL_SHADER_STORAGE_BUFFER = 0x90D2,
    GL_SHADER_STORAGE_BUFFER_BINDING = 0x90D3,
    GL_SHADER_STORAGE_BUFFER_SIZE = 0x90D5,
    GL_SHADER_STORAGE_BUFFER_START = 0x90D4,
    GL_SRGB = 0x8C40,
    GL_SRGB8_ALPHA8 = 0x8C43,
    GL_STATIC_DRAW = 0x88E4,
    GL_STREAM_READ = 0x88E1,
    GL_TEXTURE0 = 0x84C0,
    GL_TEXTURE_2D = 0x0DE1,
    GL_TEXTURE_BASE_LEVEL = 0x813C,
    GL_TEXTURE_BINDING_2D = 0x8069,
    GL_TEXTURE_FETCH_BARRIER_BIT = 0x00000008,
    GL_TEXTURE_HEIGHT = 0x1001,
    GL_TEXTURE_IMMUTABLE_FORMAT = 0x912F,
    GL_TEXTURE_INTERNAL_FORMAT = 0x1003,
    GL_TEXTURE_MAG_FILTER = 0x2800,
    GL_TEXTURE_MAX_LEVEL = 0x813D,
    GL_TEXTURE_MIN_FILTER = 0x2801,
    GL_TEXTURE_WIDTH = 0x1000,
    GL_TEXTURE_WRAP_S = 0x2802,
    GL_TEXTURE_WRAP_T = 0x2803,
    GL_UNIFORM_BARRIER_BIT = 0x00000004,
    GL_UNIFORM_BUFFER = 0x8A11,
    GL_UNIFORM_BUFFER_BINDING = 0x8A28,
    GL_UNIFORM_BUFFER_SIZE = 0x8A2A,
    GL_UNIFORM_BUFFER_START = 0x8A29,
    GL_VERSION = 0x1F02,
    GL_WRITE_ONLY = 0x88B9,
};

#define GL_ALL_BARRIER_BITS 0xFFFFFFFFu

#endif
