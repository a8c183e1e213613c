// Vectors, and the spellings that suit a CPU.
//
// Defines  WIDTH (floats in a vector)

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(float, WIDTH) vec;
typedef JOIN(int, WIDTH) ivec;
typedef JOIN(uint, WIDTH) uvec;
typedef vec __attribute__((aligned(4))) unaligned_vec;
typedef uvec __attribute__((aligned(4))) unaligned_uvec;
typedef float8 __attribute__((aligned(4))) unaligned_eight;
typedef uchar16 __attribute__((aligned(1))) unaligned_bytes;
typedef ushort4 stored4;  // four halves
#define floats float8  // for ../pixels

// A driver's own convert_ functions may be calls. These are single instructions.
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define AS(type, value) __builtin_astype(value, type)
#define EIGHT_AT(pointer) (*(global unaligned_eight *)(pointer))

// The built-in ones spend instructions on NaNs. With these, a NaN in the first argument gives the second.
#undef min
#undef max
#undef clamp
#define min(a, b) ({ __auto_type first_ = (a); __auto_type second_ = (b); first_ < second_ ? first_ : second_; })
#define max(a, b) ({ __auto_type first_ = (a); __auto_type second_ = (b); first_ > second_ ? first_ : second_; })
#define clamp(value, low, high) min(max(value, low), high)
#define bounded(value, most) clamp(value, 0.0f, most)

// Compiled apart, so that it has all the registers to itself.
#define APART __attribute__((noinline)) static

FUNCTION ivec lane_numbers(void) {
    ivec numbers;
    EACH(i, WIDTH) numbers[i] = i;
    return numbers;
}

#ifdef __x86_64__
// Lane by lane, this compiles to one instruction. PoCL's `floor` takes ten.
FUNCTION vec floor_lanes(vec value) {
    EACH(i, WIDTH) value[i] = __builtin_floorf(value[i]);
    return value;
}
#else
FUNCTION vec floor_lanes(vec value) { return floor(value); }
#endif

FUNCTION float8 permuted(float8 values, int8 lanes) {
#ifdef __AVX2__
    return __builtin_ia32_permvarsf256(values, lanes);  // the compiler seldom finds this instruction by itself
#else
    return shuffle(values, AS(uint8, lanes));
#endif
}

// Each lane's own value from memory.
FUNCTION vec gather_lanes(global const float *values, ivec places) {
    vec result;
    EACH(i, WIDTH) result[i] = values[places[i]];
    return result;
}

FUNCTION void transpose(float8 *rows) {
    float8 pairs[8], fours[8];
    EACH(i, 4) {
        pairs[2 * i] = __builtin_shufflevector(rows[2 * i], rows[2 * i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[2 * i + 1] = __builtin_shufflevector(rows[2 * i], rows[2 * i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    EACH(i, 2) EACH(j, 2) {
        float8 upper = pairs[4 * i + j], lower = pairs[4 * i + j + 2];
        fours[4 * i + 2 * j] = __builtin_shufflevector(upper, lower, 0, 1, 8, 9, 4, 5, 12, 13);
        fours[4 * i + 2 * j + 1] = __builtin_shufflevector(upper, lower, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    EACH(i, 4) {
        rows[i] = (float8)(fours[i].lo, fours[i + 4].lo);
        rows[i + 4] = (float8)(fours[i].hi, fours[i + 4].hi);
    }
}
