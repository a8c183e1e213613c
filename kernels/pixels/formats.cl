// The names of the formats that a request can ask for, and what every picture's values go through.

// ELEMENT
#define UINT8 1
#define UINT16 2
#define FLOAT16 3
#define FLOAT32 4
#define RGB10_A2 5
#define HIGH24 6  // depth in the upper 24 bits of a word; the rest may be stencil
#define LOW24 7

// ALPHA
#define NO_ALPHA 0
#define INDEPENDENT 1
#define STRAIGHT 2
#define PREMULTIPLIED 3

// DEPTH_KIND
#define STANDARD 0
#define REVERSED 1
#define LINEAR 2

#define BRIGHTEST (HDR == 1 ? 65504.0f : 1.0f)
#define HDR_TOE 64.0f    // light below its inverse is encoded about linearly
#define HDR_STOPS 22.0f  // log2(HDR_TOE * 65504), rounded up

// By its bits, since compilers may assume that no float is a NaN.
#define IS_NAN(value) ((BITS(value) & 0x7fffffffu) > 0x7f800000u)

FUNCTION float bounded(float value, float most) {
    return IS_NAN(value) ? 0.0f : clamp(value, 0.0f, most);
}

FUNCTION float4 bounded4(float4 value, float most) {
    return FLOAT4(bounded(value.x, most), bounded(value.y, most), bounded(value.z, most), bounded(value.w, 1.0f));
}

// The input pixels under an output pixel: their mix, and their range.
STRUCT(Footprint, float4 mixed; float4 low; float4 high;);
