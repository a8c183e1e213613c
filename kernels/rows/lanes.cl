// The types of ../temporal/cell.cl on a CPU, where a thread is WIDTH neighbouring cells of a row, a lane each.
// ../temporal/lanes.cl has the same names for a GPU.

typedef vec full;
typedef vec real;
typedef float real2 __attribute__((ext_vector_type(2 * WIDTH)));
typedef float real4 __attribute__((ext_vector_type(4 * WIDTH)));
#define K(constant) ((float)(constant))

FUNCTION real all_cells(real value) { return value; }
FUNCTION real narrow(full value) { return value; }
FUNCTION full widen(real value) { return value; }

FUNCTION real2 pair(real x, real y) { return (real2)(x, y); }
FUNCTION real2 both(real value) { return pair(value, value); }
FUNCTION real4 join(real2 first, real2 second) { return (real4)(first, second); }
FUNCTION real4 four(real x, real y, real z, real w) { return join(pair(x, y), pair(z, w)); }
FUNCTION real4 all4(real value) { return four(value, value, value, value); }

FUNCTION real x_of(real2 values) { return values.lo; }
FUNCTION real y_of(real2 values) { return values.hi; }
FUNCTION real2 front(real4 values) { return values.lo; }
FUNCTION real2 back(real4 values) { return values.hi; }
FUNCTION real part(real4 values, int index) {
    real2 two = index < 2 ? front(values) : back(values);
    return index % 2 == 0 ? x_of(two) : y_of(two);
}

FUNCTION real4 absolute(real4 values) {
    typedef int bits __attribute__((ext_vector_type(4 * WIDTH)));
    return AS(real4, AS(bits, values) & 0x7fffffff);
}

FUNCTION full unless_over(full size, float limit, full value) { return size <= limit ? value : 0.0f; }

// By short series, which are right to 3e-6: the library's functions take several times as long.
FUNCTION real short_exp2(real value) {
    real power = clamp(value, -60.0f, 60.0f), whole = floor_lanes(power + 0.5f), f = power - whole;
    real tail = 0.05550411f + f * (0.009618129f + f * 0.001333356f);
    real series = 1.0f + f * (0.6931472f + f * (0.2402265f + f * tail));
    return AS(vec, AS(ivec, series) + (CONVERT(ivec, whole) << 23));
}

FUNCTION real short_log2(real value) {
    ivec whole = (AS(ivec, value) - AS(int, M_SQRT1_2_F)) >> 23;
    real near_one = AS(vec, AS(ivec, value) - (whole << 23)), s = (near_one - 1.0f) / (near_one + 1.0f);
    return CONVERT(vec, whole) + s * (2.88539f + s * s * (0.9617967f + s * s * 0.586f));
}

FUNCTION real4 short_exp2_of_four(real4 values) {
    real each[4];
    EACH(k, 4) each[k] = short_exp2(part(values, k));
    return four(each[0], each[1], each[2], each[3]);
}

FUNCTION __attribute__((overloadable)) real4 sqrt(real4 values) {
    return four(sqrt(part(values, 0)), sqrt(part(values, 1)), sqrt(part(values, 2)), sqrt(part(values, 3)));
}

#undef floor
#undef exp2
#undef log2
#undef rsqrt
#define floor floor_lanes
#define exp2 short_exp2_of_four
#define log2 short_log2
#define rsqrt(value) (1.0f / sqrt(value))
