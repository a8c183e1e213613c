/* Direct3D 12 for C: Windows' own, or with RSR_VKD3D the library of that name, which the tests use on Linux. */
#ifndef RSR_D3D12_API_H
#define RSR_D3D12_API_H

#define COBJMACROS
#ifdef _WIN32
#define HAS_D3D12
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#include <d3d12.h>
#elif defined(RSR_VKD3D)
#define HAS_D3D12
#include <vkd3d_windows.h>
#include <vkd3d_d3d12.h>
#endif

#include "error.h"

#ifdef HAS_D3D12

/* Our own copies, so that there is nothing to link. */
#define GUID_OF(a, b, c, ...) (&(const GUID){a, b, c, {__VA_ARGS__}})
#define DESCRIPTOR_HEAP_ID GUID_OF(0x8EFB471D, 0x616C, 0x4F49, 0x90, 0xF7, 0x12, 0x7B, 0xB7, 0x63, 0xFA, 0x51)
#define PIPELINE_STATE_ID GUID_OF(0x765A30F3, 0xF624, 0x4C6F, 0xA8, 0x28, 0xAC, 0xE9, 0x48, 0x62, 0x24, 0x45)
#define RESOURCE_ID GUID_OF(0x696442BE, 0xA72E, 0x4059, 0xBC, 0x79, 0x5B, 0x5C, 0x98, 0x04, 0x0F, 0xAD)
#define ROOT_SIGNATURE_ID GUID_OF(0xC54A6B66, 0x72DF, 0x4EE8, 0x8B, 0xE5, 0xA9, 0x46, 0xA1, 0x42, 0x92, 0x14)

#define RELEASE(object) ((object) ? (object)->lpVtbl->Release(object) : 0)

/* d3d12_compiler.c. The text's first line names the compiler and the shader model. */
extern const char rsr_fxc_line[], rsr_dxc_line[], rsr_dxc_half_line[];
RsrResult rsr_compile_hlsl(const char *hlsl, RsrFunction dxc_create_instance, ID3DBlob **code, RsrError *error);

#endif
#endif
