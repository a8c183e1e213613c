// Lets GLSL compile the files in kernels/, which both back ends share. kernels/dialect.cl is the same for OpenCL.

#if HALF_MATH
#if defined(VULKAN) || defined(GL_EXT_shader_explicit_arithmetic_types_float16)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#elif defined(GL_AMD_gpu_shader_half_float)
#extension GL_AMD_gpu_shader_half_float : require
#elif defined(GL_NV_gpu_shader5)
#extension GL_NV_gpu_shader5 : require
#define BUILT_INS_WIDEN_HALVES
#else  // the same text then runs in float
#define float16_t float
#define f16vec2 vec2
#define f16vec4 vec4
#define packFloat2x16 packHalf2x16
#define unpackFloat2x16 unpackHalf2x16
#endif
#endif

#ifdef VULKAN
#extension GL_EXT_control_flow_attributes : require
#define EACH(i, count) [[unroll]] for (int i = 0; i < (count); i++)
#else
#define EACH(i, count) for (int i = 0; i < (count); i++)
#endif

precision highp float;
precision highp int;

// NVIDIA's extension has half arithmetic, but its built-in functions give floats. These keep their argument's type.
#ifdef BUILT_INS_WIDEN_HALVES
#define KEEPING_BOUNDS(T, Bound) \
    T typed_min(T a, Bound b) { return T(min(a, T(b))); } \
    T typed_max(T a, Bound b) { return T(max(a, T(b))); } \
    T typed_clamp(T a, Bound low, Bound high) { return T(min(max(a, T(low)), T(high))); }
#define KEEPING(T) KEEPING_BOUNDS(T, T) \
    T typed_abs(T a) { return T(abs(a)); } \
    T typed_sqrt(T a) { return T(sqrt(a)); } \
    T typed_inversesqrt(T a) { return T(inversesqrt(a)); } \
    T typed_exp2(T a) { return T(exp2(a)); }
KEEPING(float) KEEPING(vec2) KEEPING(vec3) KEEPING(vec4) KEEPING(float16_t) KEEPING(f16vec2) KEEPING(f16vec4)
KEEPING_BOUNDS(int, int) KEEPING_BOUNDS(vec2, float) KEEPING_BOUNDS(vec3, float) KEEPING_BOUNDS(vec4, float)
KEEPING_BOUNDS(f16vec4, float16_t)
#define min typed_min
#define max typed_max
#define clamp typed_clamp
#define abs typed_abs
#define sqrt typed_sqrt
#define inversesqrt typed_inversesqrt
#define exp2 typed_exp2
#endif

#define float2 vec2
#define float4 vec4
#define rsqrt inversesqrt
#define fabs abs
#define FUNCTION
#define ROLLED
#define FLOAT2(x, y) vec2(x, y)
#define FLOAT4(x, y, z, w) vec4(x, y, z, w)
#define SPLAT(x) vec4(x)
#define TO_FLOAT(x) float(x)
#define TO_INT(x) int(x)
#define TO_UINT(x) uint(x)
#define BITS(x) floatBitsToUint(x)
#define FROM_BITS(x) uintBitsToFloat(x)
#define STRUCT(name, fields) struct name { fields }

#define SAMPLE_IMAGE(image, uv) textureLod(image, uv, 0.0)
#define FETCH_IMAGE(image, x, y) texelFetch(image, ivec2(x, y), 0)
#define STORE_IMAGE(image, x, y, value) imageStore(image, ivec2(x, y), value)

// Vulkan has one range of bindings for everything, and OpenGL one for each kind of resource.
#ifdef VULKAN
#define BINDING(opengl, vulkan) vulkan
#else
#define BINDING(opengl, vulkan) opengl
#endif

STRUCT(Frame, FRAME_FIELDS);
