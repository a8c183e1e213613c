/* Records a clip, as docs/clips.md lays it out. A shipping build can leave this file out.
 *
 * After a dispatch, a shader copies each of its inputs into a buffer that the host can read, top row first and in the
 * clip's own units. A frame's files are written once so many frames have followed it that it must have finished.
 */
#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#else
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <dirent.h>
#include <sys/stat.h>
#endif

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context.h"

enum { MAX_FRAMES = 10000, MAX_FOLDER = 1000, PATH_BYTES = MAX_FOLDER + 32, NPY_HEADER_BYTES = 128 };

/* In the order of the recording plan's steps. The exposure goes into clip.json. */
enum { COLOUR, DEPTH, MOTION, REACTIVE, TRUTH, EXPOSURE };
static const char *const FOLDERS[EXPOSURE] = {"lr", "depth", "motion", "reactive", "hr"};

/* As in shaders/bundle_record.comp. */
enum { AS_BYTES, AS_SHORTS, AS_HALVES, AS_FLOAT, AS_MOTION, AS_MASK };
static const struct {
    const char *type, *channels;
    uint32_t bytes;
} ENCODINGS[] = {{"|u1", ", 4", 4}, {"<u2", ", 4", 8}, {"<f2", ", 4", 8},
                 {"<f4", "", 4},    {"<f4", ", 2", 8}, {"<f4", "", 4}};

typedef struct {
    Object *buffer; /* NULL if the frame has no such plane, or it is written */
    RsrSize size;
    uint32_t encoding;
} Plane;

typedef struct {
    Plane planes[RECORDED_PLANES];
    RsrVector jitter;
    float pre_exposure, exposure;
    bool reset;
} Shot;

typedef struct {
    RsrResult result;
    RsrError error;
} Fault;

typedef struct {
    Observer base;
    char folder[MAX_FOLDER];
    RsrSize display;
    uint32_t wanted, taken, written;
    Fault taking, writing; /* either ends the recording, but only the second loses frames that were taken */
    Shot shots[];
} Recorder;

/* ---- Files, by their names in UTF-8 ---- */

#ifdef _WIN32

typedef struct {
    wchar_t text[PATH_BYTES];
} WidePath;

static const wchar_t *widen(WidePath *wide, const char *path) {
    return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide->text, PATH_BYTES) ? wide->text : L"";
}

#define WIDE(path) widen(&(WidePath){{0}}, path)

static FILE *create_file(const char *path) { return _wfopen(WIDE(path), L"wb"); }
static void make_folder(const char *path) { CreateDirectoryW(WIDE(path), NULL); }
static bool replace(const char *from, const char *to) {
    return MoveFileExW(WIDE(from), WIDE(to), MOVEFILE_REPLACE_EXISTING);
}

static bool is_empty_folder(const char *path) {
    char pattern[PATH_BYTES];
    snprintf(pattern, sizeof pattern, "%s/*", path);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(WIDE(pattern), &entry);
    if (search == INVALID_HANDLE_VALUE) return false;
    bool empty = true;
    do empty = empty && (wcscmp(entry.cFileName, L".") == 0 || wcscmp(entry.cFileName, L"..") == 0);
    while (FindNextFileW(search, &entry));
    FindClose(search);
    return empty;
}

#else

static FILE *create_file(const char *path) { return fopen(path, "wb"); }
static void make_folder(const char *path) { mkdir(path, 0777); }
static bool replace(const char *from, const char *to) { return rename(from, to) == 0; }

static bool is_empty_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty;
}

#endif

static void make_folders(const char *path) {
    char parent[PATH_BYTES] = "";
    for (size_t i = 0; path[i]; i++) {
        if (path[i] == '/' || path[i] == '\\') make_folder(parent);
        parent[i] = path[i];
    }
    make_folder(path);
}

static RsrResult close_file(FILE *file, const char *path, RsrError *error) {
    bool whole = file && !ferror(file);
    if (file && fclose(file) != 0) whole = false;
    return whole ? RSR_OK : rsr_fail(error, RSR_ERROR_FILE, "cannot write %.400s; is the disk full?", path);
}

/* ---- The clip ---- */

static uint64_t plane_bytes(const Plane *plane) {
    return (uint64_t)ENCODINGS[plane->encoding].bytes * plane->size.width * plane->size.height;
}

static RsrResult write_array(const Recorder *self, int index, const Plane *plane, const void *bytes, RsrError *error) {
    char path[PATH_BYTES], header[NPY_HEADER_BYTES];
    snprintf(path, sizeof path, "%s/%s", self->folder, FOLDERS[index]);
    make_folder(path);
    snprintf(path, sizeof path, "%s/%s/%04u.npy", self->folder, FOLDERS[index], (unsigned)self->written);
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%u, %u%s), }",
             ENCODINGS[plane->encoding].type, (unsigned)plane->size.height, (unsigned)plane->size.width,
             ENCODINGS[plane->encoding].channels);
    const unsigned char magic[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    FILE *file = create_file(path);
    if (file) {
        fwrite(magic, 1, sizeof magic, file);
        fprintf(file, "%-*s\n", NPY_HEADER_BYTES - 11, header);
        fwrite(bytes, 1, (size_t)plane_bytes(plane), file);
    }
    return close_file(file, path, error);
}

/* With a point, whatever the game's locale has. An exposure or a plane that was not given is null. */
static void put_number(FILE *file, const char *before, float value, bool given) {
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    char *comma = strchr(text, ',');
    if (comma) *comma = '.';
    fprintf(file, "%s%s", before, given ? text : "null");
}

static void put_options(FILE *file, const RsrOptions *options) {
    static const char *const ALPHAS[] = {"independent", "independent", "straight", "premultiplied"};
    static const char *const DEPTHS[] = {"standard", "reversed", "linear"};
    fprintf(file, " \"hdr\": %s,\n \"alpha\": \"%s\",\n \"depth\": {\"kind\": \"%s\", \"infinite_far\": %s",
            options->hdr ? "true" : "false", ALPHAS[options->alpha], DEPTHS[options->depth_kind],
            options->infinite_far ? "true" : "false");
    put_number(file, ", \"near\": ", options->near_plane, options->near_plane > 0);
    put_number(file, ", \"far\": ", options->far_plane, options->far_plane > 0 && isfinite(options->far_plane));
    fputs("},\n", file);
}

static void put_frames(FILE *file, const Shot *shots, uint32_t count) {
    fputs(" \"jitter\": [", file);
    for (uint32_t i = 0; i < count; i++) {
        put_number(file, i ? ", [" : "[", shots[i].jitter.x, true);
        put_number(file, ", ", shots[i].jitter.y, true);
        fputs("]", file);
    }
    fputs("],\n \"pre_exposure\": [", file);
    for (uint32_t i = 0; i < count; i++) put_number(file, i ? ", " : "", shots[i].pre_exposure, true);
    fputs("],\n \"exposure\": [", file);
    for (uint32_t i = 0; i < count; i++)
        put_number(file, i ? ", " : "", shots[i].exposure, shots[i].exposure > 0 && isfinite(shots[i].exposure));
    fputs("],\n \"resets\": [", file);
    for (uint32_t i = 1, listed = 0; i < count; i++)
        if (shots[i].reset) fprintf(file, "%s%u", listed++ ? ", " : "", (unsigned)i);
    fputs("]\n", file);
}

/* It replaces the old one at a stroke, so a game that is killed keeps its finished frames. */
static RsrResult write_notes(const Recorder *self, const RsrOptions *options, uint32_t count, RsrError *error) {
    char draft[PATH_BYTES], path[PATH_BYTES];
    snprintf(draft, sizeof draft, "%s/.clip.json", self->folder);
    snprintf(path, sizeof path, "%s/clip.json", self->folder);
    FILE *file = create_file(draft);
    if (file) {
        fprintf(file, "{\n \"format\": 2,\n \"finished_frames\": %u,\n \"display_size\": [%u, %u],\n", (unsigned)count,
                (unsigned)self->display.width, (unsigned)self->display.height);
        put_options(file, options);
        put_frames(file, self->shots, count);
        fputs("}\n", file);
    }
    TRY(close_file(file, path, error));
    return replace(draft, path) ? RSR_OK : rsr_fail(error, RSR_ERROR_FILE, "cannot replace %.400s", path);
}

static void drop_planes(RsrContext *context, Shot *shot) {
    for (Plane *plane = shot->planes; plane < shot->planes + RECORDED_PLANES; plane++) {
        if (plane->buffer) context->backend->drop(context, plane->buffer);
        plane->buffer = NULL;
    }
}

static RsrResult write_next(RsrContext *context, Recorder *self, RsrError *error) {
    Shot *shot = &self->shots[self->written];
    for (int i = 0; i < RECORDED_PLANES; i++) {
        const Plane *plane = &shot->planes[i];
        if (!plane->buffer) continue;
        const void *bytes = context->backend->read(context, plane->buffer, plane_bytes(plane));
        if (!bytes) return rsr_fail(error, RSR_ERROR_DEVICE, "the driver cannot map a recorded frame");
        if (i == EXPOSURE) memcpy(&shot->exposure, bytes, sizeof shot->exposure);
        else TRY(write_array(self, i, plane, bytes, error));
    }
    drop_planes(context, shot);
    TRY(write_notes(self, &context->options, self->written + 1, error));
    self->written++;
    return RSR_OK;
}

/* ---- Taking a frame ---- */

static RsrResult list_planes(const RsrContext *context, const Dispatch *dispatch, Plane *planes, RsrError *error) {
    const RsrOptions *options = &context->options;
    const Picture *pictures = dispatch->pictures;
    RsrSize render = dispatch->frame->render_size, output = dispatch->job.bands.whole.output;
    uint32_t colour = options->hdr ? AS_HALVES : options->output_format == RSR_FORMAT_RGBA8 ? AS_BYTES : AS_SHORTS;
    bool display_motion = pictures[ROLE_MOTION].given && options->display_size_motion;
    planes[COLOUR] = (Plane){NULL, render, colour};
    planes[DEPTH] = (Plane){NULL, render, AS_FLOAT};
    planes[MOTION] = (Plane){NULL, display_motion ? output : render, AS_MOTION};
    if (pictures[ROLE_REACTIVE].given || pictures[ROLE_TRANSPARENCY].given)
        planes[REACTIVE] = (Plane){NULL, render, AS_MASK};
    if (pictures[ROLE_EXPOSURE].given && dispatch->frame->exposure == 0)
        planes[EXPOSURE] = (Plane){NULL, {1, 1}, AS_FLOAT};
    if (!pictures[ROLE_TRUTH].given) return RSR_OK;
    RsrSize truth = pictures[ROLE_TRUTH].size;
    uint32_t factor = truth.width / output.width;
    planes[TRUTH] = (Plane){NULL, truth, colour};
    if (factor && truth.width == factor * output.width && truth.height == factor * output.height) return RSR_OK;
    return rsr_fail(error, RSR_ERROR_SIZE, "truth is %ux%u; give it the output's %ux%u, or a whole multiple",
                    (unsigned)truth.width, (unsigned)truth.height, (unsigned)output.width, (unsigned)output.height);
}

static void copy_plane(RsrContext *context, const Dispatch *dispatch, uint32_t index, const Plane *plane) {
    Job job = {.plan = rsr_plan_for(&context->bundle, PURPOSE_RECORD)};
    Geometry geometry = {.render = plane->size, .output = plane->size};
    Binding readback = {.object = plane->buffer, .range = {BUFFER_READBACK, 0, plane_bytes(plane)}};
    rsr_set_int(&context->uniform, FIELD_record_as, plane->encoding);
    rsr_set_int(&context->uniform, FIELD_record_srgb,
                dispatch->pictures[index == TRUTH ? ROLE_TRUTH : ROLE_SOURCE].srgb);
    rsr_write_frame(context, &geometry);
    rsr_launch(context, &job, job.plan->steps.first + index, &geometry, dispatch->pictures, &readback);
}

static RsrResult take(RsrContext *context, Recorder *self, const Dispatch *dispatch, RsrError *error) {
    const RsrFrame *frame = dispatch->frame;
    RsrSize output = dispatch->job.bands.whole.output;
    if (self->taken == 0) self->display = output;
    if (output.width != self->display.width || output.height != self->display.height)
        return rsr_fail(error, RSR_ERROR_SIZE, "the output's size changed, and a clip has only one; start another");
    Shot *shot = &self->shots[self->taken];
    *shot = (Shot){.jitter = frame->jitter_offset,
                   .pre_exposure = frame->pre_exposure > 0 ? frame->pre_exposure : 1,
                   .exposure = frame->exposure,
                   .reset = dispatch->reset};
    if (rsr_api_traits[context->api].bottom_up) shot->jitter.y *= -1;
    TRY(list_planes(context, dispatch, shot->planes, error));
    for (Plane *plane = shot->planes; plane < shot->planes + RECORDED_PLANES; plane++) {
        uint64_t size = plane_bytes(plane);
        if (size > context->limits.range[KIND_STORAGE])
            return rsr_fail(error, RSR_ERROR_DEVICE,
                            "a picture is too large for the device's buffers; record a smaller one");
        if (size) TRY(context->backend->make_buffer(context, BUFFER_READBACK, size, &plane->buffer, error));
    }
    for (uint32_t i = 0; i < RECORDED_PLANES; i++)
        if (shot->planes[i].buffer) copy_plane(context, dispatch, i, &shot->planes[i]);
    self->taken++;
    return RSR_OK;
}

static void observe(RsrContext *context, const Dispatch *dispatch) {
    Recorder *self = (Recorder *)context->observer;
    if (rsr_frames_to_record(context) && self->taken - self->written >= context->slots)
        self->writing.result = write_next(context, self, &self->writing.error);
    if (rsr_frames_to_record(context)) self->taking.result = take(context, self, dispatch, &self->taking.error);
}

static void discard(RsrContext *context) { rsr_finish_recording(context, NULL); }

RsrResult rsr_start_recording(RsrContext *context, const char *folder, uint32_t frames, RsrError *error) {
    if (!context || !folder || !folder[0] || strlen(folder) >= MAX_FOLDER || frames < 1 || frames > MAX_FRAMES)
        return rsr_fail(error, RSR_ERROR_ARGUMENT, "give a context, a folder and 1 to %d frames", MAX_FRAMES);
    if (context->observer) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the context is recording; finish that first");
    const Plan *plan = rsr_plan_for(&context->bundle, PURPOSE_RECORD);
    if (!plan || plan->steps.count != RECORDED_PLANES)
        return rsr_fail(error, RSR_ERROR_ARGUMENT,
                        "recording needs a temporal bundle of format 2 or later, and not to be in unused_features");
    make_folders(folder);
    if (!is_empty_folder(folder))
        return rsr_fail(error, RSR_ERROR_FILE, "cannot record in %.400s; give a folder that is new or empty", folder);
    Recorder *self = calloc(1, sizeof *self + frames * sizeof *self->shots);
    if (!self) return OUT_OF_HOST_MEMORY(error);
    self->base = (Observer){observe, discard};
    self->wanted = frames;
    strcpy(self->folder, folder);
    context->observer = &self->base;
    return RSR_OK;
}

uint32_t rsr_frames_to_record(const RsrContext *context) {
    const Recorder *self = context ? (const Recorder *)context->observer : NULL;
    return self && self->taking.result == RSR_OK && self->writing.result == RSR_OK ? self->wanted - self->taken : 0;
}

RsrResult rsr_finish_recording(RsrContext *context, RsrError *error) {
    if (!context || !context->observer) return rsr_fail(error, RSR_ERROR_ARGUMENT, "the context is not recording");
    Recorder *self = (Recorder *)context->observer;
    while (self->writing.result == RSR_OK && self->written < self->taken)
        self->writing.result = write_next(context, self, &self->writing.error);
    for (uint32_t i = self->written; i < self->wanted; i++) drop_planes(context, &self->shots[i]);
    Fault fault = self->writing.result != RSR_OK ? self->writing : self->taking;
    free(self);
    context->observer = NULL;
    return fault.result == RSR_OK ? RSR_OK : rsr_fail(error, fault.result, "%s", fault.error.message);
}
