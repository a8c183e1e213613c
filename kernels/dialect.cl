// The few spellings in which OpenCL C and GLSL differ. pixels/ and tiles/ use these, so GLSL compiles them too.

#pragma clang diagnostic ignored "-Wconstant-logical-operand"  // conditions on defines are meant

// Inlined by force: otherwise PoCL 3.1 shares shared memory between its threads.
#define FUNCTION __attribute__((always_inline)) static
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define ROLLED _Pragma("unroll 1")
#define FLOAT2(x, y) ((float2)(x, y))
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define SPLAT(x) ((float4)(x))
#define TO_FLOAT(x) ((float)(x))
#define TO_INT(x) ((int)(x))
#define TO_UINT(x) ((uint)(x))
#define BITS(x) as_uint(x)
#define FROM_BITS(x) as_float(x)
#define STRUCT(name, fields) typedef struct { fields } name

// The plan's own images. A place is in texels, and `uv` runs from 0 to 1.
#ifdef USES_HISTORY
constant sampler_t bilinear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
#endif
#define SAMPLE_IMAGE(image, uv) read_imagef(image, bilinear, uv)
#define FETCH_IMAGE(image, x, y) read_imagef(image, (int2)(x, y))
#define STORE_IMAGE(image, x, y, value) write_imagef(image, (int2)(x, y), value)

STRUCT(Frame, FRAME_FIELDS);
