/* The part of OpenGL that the host calls. */
#ifndef RUN_OPENGL_EXTRAS_H
#define RUN_OPENGL_EXTRAS_H

#include "../src/opengl_api.h"

#define HOST_FUNCTIONS(X)                                                      \
    X(void, BindFramebuffer, unsigned, unsigned)                               \
    X(void, BindTexture, unsigned, unsigned)                                   \
    X(void, DeleteTextures, int, const unsigned *)                             \
    X(void, FramebufferTexture2D, unsigned, unsigned, unsigned, unsigned, int) \
    X(void, GenFramebuffers, int, unsigned *)                                  \
    X(void, GenQueries, int, unsigned *)                                       \
    X(void, GenTextures, int, unsigned *)                                      \
    X(unsigned, GetError, void)                                                \
    X(const char *, GetString, unsigned)                                       \
    X(void, PixelStorei, unsigned, int)                                        \
    X(void, ReadPixels, int, int, int, int, unsigned, unsigned, void *)        \
    X(void, TexStorage2D, unsigned, int, unsigned, int, int)                   \
    X(void, TexSubImage2D, unsigned, int, int, int, int, int, unsigned, unsigned, const void *)

typedef void(GL_CALL *QueryCounter)(unsigned, unsigned);
typedef void(GL_CALL *GetQueryResult)(unsigned, unsigned, uint64_t *);

enum {
    GL_COLOR_ATTACHMENT0 = 0x8CE0,
    GL_FLOAT = 0x1406,
    GL_HALF_FLOAT = 0x140B,
    GL_QUERY_RESULT = 0x8866,
    GL_R32F = 0x822E,
    GL_READ_FRAMEBUFFER = 0x8CA8,
    GL_RED = 0x1903,
    GL_RENDERER = 0x1F01,
    GL_RG = 0x8227,
    GL_RG32F = 0x8230,
    GL_RGB = 0x1907,
    GL_RGBA = 0x1908,
    GL_TIMESTAMP = 0x8E28,
    GL_UNPACK_ALIGNMENT = 0x0CF5,
    GL_UNSIGNED_BYTE = 0x1401,
    GL_UNSIGNED_INT_10F_11F_11F_REV = 0x8C3B,
    GL_UNSIGNED_INT_2_10_10_10_REV = 0x8368,
    GL_UNSIGNED_SHORT = 0x1403,
};

#endif
