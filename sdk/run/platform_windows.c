/* Windows. GL comes from a window that is never shown. */
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

#include "host.h"
#include "platform.h"

enum { MAJOR_VERSION = 0x2091, MINOR_VERSION = 0x2092, PROFILE = 0x9126, CORE_PROFILE = 1, ES_PROFILE = 4 };

/* A laptop's drivers look for these, and then choose its faster GPU. */
__declspec(dllexport) DWORD NvOptimusEnablement = 1, AmdPowerXpressRequestHighPerformance = 1;

static HWND window;
static HGLRC context;

int wmain(int count, wchar_t **wide) {
    char **arguments = allocate((size_t)count * sizeof *arguments);
    for (int i = 0; i < count; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        arguments[i] = allocate((size_t)size);
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, arguments[i], size, NULL, NULL);
    }
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    return run(count, arguments);
}

/* The caller frees it. */
static wchar_t *widened(const char *path) {
    int length = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
    wchar_t *wide = allocate((size_t)length * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    return wide;
}

FILE *open_file(const char *path, bool writing) {
    wchar_t *wide = widened(path);
    FILE *file = _wfopen(wide, writing ? L"wb" : L"rb");
    free(wide);
    return file;
}

bool run_program(const char *program, const char *first, const char *second) {
    (void)program, (void)first, (void)second;
    fail("on Windows the library compiles HLSL itself; leave out --compiler");
    return false;
}

/* WGL does not list the functions of OpenGL 1.1. */
static RsrFunction find_gl_function(const char *name) {
    RsrFunction function = (RsrFunction)GetProcAddress(GetModuleHandleA("opengl32.dll"), name);
    return function ? function : (RsrFunction)wglGetProcAddress(name);
}

RsrOpenGlLoader open_gl_context(bool es, int device) {
    if (device > 0) fail("Windows chooses OpenGL's device; leave out --device, or use vulkan");
    window = CreateWindowA("STATIC", "rsr-run", 0, 0, 0, 16, 16, NULL, NULL, NULL, NULL);
    HDC surface = GetDC(window);
    PIXELFORMATDESCRIPTOR format = {
        .nSize = sizeof format, .nVersion = 1, .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL};
    SetPixelFormat(surface, ChoosePixelFormat(surface, &format), &format);

    /* Only a current context can find the function that makes a modern one. */
    HGLRC legacy = wglCreateContext(surface);
    wglMakeCurrent(surface, legacy);
    typedef HGLRC(WINAPI * CreateContext)(HDC, HGLRC, const int *);
    CreateContext create = (CreateContext)find_gl_function("wglCreateContextAttribsARB");
    const int wanted[] = {
        MAJOR_VERSION, es ? 3 : 4, MINOR_VERSION, es ? 1 : 3, PROFILE, es ? ES_PROFILE : CORE_PROFILE, 0};
    context = create ? create(surface, NULL, wanted) : NULL;
    if (!context || !wglMakeCurrent(surface, context))
        fail("the driver does not offer %s", es ? "OpenGL ES 3.1" : "OpenGL 4.3");
    wglDeleteContext(legacy);
    return find_gl_function;
}

void close_gl_context(void) {
    wglMakeCurrent(NULL, NULL);
    wglDeleteContext(context);
    DestroyWindow(window);
}

const char VULKAN_LOADER[] = "vulkan-1.dll";

RsrFunction find_function(const char *path, const char *name) {
    wchar_t *wide = widened(path);
    HMODULE library = LoadLibraryW(wide);
    free(wide);
    return library ? (RsrFunction)GetProcAddress(library, name) : NULL;
}
