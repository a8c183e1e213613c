/* Linux and its kin. GL comes from an EGL device, so no display is needed. */
#define _POSIX_C_SOURCE 200809L
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "host.h"
#include "platform.h"

enum { MAX_DEVICES = 16 };

extern char **environ;
static EGLDisplay display;
static EGLContext context;

int main(int count, char **arguments) { return run(count, arguments); }

FILE *open_file(const char *path, bool writing) { return fopen(path, writing ? "wb" : "rb"); }

bool run_program(const char *program, const char *first, const char *second) {
    char *arguments[] = {(char *)program, (char *)first, (char *)second, NULL};
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, program, NULL, NULL, arguments, environ) == 0) waitpid(child, &status, 0);
    return status == 0;
}

static bool try_device(EGLDeviceEXT device, bool es) {
    const EGLint desktop[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    const EGLint embedded[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API)) return false;
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, es ? embedded : desktop);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

RsrOpenGlLoader open_gl_context(bool es, int device) {
    PFNEGLQUERYDEVICESEXTPROC query_devices = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (query_devices) query_devices(MAX_DEVICES, devices, &count);
    for (int i = 0; i < count; i++)
        if ((device < 0 || device == i) && try_device(devices[i], es)) return eglGetProcAddress;
    fail("no such device among EGL's %d offers %s", (int)count, es ? "OpenGL ES 3.1" : "OpenGL 4.3");
    return NULL;
}

void close_gl_context(void) {
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
    eglTerminate(display);
}

const char VULKAN_LOADER[] = "libvulkan.so.1";

RsrFunction find_function(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    RsrFunction function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}
