// The one way in and out: between a frame's own format and the RGB in 0..1 that networks see.
//
// Needs    fetch, put and fetch_depth, from buffers.cl or textures.glsl
// Edges    Loads take any coordinates and clamp them to the frame.
// Defines  SOURCE_CHANNELS, TARGET_CHANNELS, BGR, HDR, ALPHA and DEPTH_KIND (one of the names below),
//          SOURCE_GAIN and TARGET_GAIN (for samples that leave the top bits of their integers empty)

#define NO_ALPHA 0
#define INDEPENDENT 1
#define STRAIGHT 2
#define PREMULTIPLIED 3
#define STANDARD 0
#define REVERSED 1
#define LINEAR 2

#define BRIGHTEST (HDR == 1 ? 65504.0f : 1.0f)
#define HDR_TOE 64.0f    // light below its inverse is encoded about linearly
#define HDR_STOPS 22.0f  // log2(HDR_TOE * 65504), rounded up
#define BLEED 3

// By its bits, since compilers may assume that no float is a NaN.
FUNCTION float bounded(float value, float most) {
    return (BITS(value) & 0x7fffffffu) > 0x7f800000u ? 0.0f : value < 0.0f ? 0.0f : value > most ? most : value;
}

FUNCTION float4 bounded4(float4 value, float most) {
    return FLOAT4(bounded(value.x, most), bounded(value.y, most), bounded(value.z, most), bounded(value.w, 1.0f));
}

FUNCTION float4 straight_pixel(PARAMETERS int x, int y) {
    float4 pixel = fetch(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1)) * SOURCE_GAIN;
    if (SOURCE_CHANNELS < 3) pixel = pixel.xxxy;
    if (BGR == 1) pixel = pixel.zyxw;
    if (ALPHA == PREMULTIPLIED && pixel.w > 0.0f) pixel.xyz /= min(pixel.w, 1.0f);
    return bounded4(pixel, BRIGHTEST);
}

// A transparent pixel takes its visible neighbours' colour, so that its own cannot seep out as a fringe.
FUNCTION float4 bled_pixel(PARAMETERS int x, int y) {
    float4 pixel = straight_pixel(ARGUMENTS x, y), sum = SPLAT(0.0f);
    if (ALPHA < STRAIGHT || pixel.w > 0.0f) return pixel;
    for (int i = -BLEED; i <= BLEED; i++)
        for (int j = -BLEED; j <= BLEED; j++) {
            float4 other = straight_pixel(ARGUMENTS x + j, y + i);
            float spread = TO_FLOAT(max(i * i + j * j, 1));
            sum += FLOAT4(other.x, other.y, other.z, 1.0f) * (other.w / (spread * spread));
        }
    if (sum.w > 1e-20f) pixel.xyz = sum.xyz / sum.w;
    return pixel;
}

FUNCTION float4 load_pixel(PARAMETERS int x, int y) {
    float4 pixel = bled_pixel(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1));
    return HDR == 1 ? log2(1.0f + HDR_TOE * pixel) / HDR_STOPS : pixel;
}

// The four input pixels around an output pixel: their bilinear mix and their range.
STRUCT(Footprint, float4 mixed; float4 low; float4 high;);

FUNCTION Footprint footprint(PARAMETERS int x, int y) {
    float across = (TO_FLOAT(x) + 0.5f) * (TO_FLOAT(frame.width) / TO_FLOAT(frame.out_width)) - 0.5f;
    float down = (TO_FLOAT(y) + 0.5f) * (TO_FLOAT(frame.height) / TO_FLOAT(frame.out_height)) - 0.5f;
    int left = TO_INT(across + 1.0f) - 1, top = TO_INT(down + 1.0f) - 1;
    float4 a = straight_pixel(ARGUMENTS left, top), b = straight_pixel(ARGUMENTS left + 1, top);
    float4 c = straight_pixel(ARGUMENTS left, top + 1), d = straight_pixel(ARGUMENTS left + 1, top + 1);
    float4 upper = a + (b - a) * (across - TO_FLOAT(left)), lower = c + (d - c) * (across - TO_FLOAT(left));
    Footprint around;
    around.mixed = upper + (lower - upper) * (down - TO_FLOAT(top));
    around.low = min(min(a, b), min(c, d));
    around.high = max(max(a, b), max(c, d));
    return around;
}

FUNCTION void store_pixel(PARAMETERS int x, int y, float4 colour) {
    float4 pixel = bounded4(colour, 1.0f);
    float alpha = 1.0f;
    if (HDR == 1 || ALPHA != NO_ALPHA) {
        Footprint around = footprint(ARGUMENTS x, y);
        if (HDR == 1) {  // a little ringing in the logarithm would be a firefly, so highlights stay within their range
            float4 low = around.low * step(SPLAT(1.0f), around.low);
            pixel = clamp((exp2(pixel * HDR_STOPS) - 1.0f) / HDR_TOE, low, max(around.high, SPLAT(1.0f)));
        }
        if (ALPHA != NO_ALPHA) alpha = bounded(around.mixed.w, 1.0f);
    }
    if (ALPHA == PREMULTIPLIED) pixel *= alpha;
    pixel.w = alpha;
    if (BGR == 1) pixel = pixel.zyxw;
    if (TARGET_CHANNELS < 3) pixel = FLOAT4(pixel.y + (pixel.x + pixel.z - 2.0f * pixel.y) / 3.0f, alpha, 0.0f, 1.0f);
    put(ARGUMENTS x, y, pixel * TARGET_GAIN);
}

FUNCTION float nearness(PARAMETERS int x, int y) {
    float stored = fetch_depth(ARGUMENTS clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1));
    float near = DEPTH_KIND == STANDARD ? 1.0f - stored : DEPTH_KIND == REVERSED ? stored : 1.0f / stored;
    return bounded(near * frame.depth_gain + frame.depth_offset, 1.0f) + 1e-4f;
}

// Networks see tanh(8 (L - the 3x3 mean of L)) with L = log(nearness). Written with the product of the neighbours'
// ratios to the centre, that takes one logarithm in place of nine.
#define ENCODE_DEPTH(ratio) (2.0f / (1.0f + exp2(clamp(log2(ratio) * (16.0f / 9.0f), -60.0f, 60.0f))) - 1.0f)

FUNCTION float depth_ratio(PARAMETERS int x, int y) {
    int column = clamp(x, 0, frame.width - 1), row = clamp(y, 0, frame.height - 1);
    float inverse = 1.0f / nearness(ARGUMENTS column, row), ratio = 1.0f;
    EACH(i, 3) EACH(j, 3) if (i != 1 || j != 1) ratio *= nearness(ARGUMENTS column + j - 1, row + i - 1) * inverse;
    return ratio;
}
