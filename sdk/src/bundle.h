/* The bundle file. rsr_runtime/export/bundle_file.py writes the same records.
 *
 * It is a Header, a Summary, the tables in the order of TABLES (each a count, then its records), and the blobs' bytes.
 * Every number is a little-endian word of 32 bits. docs/exports.md says what counts, resources, steps and bands mean.
 */
#ifndef RSR_BUNDLE_H
#define RSR_BUNDLE_H

#include "error.h"

enum { BUNDLE_VERSION = 1, MAX_FRAME_WORDS = 64, MAX_STEP_RESOURCES = 16, MAX_HISTORIES = 8, MAX_BINDINGS = 16 };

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
    float depth_slope, depth_intercept; /* from the shaders' raw nearness to a clip z in 0..1 */
} Summary;

/* Consecutive records of a table, or bytes of the blobs. */
typedef struct {
    uint32_t first, count;
} Span;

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
enum { ROLE_SOURCE, ROLE_DEPTH, ROLE_MOTION, ROLE_REACTIVE, ROLE_TARGET, PICTURE_COUNT };
enum { ROLE_FRAME = PICTURE_COUNT, ROLE_CONSTANT, ROLE_SCRATCH, ROLE_PERSISTENT, ROLE_COUNT };

typedef struct {
    uint32_t kind, role, opengl_binding, vulkan_binding;
    uint32_t identity; /* a constant's blob, or which history a persistent buffer is: plans share both */
    Span extents;
} Resource;

typedef struct {
    Span pieces; /* indices of blobs, which are joined. Shaders share most of their text */
    uint32_t group_size, shared_bytes;
} Shader;

typedef struct {
    uint32_t shader;
    Count across, down;
    Span resources; /* indices, among the plan's */
} Step;

typedef struct {
    Span steps; /* indices, among the plan's */
    uint32_t banded;
} Pass;

enum { PRECISION_FLOAT, PRECISION_HALF_STORAGE, PRECISION_HALF };

typedef struct {
    uint32_t api, precision, features;
    Span resources, steps, passes;
    Count rows;
    uint32_t min_rows, margin_rows, margin_out_rows, scratch_limit;
} Plan;

#define TABLES(X)          \
    X(Span, blobs)         \
    X(uint32_t, indices)   \
    X(Field, fields)       \
    X(Extent, extents)     \
    X(Resource, resources) \
    X(Shader, shaders)     \
    X(Step, steps)         \
    X(Pass, passes)        \
    X(Plan, plans)

/* Once it is open, every index in it is known to be in range. */
typedef struct {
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

/* Close it whether or not this succeeds. */
RsrResult rsr_open_bundle(Bundle *bundle, const void *bytes, size_t size, RsrError *error);
void rsr_close_bundle(Bundle *bundle);

uint32_t rsr_checksum(const unsigned char *bytes, size_t size);

/* The caller frees it. NULL if memory runs out. */
void *rsr_shader_code(const Bundle *bundle, const Shader *shader, size_t *size);

#endif
