// Reading and writing a temporal model's state, which a CPU keeps in buffers of four halves for each texel.
//
// Work     Each cell may read anywhere, so it filters its own texels, two side by side in a vector of eight floats.
//          Eight such vectors are then turned into one for each channel of each texel, with a lane for each cell.
// Layout   `hidden` holds its levels, 0 to 255. A buffer has one texel to spare at its end.

STRUCT(Image, global const stored4 *texels; int width; int height;);
STRUCT(TexelPairs, float8 of[WIDTH];);  // for each cell
STRUCT(ChannelPairs, real4 of[2];);     // the first texel's channels, then the second's

// As ../tiles/meter.cl found them.
FUNCTION float4 frame_gains(PARAMETERS int unused) {
#ifdef USES_GAINS
    return gains[0];
#else
    return 1.0f;
#endif
}

FUNCTION Image image_of(Frame frame, global const stored4 *texels, int per_cell) {
    return (Image){texels, per_cell * WIDTH_OF(CELLS), per_cell * HEIGHT_OF(CELLS)};
}

FUNCTION float8 texel_pair(global const stored4 *first) { return vload_half8(0, (global const half *)first); }

FUNCTION ChannelPairs by_channel(TexelPairs texels) {
    vec channels[8];
    EACH(group, WIDTH / 8) {
        transpose(texels.of + 8 * group);
        EACH(c, 8) ((float8 *)channels)[c * (WIDTH / 8) + group] = texels.of[8 * group + c];
    }
    ChannelPairs turned;
    EACH(k, 2) turned.of[k] = four(channels[4 * k], channels[4 * k + 1], channels[4 * k + 2], channels[4 * k + 3]);
    return turned;
}

FUNCTION TexelPairs by_cell(real4 first, real4 second) {
    vec channels[8];
    EACH(c, 8) channels[c] = part(c < 4 ? first : second, c % 4);
    TexelPairs turned;
    EACH(group, WIDTH / 8) {
        EACH(c, 8) turned.of[8 * group + c] = ((float8 *)channels)[c * (WIDTH / 8) + group];
        transpose(turned.of + 8 * group);
    }
    return turned;
}

// A bilinear tap: the first of its four texels, and how far past that it lies.
STRUCT(Tap, ivec first; vec across; vec down;);

// At (x, y), which count texels. As in a GPU's sampler, the edge repeats.
FUNCTION Tap place_tap(Image image, full x, full y) {
    full across = clamp(x - 0.5f, 0.0f, image.width - 1.0f), down = clamp(y - 0.5f, 0.0f, image.height - 1.0f);
    full left = min(floor(across), max(image.width - 2.0f, 0.0f));
    full top = min(floor(down), max(image.height - 2.0f, 0.0f));
    return (Tap){CONVERT(ivec, top) * image.width + CONVERT(ivec, left), across - left, down - top};
}

FUNCTION real4 read_tap(Image image, const Tap *tap) {
    global const stored4 *below = image.texels + (image.height > 1 ? image.width : 0);
    TexelPairs columns;
    EACH(i, WIDTH) {
        const uint first = ((const uint *)&tap->first)[i];
        float8 upper = texel_pair(image.texels + first);
        columns.of[i] = upper + (texel_pair(below + first) - upper) * ((const float *)&tap->down)[i];
    }
    ChannelPairs sides = by_channel(columns);
    return sides.of[0] + (sides.of[1] - sides.of[0]) * all4(tap->across);
}

APART void read_mean(Image image, const Tap *taps, int count, float scale, real4 *mean) {
    real4 sum = 0.0f;
    ROLLED for (int k = 0; k < count; k++) sum += read_tap(image, taps + k);
    *mean = sum * (scale / count);
}

// Five texels each way. Where they cross the image's edge, they are a copy in which that edge repeats.
STRUCT(Patch, global const stored4 *first; int pitch;);
#define PATCH_FLOATS 64  // at the start of the staging

APART void copy_patch(Image image, int pitch, int left, int top, global stored4 *copy) {
    for (int j = 0; j < 5; j++) {
        global const stored4 *row = image.texels + clamp(top + j, 0, image.height - 1) * pitch;
        for (int i = 0; i < 5; i++) copy[5 * j + i] = row[clamp(left + i, 0, image.width - 1)];
    }
}

FUNCTION Patch patch_at(Image image, int pitch, int left, int top, global float *staging) {
    if (left >= 0 && top >= 0 && left + 5 <= image.width && top + 5 <= image.height)
        return (Patch){image.texels + top * pitch + left, pitch};
    copy_patch(image, pitch, left, top, (global stored4 *)staging);
    return (Patch){(global const stored4 *)staging, 5};
}

FUNCTION float8 patch_pair(Patch patch, int column, int row) {
    return texel_pair(patch.first + row * patch.pitch + column);
}

// From a cell's upper and its lower two pixels.
FUNCTION Pixels pixels_from(TexelPairs upper, TexelPairs lower) {
    ChannelPairs above = by_channel(upper), below = by_channel(lower);
    Pixels pixels;
    EACH(c, 4) if (c < 3 || ALPHA != NO_ALPHA)
        pixels.of[c] = four(part(above.of[0], c), part(above.of[1], c), part(below.of[0], c), part(below.of[1], c));
    return pixels;
}

FUNCTION real4 pixel_of(Pixels pixels, int p) {
    return four(part(pixels.of[0], p), part(pixels.of[1], p), part(pixels.of[2], p), part(pixels.of[3], p));
}

#ifdef USES_TARGET
// The first `count` cells from (x, y). The output may end within the last. `scale` undoes HDR's gain.
APART void show_cells(PARAMETERS int x, int y, int count, const Pixels *pixels, float scale) {
    const int columns = min(2 * count, frame.out_width - 2 * x);
    ROLLED for (int level = 0; level < min(2, frame.out_height - 2 * y); level++) {
        real2 rows[4];
        EACH(c, 4) {
            const vec *sides = (const vec *)&pixels->of[c] + 2 * level;
            rows[c].even = HDR && c < 3 ? decoded_light(sides[0], scale) : sides[0];
            rows[c].odd = HDR && c < 3 ? decoded_light(sides[1], scale) : sides[1];
        }
        for (int i = 0; i < columns; i += 8) {
            Channels eight;
            EACH(c, 4) eight.c[c] = ((float8 *)&rows[c])[i / 8];
            write_covered_eight(ARGUMENTS 2 * x + i, 2 * y + level, columns - i, eight);
        }
    }
}
#endif
