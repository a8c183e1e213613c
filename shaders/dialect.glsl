// Lets GLSL compile the files in kernels/, which both back ends share. kernels/dialect.cl is the same for OpenCL.

precision highp float;
precision highp int;

#define float4 vec4
#define fabs abs
#define FUNCTION
#define EACH(i, count) for (int i = 0; i < (count); i++)
#define ROLLED
#define FLOAT4(x, y, z, w) vec4(x, y, z, w)
#define SPLAT(x) vec4(x)
#define TO_FLOAT(x) float(x)
#define TO_INT(x) int(x)
#define TO_UINT(x) uint(x)
#define BITS(x) floatBitsToUint(x)
#define STRUCT(name, fields) struct name { fields }

STRUCT(Frame, FRAME_FIELDS);
