#include "command/capture/recording.h"

#include "base/hash.h"
#include "base/memory.h"
#include "os/machine.h"
#include "source/input/scan.h"
#include "source/reader.h"

#include <math.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <time.h>

enum { SAMPLE_KEYS = 100000, REQUESTS_MAX = 1500000 };

static void append_item(Buffer *array, const void *item, size_t size) {
    buffer_append(array, (Bytes){item, size});
}

Recording *recording_create(Job *job) {
    Recording *recording = memory_allocate(job, 1, sizeof *recording);
    if (!recording)
        return NULL;
    recording->job = recording->key.job = recording->census.job = recording->requests.job =
        recording->touches.job = recording->is_in_census.job = job;
    recording->facts.rate = recording->facts.nodes = 1;
    recording_start(recording);
    return RAND_bytes(recording->secret, sizeof recording->secret) == 1 ||
                   job_fail(job, "the system gives no random numbers to hide the keys with")
               ? recording
               : NULL;
}

void recording_expect_keys(Recording *recording, double count) {
    if (count > 1.2 * SAMPLE_KEYS)
        recording->facts.rate = fmax(round_to_digits(SAMPLE_KEYS / count, 2), SAMPLE_RATE_MIN);
}

static bool is_sampled(const Recording *recording, uint64_t hash) {
    uint64_t salt;
    memcpy(&salt, recording->secret, sizeof salt);
    return (double)(hash_mix(hash ^ salt) >> 11) < recording->facts.rate * 0x1p53;
}

static KeyId intern(Recording *recording, Bytes key) {
    KeyId id = 0;
    uint32_t label = key_label(min_u64(key.size, KEY_SIZE_MAX), false);
    recording->key.size = 0;
    buffer_append(&recording->key, key);
    if (buffer_extend(&recording->key, KEY_PADDING))
        dictionary_intern(recording->job, &recording->keys,
                          &(KeyBatch){recording->key.data, &label, 1}, &id);
    return id;
}

static bool is_in_census(const Recording *recording, KeyId id) {
    return id < recording->is_in_census.size && recording->is_in_census.data[id];
}

/* A key's start is its words up to the first that has a digit, or is its last. */
static bool has_new_prefix(Recording *recording, Bytes key) {
    size_t size = 0;
    for (size_t i = 0; i < min_u64(key.size, 48) && !(i > 2 && scan_is_digit(key.data[i])); i++)
        size = byte_is_among(key.data[i], ":/._-") ? i : size;
    const uint64_t bit = hash_xxh3(scan_first(key, size)) % (8 * sizeof recording->prefixes);
    const bool is_new = !(recording->prefixes[bit / 64] >> bit % 64 & 1);
    recording->prefixes[bit / 64] |= UINT64_C(1) << bit % 64;
    return is_new;
}

bool recording_wants(Recording *recording, Bytes key, CensusKey *record) {
    const bool is_extra = !is_sampled(recording, hash_xxh3(key));
    if (is_extra &&
        (recording->facts.extra_count == CAPTURE_EXTRAS_MAX || !has_new_prefix(recording, key)))
        return false;
    const KeyId id = intern(recording, key);
    if (is_in_census(recording, id))
        return false;
    while (job_ok(recording->job) && recording->is_in_census.size <= id)
        buffer_append_byte(&recording->is_in_census, recording->is_in_census.size == id);
    recording->facts.extra_count += is_extra;
    *record = (CensusKey){id, -1, is_extra, ABSENT};
    return job_ok(recording->job);
}

void recording_add_key(Recording *recording, CensusKey record) {
    recording->facts.has_census = true;
    append_item(&recording->census, &record, sizeof record);
}

void recording_start(Recording *recording) {
    recording->started = machine_seconds();
    recording->facts.end = recording->facts.start = (double)time(NULL);
}

void recording_stop(Recording *recording) {
    recording->facts.end = recording->facts.start + machine_seconds() - recording->started;
}

bool stream_begin(Stream *stream, Connection *connection, const Format *format) {
    static const Description plain = {0};
    const ReadOptions options = {&plain, {NEED_OPTIONAL, NEED_OPTIONAL}, .wants_touches = true};
    *stream = (Stream){connection,
                       reader_open_stream(connection->job, connection->name, format, options)};
    return stream->reader;
}

/* A stream's first line is taken to come at the start, which brings the nodes' clocks together. */
static double own_time(Stream *stream, const Recording *recording, double time) {
    if (!stream->has_offset)
        stream->offset = recording->facts.start - time;
    stream->has_offset = true;
    return fmax(time + stream->offset, recording->facts.start);
}

/* The census knows better than a guess what a hash or a list takes. */
static void add_request(Stream *stream, Recording *recording, const Access *access) {
    const double time = own_time(stream, recording, access->time);
    recording->facts.reads += op_is_read(access->op);
    if (!is_sampled(recording, hash_xxh3(access->key)))
        return;
    const KeyId id = intern(recording, access->key);
    const RecordedRow request = {id,
                                 (uint8_t)access->op,
                                 access->evidence.cache,
                                 access->is_estimate && is_in_census(recording, id) ? ABSENT
                                                                                    : access->size,
                                 time,
                                 fmax(access->ttl, 0)};
    append_item(&recording->requests, &request, sizeof request);
}

static bool record_lines(Stream *stream, Recording *recording, Bytes lines, bool is_last) {
    Reader *reader = stream->reader;
    reader_feed(reader, lines, is_last);
    for (bool found; reader_next(reader, &found) && found;)
        add_request(stream, recording, &reader->access);
    for (size_t i = 0; i < ITEM_COUNT(Touch, reader->touches); i++) {
        Touch touch = ITEMS(Touch, reader->touches)[i];
        touch.time = own_time(stream, recording, touch.time);
        if (touch.ttl == TOUCH_FLUSH || is_sampled(recording, touch.key))
            append_item(&recording->touches, &touch, sizeof touch);
    }
    reader->touches.size = 0;
    return job_ok(recording->job);
}

bool stream_read(Stream *stream, Recording *recording) {
    Buffer *received = &stream->connection->received;
    if (!connection_receive(stream->connection, false))
        return false;
    const uint8_t *last = memrchr(received->data, '\n', received->size);
    if (!last)
        return true;
    /* The reader needs a NUL after its lines. */
    const size_t size = (size_t)(last - received->data);
    received->data[size] = '\0';
    record_lines(stream, recording, (Bytes){received->data, size}, false);
    connection_take(stream->connection, size + 1);
    return job_ok(recording->job);
}

bool stream_end(Stream *stream, Recording *recording) {
    if (!stream->connection)
        return true;
    connection_close(stream->connection);
    stream->connection = NULL;
    if (stream->reader->caveats.dropped_lines > 0)
        recording_lacks(recording, "memcached left some requests out, as the capture fell behind.");
    stream->reader->caveats.dropped_lines = 0;
    return record_lines(stream, recording, bytes_of_text(""), true);
}

bool recording_is_full(Recording *recording) {
    const bool is_full =
        ITEM_COUNT(RecordedRow, recording->requests) + ITEM_COUNT(Touch, recording->touches) >=
        REQUESTS_MAX;
    if (is_full)
        recording_lacks(recording, "The capture ended early, as it had enough requests.");
    return is_full;
}

void recording_lacks(Recording *recording, const char *sentence) {
    Capture *facts = &recording->facts;
    for (size_t i = 0; i < facts->lack_count; i++)
        if (strcmp(facts->lacks[i], sentence) == 0)
            return;
    if (facts->lack_count < CAPTURE_LACKS_MAX)
        snprintf(facts->lacks[facts->lack_count++], CAPTURE_TEXT_SIZE, "%s", sentence);
}
