// What every tile stage is handed, and how it reaches memory. shaders/memory.glsl is the same for GLSL.
//
// Defines  HALF_MAPS, HALF_MATH, UNIFORM_WEIGHTS, GROUP_SIZE

STRUCT(Tile, int x; int y; int width; int height;);

#if HALF_MATH
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half4 real4;
#define TO_REAL4(value) convert_half4(value)
#else
typedef float4 real4;
#define TO_REAL4(value) (value)
#endif
#define TO_FLOAT4(value) convert_float4(value)

#if HALF_MAPS
typedef ushort4 stored4;
#define LOAD_MAP(index) vloada_half4(index, (global const half *)maps)
#define STORE_MAP(index, value) vstorea_half4(value, index, (global half *)maps)
#define LOAD_POOL(index) vloada_half4(index, (local const half *)pool)
#define STORE_POOL(index, value) vstorea_half4(value, index, (local half *)pool)
#else
typedef float4 stored4;
#define LOAD_MAP(index) maps[index]
#define STORE_MAP(index, value) maps[index] = (value)
#define LOAD_POOL(index) pool[index]
#define STORE_POOL(index, value) pool[index] = (value)
#endif

#if UNIFORM_WEIGHTS
#define WEIGHT_SPACE constant
#else
#define WEIGHT_SPACE global
#endif

#define BUFFERS const Frame frame, global const uchar *source, global const uchar *depth, global uchar *target, \
    WEIGHT_SPACE const real4 *weights, global stored4 *maps, global float4 *gate
#define PARAMETERS BUFFERS, local stored4 *pool, local float4 *staging, const Tile tile,
#define ARGUMENTS frame, source, depth, target, weights, maps, gate, pool, staging, tile,
#define weight_at(index) weights[index]
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
