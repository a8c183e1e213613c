/* Two calls that Windows has and Wine 8 lacks. The script `wine` builds a DLL of each. */
#include <windows.h>

#ifdef RANDOM
#include <bcrypt.h>

/* Every Rust library, such as safetensors, seeds its hash tables with this. */
BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return BCryptGenRandom(NULL, bytes, (ULONG)count, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

#else
enum { QUEUE_PROPERTIES = 0x1093 };
typedef void *CreateQueue(void *context, void *device, UINT64 flags, int *status);

/* Wine stops at OpenCL 1.2, but reports the driver's own version, so pyopencl makes this call of 2.0. */
void *clCreateCommandQueueWithProperties(void *context, void *device, const UINT64 *properties, int *status) {
    UINT64 flags = 0;
    for (; properties && properties[0]; properties += 2)
        if (properties[0] == QUEUE_PROPERTIES) flags = properties[1];
    CreateQueue *create = (CreateQueue *)GetProcAddress(LoadLibraryA("opencl.dll"), "clCreateCommandQueue");
    return create(context, device, flags, status);
}
#endif
