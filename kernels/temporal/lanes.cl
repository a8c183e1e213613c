// One cell's values on a GPU, where a thread is a cell and its pixels lie side by side, so that halves are packed.
// A CPU has the same names for vectors with a lane for each cell.
//
// Types    real, real2, real4: one, two and four values in the arithmetic's precision. full: one value, always a float

#define full float
#define K(constant) TO_REAL(constant)

FUNCTION real all_cells(real constant_value) { return constant_value; }
FUNCTION real narrow(full value) { return TO_REAL(value); }
FUNCTION full widen(real value) { return TO_FLOAT(value); }

FUNCTION real2 pair(real x, real y) { return REAL2(x, y); }
FUNCTION real2 both(real value) { return REAL2(value, value); }
FUNCTION real4 four(real x, real y, real z, real w) { return REAL4(x, y, z, w); }
FUNCTION real4 all4(real value) { return REAL4(value, value, value, value); }
FUNCTION real4 join(real2 first, real2 second) { return REAL4(first.x, first.y, second.x, second.y); }

FUNCTION real x_of(real2 values) { return values.x; }
FUNCTION real y_of(real2 values) { return values.y; }
FUNCTION real2 front(real4 values) { return values.xy; }
FUNCTION real2 back(real4 values) { return values.zw; }
FUNCTION real part(real4 values, int index) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

FUNCTION real4 absolute(real4 values) { return max(values, -values); }  // packed halves have no fabs

// `value`, or 0 where `size` is over `limit` or a NaN. By its bits, since compilers may assume that no float is a NaN.
FUNCTION full unless_over(full size, float limit, full value) { return BITS(size) <= BITS(limit) ? value : 0.0f; }
