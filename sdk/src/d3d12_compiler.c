/* HLSL to bytecode, by the engine's DXC or by the compiler that comes with Windows. Neither is linked. */
#include "d3d12_api.h"

#ifdef HAS_D3D12

const char rsr_fxc_line[] = "// d3dcompiler_47 cs_5_1\n", rsr_dxc_line[] = "// dxcompiler cs_6_0\n",
           rsr_dxc_half_line[] = "// dxcompiler cs_6_2\n";

#ifdef _WIN32

#include <string.h>

enum { MOST_OPTIMISED = 1 << 15, LONGEST_LOG = 400 };

/* The little of dxcapi.h that is needed. Its blobs are laid out as ID3DBlob is. */
#define DXC_COMPILER_CLASS GUID_OF(0x73E22D93, 0xE6CE, 0x47F3, 0xB5, 0xBF, 0xF0, 0x66, 0x4F, 0x39, 0xC1, 0xB0)
#define DXC_COMPILER_ID GUID_OF(0x228B4687, 0x5A6A, 0x4730, 0x90, 0x0C, 0x97, 0x02, 0xB2, 0x20, 0x3F, 0x54)
#define DXC_RESULT_ID GUID_OF(0xCEDB484A, 0xD4E9, 0x445A, 0xB9, 0x91, 0xCA, 0x21, 0xCA, 0x15, 0x7D, 0xC2)

typedef struct {
    const void *text;
    SIZE_T size;
    UINT encoding;
} DxcText;

typedef struct {
    const struct {
        RsrFunction QueryInterface, AddRef;
        ULONG(WINAPI *Release)(void *self);
        HRESULT(WINAPI *Compile)(void *self, const DxcText *, LPCWSTR *, UINT32, void *, const GUID *, void **);
    } *lpVtbl;
} DxcCompiler;

typedef struct {
    const struct {
        RsrFunction QueryInterface, AddRef;
        ULONG(WINAPI *Release)(void *self);
        HRESULT(WINAPI *GetStatus)(void *self, HRESULT *);
        HRESULT(WINAPI *GetResult)(void *self, ID3DBlob **);
        HRESULT(WINAPI *GetErrorBuffer)(void *self, ID3DBlob **);
    } *lpVtbl;
} DxcResult;

static HRESULT by_dxc(const char *hlsl, RsrFunction create, ID3DBlob **code, ID3DBlob **log) {
    typedef HRESULT(WINAPI * Create)(const GUID *, const GUID *, void **);
    bool halves = strncmp(hlsl, rsr_dxc_half_line, strlen(rsr_dxc_half_line)) == 0;
    LPCWSTR arguments[] = {L"-T",           halves ? L"cs_6_2" : L"cs_6_0", L"-HV", L"2018",
                           L"-no-warnings", L"-enable-16bit-types"};
    UINT32 count = sizeof arguments / sizeof *arguments;
    DxcText text = {hlsl, strlen(hlsl), CP_UTF8};
    DxcCompiler *compiler = NULL;
    DxcResult *result = NULL;
    HRESULT status = ((Create)create)(DXC_COMPILER_CLASS, DXC_COMPILER_ID, (void **)&compiler);
    if (SUCCEEDED(status))
        status = compiler->lpVtbl->Compile(compiler, &text, arguments, halves ? count : count - 1, NULL, DXC_RESULT_ID,
                                           (void **)&result);
    if (result) {
        result->lpVtbl->GetStatus(result, &status);
        if (SUCCEEDED(status)) status = result->lpVtbl->GetResult(result, code);
        else result->lpVtbl->GetErrorBuffer(result, log);
    }
    RELEASE(result);
    RELEASE(compiler);
    return status;
}

/* The library stays loaded, as the blobs' methods are in it. */
static HRESULT by_fxc(const char *hlsl, ID3DBlob **code, ID3DBlob **log) {
    typedef HRESULT(WINAPI * Compile)(const void *, SIZE_T, const char *, const void *, void *, const char *,
                                      const char *, UINT, UINT, ID3DBlob **, ID3DBlob **);
    HMODULE library = LoadLibraryExW(L"d3dcompiler_47.dll", NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    Compile compile = library ? (Compile)(RsrFunction)GetProcAddress(library, "D3DCompile") : NULL;
    if (!compile) return HRESULT_FROM_WIN32(ERROR_MOD_NOT_FOUND);
    return compile(hlsl, strlen(hlsl), "rsr", NULL, NULL, "main", "cs_5_1", MOST_OPTIMISED, 0, code, log);
}

RsrResult rsr_compile_hlsl(const char *hlsl, RsrFunction dxc_create_instance, ID3DBlob **code, RsrError *error) {
    ID3DBlob *log = NULL;
    HRESULT status = dxc_create_instance ? by_dxc(hlsl, dxc_create_instance, code, &log) : by_fxc(hlsl, code, &log);
    const char *text = log ? ID3D10Blob_GetBufferPointer(log) : "";
    SIZE_T length = log ? ID3D10Blob_GetBufferSize(log) : 0;
    while (length > LONGEST_LOG && memcmp(text, "error", 5) != 0) text++, length--; /* past the warnings */
    RsrResult result = RSR_OK;
    if (FAILED(status))
        result = rsr_fail(error, RSR_ERROR_DEVICE, "%s cannot compile a shader (HRESULT 0x%08lX): %.*s",
                          dxc_create_instance ? "dxcompiler.dll" : "d3dcompiler_47.dll", (unsigned long)status,
                          length < LONGEST_LOG ? (int)length : LONGEST_LOG, length ? text : "");
    RELEASE(log);
    return result;
}

#else

RsrResult rsr_compile_hlsl(const char *hlsl, RsrFunction dxc_create_instance, ID3DBlob **code, RsrError *error) {
    (void)hlsl, (void)dxc_create_instance, (void)code;
    return rsr_fail(error, RSR_ERROR_DEVICE, "only Windows compiles HLSL; give a cache that finds every shader");
}

#endif
#endif
