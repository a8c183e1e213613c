// What every tile stage is handed, and how it reaches memory. shaders/memory.glsl is the same for GLSL.
//
// Defines  HALF_MAPS, HALF_MATH, GROUP_SIZE; RESOURCE_PARAMETERS and RESOURCE_ARGUMENTS, from the step's resources

STRUCT(Tile, int x; int y; int width; int height;);

#if HALF_MATH
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half real;
typedef half2 real2;
typedef half4 real4;
#define TO_REAL4(value) convert_half4(value)
#define TO_FLOAT4(value) convert_float4(value)
#else
typedef float real;
typedef float2 real2;
typedef float4 real4;
#define TO_REAL4(value) (value)
#define TO_FLOAT4(value) (value)
#endif
#define TO_REAL(value) ((real)(value))
#define REAL2(x, y) ((real2)(x, y))
#define REAL4(x, y, z, w) ((real4)(x, y, z, w))
#if HALF_WEIGHTS && !HALF_MATH
#define weight_at(index) vloada_half4(index, (constant half *)weights)
#else
#define weight_at(index) weights[index]
#endif
#define SLICES_AT_ONCE 1  // in longer loops, compilers load weights so early that they spill
#define weight_past(even, offset) weight_at((even) + (offset))

#if HALF_MAPS && !HALF_MATH
typedef ushort4 stored4;
#define LOAD_MAP(index) vloada_half4(index, (global const half *)MAPS)
#define STORE_MAP(index, value) vstorea_half4(value, index, (global half *)MAPS)
#define LOAD_SHARED(index) vloada_half4(index, (local const half *)shared_maps)
#define STORE_SHARED(index, value) vstorea_half4(value, index, (local half *)shared_maps)
#else
typedef real4 stored4;
#define LOAD_MAP(index) MAPS[index]
#define STORE_MAP(index, value) MAPS[index] = (value)
#define LOAD_SHARED(index) shared_maps[index]
#define STORE_SHARED(index, value) shared_maps[index] = (value)
#endif

#define LOAD_LEVELS(index) convert_float4(MAPS[index])
#define STORE_LEVELS(index, value) MAPS[index] = convert_ushort4(clamp(value, 0.0f, 1.0f) * 65535.0f + 0.5f)

#define PARAMETERS RESOURCE_PARAMETERS, local stored4 *shared_maps, local float4 *staging, const Tile tile,
#define ARGUMENTS RESOURCE_ARGUMENTS, shared_maps, staging, tile,
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
