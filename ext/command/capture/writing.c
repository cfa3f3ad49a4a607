/* Writes a recording as text, in which no key can be recognised. */
#include "base/hash.h"
#include "command/capture/recording.h"
#include "source/formats/redis/capture.h"
#include "source/keyspace/names.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t hidden_id(const Recording *recording, uint64_t hash) {
    uint8_t message[sizeof recording->secret + sizeof hash], digest[SHA256_DIGEST_LENGTH];
    memcpy(mempcpy(message, recording->secret, sizeof recording->secret), &hash, sizeof hash);
    memcpy(&hash, SHA256(message, sizeof message, digest), sizeof hash);
    return hash;
}

/* Appends the start of a key's rows: FAMILY ID LENGTH SLOT. */
static void add_label(const Recording *recording, const KeyNamer *namer, Bytes key, uint64_t hash,
                      Dictionary *labels) {
    char label[KEY_FAMILY_NAME_MAX + 64];
    snprintf(label, sizeof label, "%s %016" PRIx64 " %zu %u", key_namer_name(namer, key).text,
             hidden_id(recording, hash), key.size, hash_slot(key));
    dictionary_append(recording->job, labels, bytes_of_text(label), false);
}

static NumberText seconds_text(double seconds) {
    return number_format(round_half_even(seconds, 4));
}

static void write_row(Buffer *text, const char *word, const Dictionary *labels, RecordedRow row,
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

/* On average, half of the keys that the server evicted during the census had been listed, and half
 * of the new keys came too late for it. So that many of the oldest are made new keys. */
static void order_census(Recording *recording, const KeyNamer *namer, Dictionary *labels) {
    CensusKey *keys = ITEMS(CensusKey, recording->census);
    const size_t count = ITEM_COUNT(CensusKey, recording->census);
    if (count == 0)
        return;
    qsort(keys, count, sizeof *keys, compare_uses);
    const uint64_t replaced =
        round_to_count(recording->evicted_in_census * recording->facts.rate / 2);
    const bool spares_lasting_keys = strstr(recording->facts.policy, "volatile");
    for (size_t i = 0; labels->count < recording->keys.count + replaced && i < count / 2; i++) {
        if (keys[i].is_extra || (spares_lasting_keys && keys[i].expiry == 0))
            continue;
        add_label(recording, namer, dictionary_key(&recording->keys, keys[i].id), i, labels);
        keys[i].id = labels->count - 1;
        keys[i].idle = 0;
    }
    qsort(keys, count, sizeof *keys, compare_uses);
}

/* The labels have the keys' own ids. */
static bool label_keys(Recording *recording, Dictionary *labels) {
    const Dictionary *keys = &recording->keys;
    KeyNamer *namer = key_namer_create(recording->job);
    if (!namer)
        return false;
    for (KeyId id = 0; id < keys->count; id++)
        key_namer_learn(namer, dictionary_key(keys, id));
    for (KeyId id = 0; id < keys->count && job_ok(recording->job); id++)
        add_label(recording, namer, dictionary_key(keys, id), hash_xxh3(dictionary_key(keys, id)),
                  labels);
    order_census(recording, namer, labels);
    return job_ok(recording->job);
}

/* Idle times are counted back from the start of the requests, as if the census had taken no time.
 */
static void write_census(Recording *recording, const Dictionary *labels, Buffer *text) {
    CensusKey *keys = ITEMS(CensusKey, recording->census);
    const size_t count = ITEM_COUNT(CensusKey, recording->census);
    buffer_append_text(text, recording->facts.has_census ? "\ncensus" : "");
    for (const CensusKey *key = keys; key < keys + count; key++) {
        const double idle = fmin(key->idle, recording->facts.start);
        const double ttl =
            key->expiry > 0 ? fmax(key->expiry - recording->started + idle, 1e-4) : 0;
        write_row(text, key->is_extra ? "extra" : "key", labels,
                  (RecordedRow){key->id, .size = key->size, recording->facts.start - idle, ttl},
                  key->frequency < 0 ? "-" : number_format(key->frequency).text);
    }
}

static int compare_times(const void *a, const void *b) {
    const Touch *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static void write_requests(Recording *recording, const Dictionary *labels, Buffer *text) {
    for (size_t i = 0; i < ITEM_COUNT(RecordedRow, recording->requests); i++) {
        const RecordedRow row = ITEMS(RecordedRow, recording->requests)[i];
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
    if (*value)
        buffer_printf(text, "\n%s ", name);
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
