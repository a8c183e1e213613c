/* rsr-compile-hlsl SOURCE OUTPUT [DXCOMPILER_DLL]: the library's own compiling, which needs Windows or Wine. */
#include "../src/d3d12_api.h"

#include "../run/host.h"
#include "../run/platform.h"

int run(int count, char **arguments) {
    if (count < 3) fail("give SOURCE and OUTPUT");
    size_t size;
    char *hlsl = read_file(arguments[1], &size);
    hlsl[size] = 0;
    RsrFunction dxc = count > 3 ? find_function(arguments[3], "DxcCreateInstance") : NULL;
    if (count > 3 && !dxc) fail("%s is not dxcompiler.dll", arguments[3]);
    ID3DBlob *code;
    RsrError error;
    if (rsr_compile_hlsl(hlsl, dxc, &code, &error) != RSR_OK) fail("%s", error.message);
    FILE *file = open_file(arguments[2], true);
    if (!file) fail("cannot write %s", arguments[2]);
    fwrite(ID3D10Blob_GetBufferPointer(code), 1, ID3D10Blob_GetBufferSize(code), file);
    return fclose(file);
}
