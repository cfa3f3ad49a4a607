#include "fuzz/reading.h"

#include "base/hash.h"
#include "base/memory.h"
#include "source/input/json_events.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct FileTrial {
    const Format *format;
    ReadOptions options;
    char path[32];
    Outcome outcome;
} FileTrial;

void outcome_add(Outcome *outcome, Access access) {
    const double seconds[] = {access.time, access.ttl};
    uint64_t digest = hash_mix(outcome->digest + hash_xxh3(access.key) + access.op);
    outcome->digest = hash_mix(hash_mix(digest + (uint64_t)access.size) +
                               hash_xxh3((Bytes){(const uint8_t *)seconds, sizeof seconds}));
    outcome->accesses++;
}

bool outcomes_equal(Outcome a, Outcome b) {
    return a.is_refused == b.is_refused && a.accesses == b.accesses && a.digest == b.digest;
}

static void check_access(const Reader *reader) {
    Access access = reader->access;
    Needs needs = reader->options.needs;
    CHECK(access.key.size > 0 || reader->format == &format_monitor);
    CHECK(access.key.size <= KEY_SIZE_MAX);
    CHECK(access.size >= 0 || access.size == ABSENT);
    CHECK(access.time >= 0 || (access.time == ABSENT && needs.time != NEED_REQUIRED));
    CHECK(isfinite(access.time) && isfinite(access.ttl) &&
          (access.ttl >= 0 || access.ttl == TTL_KEPT));
    if (!reader->options.description->is_raw || reader->format->is_log)
        return;
    CHECK(!memchr(access.key.data, '\0', access.key.size));
    size_t cells_with_key = 0;
    for (size_t i = 0; i < reader->cell_count; i++)
        cells_with_key += bytes_equal(reader->cells[i], access.key);
    CHECK((cells_with_key > 0) == (reader->format->content == CONTENT_COLUMNS));
}

static bool hear_all(void *context, JsonEvent event, const char *text, size_t size) {
    (void)context, (void)event, (void)text, (void)size;
    return true;
}

static bool check_fields(Reader *reader) {
    Buffer json = {.job = reader->input->job};
    uint8_t *padding =
        reader_write_fields(reader, &json) ? buffer_extend(&json, JSON_BLOCK_SIZE) : NULL;
    if (!padding)
        return false;
    memset(padding, 0, JSON_BLOCK_SIZE);
    CHECK(json_events_parse((char *)json.data, hear_all, NULL));
    memory_free(json.job, json.data);
    return true;
}

static bool read_accesses(Job *job, Bytes unused, void *context) {
    (void)unused;
    FileTrial *reading = context;
    Reader *reader = reader_open(job, reading->path, reading->format, reading->options);
    bool found;
    while (reader && reader_next(reader, &found)) {
        if (!found || reading->outcome.accesses == ACCESSES_READ_MAX)
            return true;
        check_access(reader);
        if (reading->options.wants_fields && reader->repeats == 0 && !check_fields(reader))
            return false;
        outcome_add(&reading->outcome, reader->access);
    }
    return false;
}

Outcome read_whole(Bytes data, const Format *format, ReadOptions options) {
    int file = memfd_create("trace", 0);
    CHECK(write(file, data.data, data.size) == (ssize_t)data.size);
    FileTrial reading = {format, options};
    snprintf(reading.path, sizeof reading.path, "/proc/self/fd/%d", file);
    reading.outcome.is_refused = !run_trial(read_accesses, data, &reading);
    close(file);
    return reading.outcome;
}

/* A zstd frame for each piece, holding it as it is. The reader sees one frame at a time. */
static size_t write_frames(Bytes data, uint8_t *frames) {
    uint64_t random = hash_xxh3(data);
    size_t used = 0;
    while (data.size > 0) {
        uint8_t size = (uint8_t)min_u64(data.size, 1 + random_next(&random) % 31);
        const uint8_t header[] = {0x28, 0xb5, 0x2f, 0xfd, 0x20, size, (uint8_t)(size << 3 | 1),
                                  0,    0};
        memcpy(frames + used, header, sizeof header);
        memcpy(frames + used + sizeof header, data.data, size);
        used += sizeof header + size;
        data = bytes_after(data, size);
    }
    return used;
}

Outcome read_whole_and_in_pieces(Bytes data, const Format *format, ReadOptions options) {
    Outcome whole = read_whole(data, format, options);
    uint8_t *frames = malloc(10 * data.size + 1);
    CHECK(frames);
    Outcome pieces = read_whole((Bytes){frames, write_frames(data, frames)}, format, options);
    free(frames);
    CHECK(outcomes_equal(whole, pieces));
    return whole;
}
