#include "source/input/input.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>

enum { CHUNK_SIZE = 1 << 16, NUL_RUN_MIN = 8 };

/* A path too long for a message loses its start, which says least. */
static Quoted quote_path(const char *path) {
    char tail[80] = "...";
    size_t size = strlen(path);
    if (size < sizeof tail)
        return bytes_quote(bytes_of_text(path));
    size_t kept = sizeof tail - sizeof "...";
    memcpy(tail + strlen(tail), path + size - kept, kept);
    return bytes_quote(bytes_of_text(tail));
}

static bool fail_with_errno(Input *input) {
    return job_fail(input->job, "cannot read %s: %s", input->name.text, strerror(errno));
}

static bool fail_as_truncated(Input *input) {
    return job_fail(input->job,
                    "%s is truncated: its compressed data stops early; copy or download it again",
                    input->name.text);
}

/* Where up to CHUNK_SIZE more bytes may go, or NULL. */
static uint8_t *window_make_room(Job *job, Window *window) {
    size_t kept = window->unread.size;
    if (kept > 0 && window->unread.data != window->data)
        memmove(window->data, window->unread.data, kept);
    uint8_t *data = memory_reserve(job, window->data, &window->capacity,
                                   kept + CHUNK_SIZE + NUL_RUN_MIN + 1, 1);
    if (!data)
        return NULL;
    window->unread.data = window->data = data;
    return data + kept;
}

static void window_grow(Window *window, size_t size) {
    window->unread.size += size;
    window->data[window->unread.size] = '\0';
}

/* The memory budget stops an endless trace, because accesses take memory. Blank lines, empty
 * records and empty members take none, so their bytes are held to the same budget here. */
static bool charge_for_reading(Input *input, size_t size) {
    uint64_t budget = input->job->host->memory;
    input->idle_bytes -= min_u64(input->idle_bytes, input->accesses * INPUT_BYTES_PER_ACCESS);
    input->accesses = 0;
    bool is_within_budget = input->idle_bytes <= budget;
    input->idle_bytes += size;
    return is_within_budget ||
           job_fail(input->job,
                    "%s runs on with few or no requests for more than the memory budget of %" PRIu64
                    " bytes; if it is a real trace and not binary data, raise that with %s",
                    input->name.text, budget, job_memory_remedy(input->job));
}

/* Appends what the file has to give. */
static bool read_chunk(Input *input, Window *window, bool *has_ended) {
    uint8_t *room = window_make_room(input->job, window);
    size_t size = CHUNK_SIZE;
    if (!room || !file_read(input->job, &input->file, room, &size))
        return fail_with_errno(input); /* unless the job has failed already */
    window_grow(window, size);
    input->offset += size;
    *has_ended = size == 0;
    return job_advance(input->job, size) && charge_for_reading(input, size);
}

/* The decoder is drained before the file is asked for more, since a pipe may keep us waiting. */
static bool decode_chunk(Input *input) {
    uint8_t *room = window_make_room(input->job, &input->window);
    if (!room)
        return false;
    Bytes *packed = &input->packed.unread;
    while (!input->has_ended) {
        /* Tapes and some copying tools pad a member with zeros. */
        while (!input->is_inside_member && packed->size > 0 && packed->data[0] == 0)
            *packed = bytes_after(*packed, 1);
        Decoded decoded = input->codec->decode(input->decoder, *packed, room, CHUNK_SIZE);
        if (!job_ok(input->job))
            return false;
        if (decoded.fault)
            return job_fail(input->job, "%s is damaged (%s: %s); copy or download it again",
                            input->name.text, input->codec->name, decoded.fault);
        *packed = bytes_after(*packed, decoded.taken);
        window_grow(&input->window, decoded.given);
        if (decoded.taken > 0 || decoded.given > 0)
            input->is_inside_member = !decoded.ends_member;
        if (decoded.given > 0)
            return job_advance(input->job, 0) && charge_for_reading(input, decoded.given);
        if (packed->size == 0 && !read_chunk(input, &input->packed, &input->has_ended))
            return false;
    }
    return !input->is_inside_member || fail_as_truncated(input);
}

/* Rewrites the window from `start` on. Fewer than NUL_RUN_MIN bytes of an earlier read may come
 * back in front of the new ones, so these are first moved up by that much. */
static void filter_nuls(Input *input, size_t start) {
    Window *window = &input->window;
    uint8_t *to = window->data + start;
    size_t size = window->unread.size - start;
    if (input->held_nuls == 0 && !memchr(to, '\0', size)) {
        input->is_within_line = size > 0 ? to[size - 1] != '\n' : input->is_within_line;
        return;
    }
    size_t zeros = size > 0 && !*to && memcmp(to, to + 1, size - 1) == 0 ? size : 0;
    const uint8_t *from = zeros ? to : memmove(to + NUL_RUN_MIN, to, size);
    input->held_nuls += zeros; /* a run may be gigabytes long */
    for (size_t i = zeros; i < size + input->has_ended; i++) {
        if (i < size && from[i] == '\0') {
            input->held_nuls++;
            continue;
        }
        if (input->held_nuls >= NUL_RUN_MIN && input->is_within_line)
            *to++ = '\n';
        for (uint64_t n = 0; input->held_nuls < NUL_RUN_MIN && n < input->held_nuls; n++)
            *to++ = '\0';
        input->held_nuls = 0;
        input->is_within_line = i < size && from[i] != '\n';
        if (i < size)
            *to++ = from[i];
    }
    *to = '\0';
    window->unread.size = (size_t)(to - window->unread.data);
    input->last_nul_offset = input->offset;
}

void input_drop_nul_runs(Input *input) {
    if (!input->drops_nul_runs)
        filter_nuls(input, 0);
    input->drops_nul_runs = true;
}

bool input_extend(Input *input) {
    size_t kept = input->window.unread.size;
    do {
        if (!(input->codec ? decode_chunk(input)
                           : read_chunk(input, &input->window, &input->has_ended)))
            return false;
        if (input->drops_nul_runs)
            filter_nuls(input, kept);
    } while (input->window.unread.size == kept && !input->has_ended);
    return true;
}

bool input_seek(Input *input, uint64_t position) {
    input_skip(input, input->window.unread.size);
    input->offset = position;
    input->has_ended = input->is_within_line = false;
    input->held_nuls = 0;
    return file_seek(&input->file, position) || fail_with_errno(input);
}

static bool open_file(Input *input, const char *path) {
    if (!file_open(&input->file, path))
        return fail_with_errno(input);
    job_stage(input->job, "reading", input->file.size);
    return true;
}

static bool detect_compression(Input *input, bool is_named_compressed) {
    if (!input_gather(input, CODEC_MAGIC_SIZE) ||
        !input_gather(input, codec_magic_size(input->window.unread)))
        return false;
    if (input->has_ended && is_named_compressed)
        return fail_as_truncated(input);
    input->codec = codec_recognize(input->window.unread);
    if (!input->codec)
        return !is_named_compressed || job_fail(input->job,
                                                "%s is named as compressed, but is neither gzip "
                                                "nor zstd, nor xz or bzip2; unless it is "
                                                "damaged, rename it",
                                                input->name.text);
    input->packed = input->window;
    input->window = (Window){0};
    input->decoder = codec_start(input->job, input->codec);
    return input->decoder && input_extend(input);
}

static void close_input(void *resource) {
    file_close(&((const Input *)resource)->file);
}

Input *input_open(Job *job, const char *path, bool is_named_compressed) {
    if (!job_may_use_files(job))
        return NULL;
    Input *input = memory_allocate_resource(job, sizeof *input, close_input);
    if (!input)
        return NULL;
    input->job = job;
    input->name = quote_path(path);
    return open_file(input, path) && detect_compression(input, is_named_compressed) ? input : NULL;
}
