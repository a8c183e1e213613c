// What NVIDIA's own OpenCL has and libclc lacks: images, inexact roots and powers, and functions of halves.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OVERLOAD __attribute__((overloadable, always_inline)) static

#define image2d_t ulong
#define sampler_t int
#define read_only
#define write_only
#define read_imagef read_texture
#define write_imagef write_surface

#define TEXTURE(coordinates, kind, at) \
    float r, g, b, a; \
    __asm__("tex.2d.v4.f32." coordinates " {%0, %1, %2, %3}, [%4, {%5, %6}];" \
            : "=f"(r), "=f"(g), "=f"(b), "=f"(a) : "l"(image), kind(at.x), kind(at.y)); \
    return (float4)(r, g, b, a);

OVERLOAD float4 read_texture(ulong image, int sampler, float2 at) { TEXTURE("f32", "f", at) }
OVERLOAD float4 read_texture(ulong image, int2 at) { TEXTURE("s32", "r", at) }
OVERLOAD void write_surface(ulong image, int2 at, float4 value) {
    __asm__ volatile("sust.p.2d.v4.b32.trap [%0, {%1, %2}], {%3, %4, %5, %6};"
                     :: "l"(image), "r"(at.x), "r"(at.y), "f"(value.x), "f"(value.y), "f"(value.z), "f"(value.w));
}

#define OF_EACH(name, instruction) \
    OVERLOAD float name(float x) { return instruction(x); } \
    OVERLOAD half name(half x) { return instruction(x); } \
    OVERLOAD float4 name(float4 v) { return (float4)(name(v.x), name(v.y), name(v.z), name(v.w)); } \
    OVERLOAD half4 name(half4 v) { return (half4)(name(v.x), name(v.y), name(v.z), name(v.w)); }
OF_EACH(inexact_sqrt, __nvvm_sqrt_approx_f)
OF_EACH(inexact_rsqrt, __nvvm_rsqrt_approx_f)
OF_EACH(inexact_exp2, __nvvm_ex2_approx_ftz_f)
OF_EACH(inexact_log2, __nvvm_lg2_approx_ftz_f)
#define sqrt inexact_sqrt
#define rsqrt inexact_rsqrt
#define exp2 inexact_exp2
#define log2 inexact_log2

#define fabs __builtin_elementwise_abs
#define max(x, y) __builtin_elementwise_max(x, (__typeof__(x))(y))
#define min(x, y) __builtin_elementwise_min(x, (__typeof__(x))(y))
#define clamp(x, low, high) min(max(x, low), high)
#define convert_half4(x) __builtin_convertvector(x, half4)
#define convert_float4(x) __builtin_convertvector(x, float4)
