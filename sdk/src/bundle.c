/* Reads a bundle, and trusts none of its numbers. */
#include "bundle.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RECORDS = 1 << 18, MAX_SHADER_BYTES = 4 << 20, MAX_TERM = 1 << 16, MAX_EXTENT_BYTES = 1 << 28 };
enum { MAX_PLANS = 256, MAX_PLAN_LIST = 512, MAX_PIECES = 4096, MAX_EXTENTS = 8, MAX_SCALE = 4, MAX_MARGIN = 256 };
enum { MAX_DIVISOR = 1 << 24 }; /* a launch takes a whole row by dividing it by more than its length */

typedef struct {
    const unsigned char *next;
    size_t left;
} Reader;

uint32_t rsr_checksum(const unsigned char *bytes, size_t size) {
    uint32_t table[256], sum = 0xFFFFFFFFu;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; bit++) rest = (rest >> 1) ^ (rest & 1 ? 0xEDB88320u : 0);
        table[byte] = rest;
    }
    for (size_t i = 0; i < size; i++) sum = (sum >> 8) ^ table[(sum ^ bytes[i]) & 255];
    return ~sum;
}

static bool take(Reader *reader, void *into, size_t size) {
    if (size > reader->left) return false;
    memcpy(into, reader->next, size);
    reader->next += size;
    reader->left -= size;
    return true;
}

static RsrResult damaged(RsrError *error, const char *how) {
    return rsr_fail(error, RSR_ERROR_DAMAGED_BUNDLE, "the bundle is damaged (%s); copy or export it again", how);
}

/* A copy, as the caller's bytes need not be aligned. A table whose records have no bytes is not in the file. */
static RsrResult take_table(Reader *reader, size_t stored_size, size_t size, void **table, uint32_t *count,
                            RsrError *error) {
    *table = NULL;
    if (!stored_size) return RSR_OK;
    if (!take(reader, count, sizeof *count) || *count > MAX_RECORDS || *count * stored_size > reader->left)
        return damaged(error, "a table is too long");
    unsigned char *records = *table = calloc(*count + 1, size);
    if (!records) return OUT_OF_HOST_MEMORY(error);
    for (uint32_t i = 0; i < *count; i++) take(reader, records + i * size, stored_size);
    return RSR_OK;
}

static bool valid_list(const Bundle *bundle, Span list, uint32_t longest, uint32_t choices) {
    if (!within(list, bundle->count.indices) || list.count == 0 || list.count > longest) return false;
    EACH_IN (i, list) {
        if (bundle->indices[i] >= choices) return false;
    }
    return true;
}

static bool valid_count(Count count) {
    return count.of < OF_COUNT && count.add <= MAX_TERM && count.per >= 1 && count.per <= MAX_DIVISOR;
}

static bool valid_summary(const Bundle *bundle) {
    const Summary *summary = &bundle->summary;
    if (summary->terms >= bundle->count.blobs) return false;
    Span terms = bundle->blobs[summary->terms].bytes;
    return terms.count > 0 && bundle->data[(size_t)terms.first + terms.count - 1] == 0 &&
           summary->depth_kind <= RSR_DEPTH_LINEAR && summary->output_format <= RSR_FORMAT_R11G11B10F &&
           summary->scale >= 1 && summary->scale <= MAX_SCALE && summary->sharpness >= 0 && summary->sharpness <= 1 &&
           summary->alpha <= RSR_ALPHA_PREMULTIPLIED && summary->frame_bytes > 0 && summary->frame_bytes % 16 == 0 &&
           summary->frame_bytes <= 4 * MAX_FRAME_WORDS && bundle->count.fields <= summary->frame_bytes / 4;
}

static bool valid_extent(const Extent *extent) {
    return extent->bytes <= MAX_EXTENT_BYTES && valid_count(extent->across) && valid_count(extent->down);
}

static bool valid_blob(const Bundle *bundle, const Blob *blob) {
    return within(blob->bytes, bundle->data_size) && blob->when.choice < CHOICE_COUNT;
}

static bool valid_resource(const Bundle *bundle, const Resource *resource) {
    if (!within(resource->extents, bundle->count.extents) || resource->extents.count > MAX_EXTENTS) return false;
    switch (resource->role) {
    case ROLE_CONSTANT: return resource->identity < bundle->count.blobs;
    case ROLE_STATE_BUFFER: return resource->identity < MAX_STATES;
    case ROLE_STATE_IMAGE:
        return resource->identity < MAX_STATES && resource->extents.count == 1 && resource->format < FORMAT_COUNT &&
               resource->side <= 1 && resource->scale >= 1 && resource->scale <= MAX_SCALE;
    default: return resource->role <= ROLE_READBACK;
    }
}

static bool valid_use(const Bundle *bundle, const Plan *plan, const Use *use) {
    if (use->resource >= plan->resources.count) return false;
    if (use->opengl_binding >= MAX_BINDINGS || use->vulkan_binding >= KIND_COUNT * MAX_BINDINGS) return false;
    switch (bundle->resources[plan->resources.first + use->resource].role) {
    case ROLE_TARGET: return use->kind == KIND_IMAGE;
    case ROLE_FRAME: return use->kind == KIND_UNIFORM;
    case ROLE_CONSTANT:
    case ROLE_STATE_BUFFER: return use->kind == KIND_UNIFORM || use->kind == KIND_STORAGE;
    case ROLE_STATE_IMAGE: return use->kind == KIND_TEXTURE || use->kind == KIND_IMAGE;
    case ROLE_SCRATCH: return use->kind == KIND_STORAGE;
    case ROLE_READBACK: return use->kind == KIND_STORAGE && plan->purpose == PURPOSE_RECORD;
    default: return use->kind == KIND_TEXTURE;
    }
}

static bool valid_step(const Bundle *bundle, const Plan *plan, const Step *step) {
    if (!within(step->uses, bundle->count.uses) || step->uses.count == 0 || step->uses.count > MAX_STEP_USES)
        return false;
    EACH_IN (i, step->uses) {
        if (!valid_use(bundle, plan, &bundle->uses[i])) return false;
    }
    const Resource *first = &bundle->resources[plan->resources.first + bundle->uses[step->uses.first].resource];
    return first->role == ROLE_FRAME && step->shader < bundle->count.shaders && valid_count(step->across) &&
           valid_count(step->down) && step->when.choice < CHOICE_COUNT;
}

static uint64_t shader_bytes(const Bundle *bundle, const Shader *shader) {
    uint64_t size = 0;
    EACH_IN (i, shader->pieces) size += bundle->blobs[bundle->indices[i]].bytes.count;
    return size;
}

static bool valid_shader(const Bundle *bundle, const Shader *shader) {
    return valid_list(bundle, shader->pieces, MAX_PIECES, bundle->count.blobs) &&
           shader_bytes(bundle, shader) <= MAX_SHADER_BYTES;
}

static bool valid_plan(const Bundle *bundle, const Plan *plan) {
    if (!within(plan->resources, bundle->count.resources) || plan->resources.count > MAX_PLAN_LIST) return false;
    if (!within(plan->steps, bundle->count.steps) || plan->steps.count > MAX_PLAN_LIST) return false;
    if (!within(plan->passes, bundle->count.passes) || plan->passes.count > MAX_PLAN_LIST) return false;
    EACH_IN (i, plan->steps) {
        if (!valid_step(bundle, plan, &bundle->steps[i])) return false;
    }
    EACH_IN (i, plan->passes) {
        if (!valid_list(bundle, bundle->passes[i].steps, MAX_PLAN_LIST, plan->steps.count)) return false;
    }
    bool cuts_a_height = plan->rows.of == OF_HEIGHT || plan->rows.of == OF_OUT_HEIGHT;
    return plan->steps.count > 0 && plan->passes.count > 0 && valid_count(plan->rows) && cuts_a_height &&
           plan->purpose <= PURPOSE_RECORD && plan->min_rows >= 2 && plan->margin_rows <= MAX_MARGIN &&
           plan->margin_out_rows <= MAX_MARGIN;
}

/* Each check relies on those before it. */
static bool valid_tables(const Bundle *bundle) {
    bool valid = bundle->count.plans <= MAX_PLANS;
    for (uint32_t i = 0; valid && i < bundle->count.blobs; i++) valid = valid_blob(bundle, &bundle->blobs[i]);
    for (uint32_t i = 0; valid && i < bundle->count.extents; i++) valid = valid_extent(&bundle->extents[i]);
    for (uint32_t i = 0; valid && i < bundle->count.resources; i++)
        valid = valid_resource(bundle, &bundle->resources[i]);
    for (uint32_t i = 0; valid && i < bundle->count.shaders; i++) valid = valid_shader(bundle, &bundle->shaders[i]);
    for (uint32_t i = 0; valid && i < bundle->count.plans; i++) valid = valid_plan(bundle, &bundle->plans[i]);
    return valid && valid_summary(bundle);
}

static RsrResult take_header(Reader *reader, uint32_t *version, RsrError *error) {
    Header header;
    if (!take(reader, &header, sizeof header) || memcmp(header.magic, "RSRBUNDL", sizeof header.magic) != 0)
        return rsr_fail(error, RSR_ERROR_DAMAGED_BUNDLE, "this is no bundle; make one with 'rsr export --to bundle'");
    if (header.version > BUNDLE_VERSION)
        return rsr_fail(error, RSR_ERROR_NEWER_BUNDLE,
                        "the bundle has format %u, and this library reads %d; take the sdk folder of a newer release",
                        (unsigned)header.version, BUNDLE_VERSION);
    if (header.version == 0 || header.size < sizeof header) return damaged(error, "its header is wrong");
    if (header.size - sizeof header > reader->left) return damaged(error, "it is cut off");
    reader->left = header.size - sizeof header; /* an archive may have padded it */
    if (rsr_checksum(reader->next, reader->left) != header.checksum) return damaged(error, "its checksum is wrong");
    *version = header.version;
    return RSR_OK;
}

RsrResult rsr_open_bundle(Bundle *bundle, const void *bytes, size_t size, RsrError *error) {
    memset(bundle, 0, sizeof *bundle);
    if (!bytes) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the bundle is NULL; pass the file's bytes");
    Reader reader = {bytes, size};
    TRY(take_header(&reader, &bundle->version, error));
#define X(Record, table) sizeof(Record),
    RecordSizes sizes = {sizeof(Summary), TABLES(X)};
#undef X
    if (bundle->version == 1) sizes = rsr_format1_sizes;
    if (!take(&reader, &bundle->summary, sizes.summary)) return damaged(error, "it is empty");
    void *records = NULL;
#define X(Record, table)                                                                          \
    TRY(take_table(&reader, sizes.table, sizeof(Record), &records, &bundle->count.table, error)); \
    bundle->table = records;
    TABLES(X)
#undef X
    bundle->data = reader.next;
    bundle->data_size = reader.left;
    if (bundle->version == 1) TRY(rsr_upgrade_format1(bundle, error));
    return valid_tables(bundle) ? RSR_OK : damaged(error, "its tables disagree");
}

void rsr_close_bundle(Bundle *bundle) {
#define X(Record, table) free(bundle->table);
    TABLES(X)
#undef X
}

void *rsr_shader_code(const Bundle *bundle, const Shader *shader, const uint32_t *choices, size_t *size) {
    unsigned char *code = calloc((size_t)shader_bytes(bundle, shader) + 1, 1);
    if (!code) return NULL;
    *size = 0;
    EACH_IN (i, shader->pieces) {
        const Blob *piece = &bundle->blobs[bundle->indices[i]];
        if (!holds(piece->when, choices)) continue;
        memcpy(code + *size, bundle->data + piece->bytes.first, piece->bytes.count);
        *size += piece->bytes.count;
    }
    return code;
}
