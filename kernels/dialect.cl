// The few spellings in which OpenCL C and GLSL differ. pixels/ and tiles/ use these, so GLSL compiles them too.

#pragma clang diagnostic ignored "-Wconstant-logical-operand"  // conditions on defines are meant

// Inlined by force: otherwise PoCL 3.1 shares local memory between its threads.
#define FUNCTION __attribute__((always_inline)) static
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define ROLLED _Pragma("unroll 1")
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define SPLAT(x) ((float4)(x))
#define TO_FLOAT(x) ((float)(x))
#define TO_INT(x) ((int)(x))
#define TO_UINT(x) ((uint)(x))
#define BITS(x) as_uint(x)
#define STRUCT(name, fields) typedef struct { fields } name

STRUCT(Frame, FRAME_FIELDS);
