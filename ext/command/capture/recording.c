#include "command/capture/recording.h"

#include "base/hash.h"
#include "base/memory.h"
#include "os/machine.h"
#include "source/formats/redis/capture.h"
#include "source/input/scan.h"
#include "source/keyspace/names.h"
#include "source/reader.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SAMPLE_KEYS = 100000, REQUESTS_MAX = 1500000 };

typedef struct Request {
    KeyId id;
    uint8_t op, status;
    int64_t size;
    double time, ttl;
} Request;

#define ITEMS(type, buffer) ((type *)(buffer).data)
#define ITEM_COUNT(type, buffer) ((buffer).size / sizeof(type))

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
        size = key.data[i] && strchr(":/._-", key.data[i]) ? i : size;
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
    const Request request = {id,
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
        ITEM_COUNT(Request, recording->requests) + ITEM_COUNT(Touch, recording->touches) >=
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

/* The text. */

static uint64_t hidden_id(const Recording *recording, uint64_t hash) {
    uint8_t message[sizeof recording->secret + sizeof hash], digest[SHA256_DIGEST_LENGTH];
    memcpy(mempcpy(message, recording->secret, sizeof recording->secret), &hash, sizeof hash);
    memcpy(&hash, SHA256(message, sizeof message, digest), sizeof hash);
    return hash;
}

/* CRC-16/XMODEM of the key, or of the tag between its first { and the next }. */
static unsigned cluster_slot(Bytes key) {
    const Bytes rest = bytes_after(key, min_u64(scan_find(key, '{') + 1, key.size));
    const size_t tag_size = scan_find(rest, '}');
    key = tag_size > 0 && tag_size < rest.size ? scan_first(rest, tag_size) : key;
    unsigned crc = 0;
    for (size_t i = 0; i < key.size; i++) {
        crc ^= (unsigned)key.data[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0);
    }
    return crc % 16384;
}

/* For each key, the start of its rows: FAMILY ID LENGTH SLOT. */
static bool label_keys(const Recording *recording, Dictionary *labels) {
    Job *job = recording->job;
    const Dictionary *keys = &recording->keys;
    KeyNamer *namer = key_namer_create(job);
    for (KeyId id = 0; namer && id < keys->count; id++)
        key_namer_learn(namer, dictionary_key(keys, id));
    Buffer label = {.job = job};
    for (KeyId id = 0; id < keys->count && job_ok(job); id++) {
        const Bytes key = dictionary_key(keys, id);
        label.size = 0;
        buffer_printf(&label, "%s %016" PRIx64 " %zu %u", key_namer_name(namer, key).text,
                      hidden_id(recording, hash_xxh3(key)), key.size, cluster_slot(key));
        dictionary_append(job, labels, buffer_bytes(&label), false);
    }
    return job_ok(job);
}

static NumberText seconds_text(double seconds) {
    return number_format(round_half_even(seconds, 4));
}

static void write_row(Buffer *text, const char *word, const Dictionary *labels, Request row,
                      const char *note) {
    const Bytes label = dictionary_key(labels, row.id);
    buffer_printf(text, "\n%s %.*s %s %s %s %s", word, (int)label.size, label.data,
                  seconds_text(row.time).text,
                  row.size == ABSENT ? "-" : number_format((double)row.size).text,
                  seconds_text(row.ttl > 0 ? fmax(row.ttl, 1e-4) : 0).text, note);
}

/* The next to be evicted come first. */
static int compare_uses(const void *a, const void *b) {
    const CensusKey *left = a, *right = b;
    return left->idle != right->idle ? (left->idle < right->idle) - (left->idle > right->idle)
           : left->frequency != right->frequency ? left->frequency - right->frequency
                                                 : (hash_mix(left->id) > hash_mix(right->id)) -
                                                       (hash_mix(left->id) < hash_mix(right->id));
}

/* Idle times are counted back from the start of the requests, as if the census had taken no time.
 */
static void write_census(Recording *recording, const Dictionary *labels, Buffer *text) {
    CensusKey *keys = ITEMS(CensusKey, recording->census);
    const size_t count = ITEM_COUNT(CensusKey, recording->census);
    if (count > 0)
        qsort(keys, count, sizeof *keys, compare_uses);
    buffer_append_text(text, recording->facts.has_census ? "\ncensus" : "");
    for (const CensusKey *key = keys; key < keys + count; key++) {
        const double idle = fmin(key->idle, recording->facts.start);
        const double ttl =
            key->expiry > 0 ? fmax(key->expiry - recording->started + idle, 1e-4) : 0;
        write_row(text, key->is_extra ? "extra" : "key", labels,
                  (Request){key->id, .size = key->size, recording->facts.start - idle, ttl},
                  key->frequency < 0 ? "-" : number_format(key->frequency).text);
    }
}

static int compare_times(const void *a, const void *b) {
    const Touch *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static void write_requests(Recording *recording, const Dictionary *labels, Buffer *text) {
    for (size_t i = 0; i < ITEM_COUNT(Request, recording->requests); i++) {
        const Request row = ITEMS(Request, recording->requests)[i];
        write_row(text, op_name((Op)row.op), labels, row,
                  row.status == CACHE_HIT    ? "hit"
                  : row.status == CACHE_MISS ? "miss"
                                             : "-");
    }
    Touch *touches = ITEMS(Touch, recording->touches);
    const size_t count = ITEM_COUNT(Touch, recording->touches);
    if (count > 0)
        qsort(touches, count, sizeof *touches, compare_times);
    for (const Touch *touch = touches; touch < touches + count; touch++)
        if (touch->ttl != TOUCH_FLUSH)
            buffer_printf(text, "\ntouch %016" PRIx64 " %s %s", hidden_id(recording, touch->key),
                          seconds_text(touch->time).text, seconds_text(touch->ttl).text);
        else
            buffer_printf(text, "\nflush %s %s",
                          touch->key == ALL_DATABASES ? "-"
                                                      : number_format((double)touch->key).text,
                          seconds_text(touch->time).text);
}

static void write_number(Buffer *text, const char *name, double value) {
    if (value > 0)
        buffer_printf(text, "\n%s %s", name, number_format(round_to_digits(value, 14)).text);
}

static void write_text(Buffer *text, const char *name, const char *value) {
    buffer_printf(text, *value ? "\n%s " : "", name);
    for (; *value; value++)
        buffer_append_byte(text, *value >= ' ' && *value < 0x7f ? (uint8_t)*value : '?');
}

bool recording_write(Recording *recording, bool is_whole, Buffer *text) {
    const Capture *facts = &recording->facts;
    Dictionary labels = {0};
    if (!label_keys(recording, &labels))
        return false;
    buffer_append_text(text, CAPTURE_FIRST_LINE);
#define WRITE(write, field) write(text, #field, facts->field)
    WRITE(write_text, server), WRITE(write_text, version), WRITE(write_text, policy);
    WRITE(write_number, nodes), WRITE(write_number, rate), WRITE(write_number, capacity);
    WRITE(write_number, used), WRITE(write_number, evictions), WRITE(write_number, samples);
    WRITE(write_number, growth_factor), WRITE(write_number, item_size), WRITE(write_number, start);
    for (size_t i = 0; i < facts->lack_count; i++)
        write_text(text, "lack", facts->lacks[i]);
    write_census(recording, &labels, text);
    write_requests(recording, &labels, text);
    if (is_whole) {
        WRITE(write_number, end), WRITE(write_number, hits), WRITE(write_number, misses);
        WRITE(write_number, reads);
        buffer_append_text(text, "\ndone");
    }
#undef WRITE
    return job_ok(recording->job);
}
