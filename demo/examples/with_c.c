/* Runs exported shaders in OpenGL, or with -DGLES in OpenGL ES, on one frame of raw RGBA.
 *
 *   rsr export balanced --to glsl -o shaders
 *   cc -Ishaders with_c.c -lEGL -lOpenGL -o upscale
 *   ./upscale shaders 960 540 < small.rgba > large.rgba
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef GLES
#include <GLES3/gl31.h>
#define API EGL_OPENGL_ES_API
#define VERSION EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1
#else
#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>
#define API EGL_OPENGL_API
#define VERSION EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3
#endif
#include "manifest.h"

static void require(int condition, const char *problem) {
    if (!condition) fprintf(stderr, "%s\n", problem), exit(1);
}

static GLuint load_pass(const char *folder, const char *name) {
    static char path[4096], text[4 << 20];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open a shader");
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char *[]){text});
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof text, NULL, text);
    require(linked, text);
    return program;
}

static void bind_buffer(GLenum kind, GLuint binding, size_t bytes, const void *content) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(kind, binding, buffer);
    glBufferData(kind, bytes, content, GL_DYNAMIC_COPY);
}

static GLuint make_texture(GLuint unit, GLenum format, int width, int height) {
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, format, width, height);
    return texture;
}

int main(int argc, char **argv) {
    require(argc == 4 || argc == 6, "usage: upscale SHADERS WIDTH HEIGHT [OUT_WIDTH OUT_HEIGHT]");
    int width = atoi(argv[2]), height = atoi(argv[3]);
    int out_width = argc == 6 ? atoi(argv[4]) : width * RSR_SCALE;
    int out_height = argc == 6 ? atoi(argv[5]) : height * RSR_SCALE;
    size_t pixels = (size_t)width * height, out_pixels = (size_t)out_width * out_height;
    void *small = malloc(4 * pixels), *large = malloc(4 * out_pixels);
    require(small && large && fread(small, 4, pixels, stdin) == pixels, "the frame is cut off");

    /* Your engine has a context already. */
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(API), "no EGL");
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, (EGLint[]){VERSION, EGL_NONE});
    require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "no compute shaders");

    /* Once. */
    GLuint programs[RSR_PASS_COUNT];
    for (int i = 0; i < RSR_PASS_COUNT; i++) programs[i] = load_pass(argv[1], rsr_passes[i].file);
    RsrFrame frame = rsr_frame(width, height, out_width, out_height, 0);
    bind_buffer(GL_UNIFORM_BUFFER, RSR_FRAME_BINDING, sizeof frame, &frame);
    bind_buffer(GL_SHADER_STORAGE_BUFFER, RSR_MAPS_BINDING, rsr_maps_bytes(&frame), NULL);
    bind_buffer(GL_SHADER_STORAGE_BUFFER, RSR_GATE_BINDING, rsr_gate_bytes(&frame), NULL);
    GLuint target = make_texture(0, RSR_GL_TARGET_FORMAT, out_width, out_height);
    glBindImageTexture(RSR_GL_TARGET_BINDING, target, 0, GL_FALSE, 0, GL_WRITE_ONLY, RSR_GL_TARGET_FORMAT);
    make_texture(RSR_SOURCE_BINDING, GL_RGBA8, width, height);

    /* Every frame. */
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, small);
    for (int i = 0; i < RSR_PASS_COUNT; i++) {
        int across, down;
        rsr_groups(&rsr_passes[i], &frame, &across, &down);
        glUseProgram(programs[i]);
        glDispatchCompute(across, down, 1);
        glMemoryBarrier(i + 1 < RSR_PASS_COUNT ? GL_SHADER_STORAGE_BARRIER_BIT : GL_ALL_BARRIER_BITS);
    }

    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target, 0);
    glReadPixels(0, 0, out_width, out_height, GL_RGBA, GL_UNSIGNED_BYTE, large);
    require(glGetError() == GL_NO_ERROR, "GL reported an error");
    return fwrite(large, 4, out_pixels, stdout) != out_pixels;
}
