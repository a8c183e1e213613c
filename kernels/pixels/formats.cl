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

// How single-frame networks see light. Up to white it is close to a display's curve, which they learned on, and above
// it each stop still shows. frames/colour.py has the same.
#define ENCODE_HDR(light) ((1.0f - 1.0f / sqrt(sqrt(1.0f + 16.0f * (light)))) * (32.0f / 31.0f))
#define ENCODED_WHITE 0.52389f

// By its bits, since compilers may assume that no float is a NaN.
#define IS_NAN(value) ((BITS(value) & 0x7fffffffu) > 0x7f800000u)

// In 0..most, where a NaN is 0. The row kernels' clamp does that by itself.
#ifndef bounded
FUNCTION float bounded(float value, float most) {
    return IS_NAN(value) ? 0.0f : clamp(value, 0.0f, most);
}
#endif

FUNCTION float4 bounded4(float4 value, float most) {
    return FLOAT4(bounded(value.x, most), bounded(value.y, most), bounded(value.z, most), bounded(value.w, 1.0f));
}

// The way out is written once: for one pixel on a GPU, and for a vector of eight in the row kernels.
#ifndef floats
#define floats float
#endif

STRUCT(Channels, floats c[4];);
