/* The bundle file. rsr_runtime/export/bundle_file.py writes the same records.
 *
 * It is a Header, a Summary, the tables in the order of TABLES (each a count, then its records), and the blobs' bytes.
 * Every number is a little-endian word of 32 bits. docs/exports.md says what counts, resources, steps and bands mean.
 *
 * Format 1 had shorter records and no `uses`, which bundle_format1.c makes up for.
 */
#ifndef RSR_BUNDLE_H
#define RSR_BUNDLE_H

#include "error.h"

enum { BUNDLE_VERSION = 2, MAX_FRAME_WORDS = 64, MAX_STEP_USES = 16, MAX_STATES = 8, MAX_BINDINGS = 16 };
enum { FORMAT_R8 = RSR_FORMAT_R11G11B10F + 1, FORMAT_COUNT, FORMAT_OTHER = FORMAT_COUNT };

/* What is decided at creation. The first five have the values of RsrOptions. */
enum { CHOICE_HDR, CHOICE_SRGB, CHOICE_ALPHA, CHOICE_DEPTH_KIND, CHOICE_FORMAT, CHOICE_ROUNDING, CHOICE_COUNT };

/* It holds if the choice has a value whose bit is set. With no bits, it always does. */
typedef struct {
    uint32_t choice, values;
} Condition;

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t size;     /* of the whole file */
    uint32_t checksum; /* CRC-32 of all that follows the header */
} Header;

typedef struct {
    uint32_t temporal, needs_depth, hdr, srgb, depth_kind, output_format, scale;
    uint32_t terms; /* a blob that ends with a 0 */
    uint32_t frame_bytes;
    float sharpness;
    float near_plane, far_plane; /* or 0 */
    uint32_t infinite_far, alpha;
    uint32_t offered[CHOICE_COUNT]; /* a bit for each value that the shaders serve */
} Summary;

/* Consecutive records of a table, or bytes of the blobs. */
typedef struct {
    uint32_t first, count;
} Span;

typedef struct {
    Span bytes;
    Condition when; /* a shader has this piece. So one serves every option */
} Blob;

/* A word of the `frame` uniform. It keeps `initial` unless the library knows its name. */
typedef struct {
    char name[24];
    uint32_t initial;
} Field;

enum { OF_NOTHING, OF_WIDTH, OF_HEIGHT, OF_OUT_WIDTH, OF_OUT_HEIGHT, OF_BAND_ROWS, OF_OUT_ROWS, OF_COUNT };

typedef struct {
    uint32_t of, add, per;
} Count;

typedef struct {
    uint32_t bytes;
    Count across, down;
} Extent;

enum { KIND_UNIFORM, KIND_STORAGE, KIND_TEXTURE, KIND_IMAGE, KIND_COUNT };
enum { ROLE_SOURCE, ROLE_DEPTH, ROLE_MOTION, ROLE_REACTIVE, ROLE_TARGET, ROLE_EXPOSURE, ROLE_TRANSPARENCY };
enum { ROLE_TRUTH = ROLE_TRANSPARENCY + 1, ROLE_OPAQUE, PICTURE_COUNT };
enum { ROLE_FRAME = PICTURE_COUNT, ROLE_CONSTANT, ROLE_SCRATCH, ROLE_STATE_BUFFER, ROLE_STATE_IMAGE, ROLE_READBACK };

typedef struct {
    uint32_t role;
    uint32_t identity; /* a constant's blob, or which state it is: plans share both */
    Span extents;

    /* A state image is one of a pair that swaps after each frame: side 0 is the last frame's, and 1 is this one's.
     * Its width and height are `scale` times the counts of its one extent. */
    uint32_t format, side, scale;
} Resource;

/* A resource as one step binds it. */
typedef struct {
    uint32_t resource; /* among the plan's */
    uint32_t kind, filtered;
    uint32_t opengl_binding, vulkan_binding; /* the second is also Direct3D's register */
} Use;

typedef struct {
    Span pieces; /* indices of blobs, which are joined. Shaders share most of their text */
    uint32_t group_size, shared_bytes;
} Shader;

typedef struct {
    uint32_t shader;
    Count across, down;
    Span uses; /* the first is of the `frame` uniform */
    Condition when;
} Step;

typedef struct {
    Span steps; /* indices, among the plan's */
    uint32_t banded;
} Pass;

/* Beside upscaling, plans clear the state, make a reactive mask, and copy pictures for a recording. */
enum { PURPOSE_UPSCALE, PURPOSE_CLEAR, PURPOSE_MASK, PURPOSE_RECORD };
enum { TIER_USUAL, TIER_LEAST, TIER_COUNT }; /* the second keeps within the limits that every device has */

typedef struct {
    uint32_t api, precision, features;
    Span resources, steps, passes;
    Count rows;
    uint32_t min_rows, margin_rows, margin_out_rows, scratch_limit;
    uint32_t purpose, tier;
    uint32_t optional_features; /* which it also serves, as the `frame` uniform says */
} Plan;

#define TABLES(X)          \
    X(Blob, blobs)         \
    X(uint32_t, indices)   \
    X(Field, fields)       \
    X(Extent, extents)     \
    X(Resource, resources) \
    X(Shader, shaders)     \
    X(Step, steps)         \
    X(Pass, passes)        \
    X(Plan, plans)         \
    X(Use, uses)

/* Once it is open, every index in it is known to be in range. */
typedef struct {
    uint32_t version;
    Summary summary;
#define X(Record, table) Record *table;
    TABLES(X)
#undef X
    struct {
#define X(Record, table) uint32_t table;
        TABLES(X)
#undef X
    } count;
    const unsigned char *data; /* the caller's memory, where the tables are copies */
    size_t data_size;
} Bundle;

#define EACH_IN(index, span) for (uint32_t index = (span).first; index < (span).first + (span).count; index++)

static inline bool within(Span span, size_t total) { return span.first <= total && span.count <= total - span.first; }

static inline bool holds(Condition condition, const uint32_t *choices) {
    return !condition.values || condition.values >> choices[condition.choice] & 1;
}

/* Close it whether or not this succeeds. */
RsrResult rsr_open_bundle(Bundle *bundle, const void *bytes, size_t size, RsrError *error);
void rsr_close_bundle(Bundle *bundle);

uint32_t rsr_checksum(const unsigned char *bytes, size_t size);

/* It ends with a 0 that `size` does not count, and the caller frees it. NULL if memory runs out. */
void *rsr_shader_code(const Bundle *bundle, const Shader *shader, const uint32_t *choices, size_t *size);

/* The bytes of each record in a file. */
typedef struct {
    size_t summary;
#define X(Record, table) size_t table;
    TABLES(X)
#undef X
} RecordSizes;

/* bundle_format1.c. Records are read at its sizes, with zeros after them, and then upgraded in place. */
extern const RecordSizes rsr_format1_sizes;
RsrResult rsr_upgrade_format1(Bundle *bundle, RsrError *error);

#endif
