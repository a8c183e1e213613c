// One tensor-core instruction (NVIDIA, Ampere and later): a warp adds a 16x16 by 16x8 product of halves to floats.
//
// Layout   With g = lane / 4 and t = lane % 4, a lane holds four of the 16 inner terms: of rows g (`upper`) and g + 8
//          (`lower`), and of column g. Its sums are columns 2t and 2t + 1 of rows g (xy) and g + 8 (zw).

FUNCTION float4 mma(PARAMETERS float4 sums, uint2 upper, uint2 lower, uint2 column) {
    float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
    __asm__ volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
    return (float4)(a, b, c, d);
}
