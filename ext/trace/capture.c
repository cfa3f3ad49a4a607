#include "trace/capture.h"

#include "base/hash.h"
#include "base/memory.h"
#include "trace/access.h"

#include <stdlib.h>

const char *const key_type_names[] = {"string", "list", "set", "zset", "hash", "stream", "other"};

const char *const fact_kind_names[] = {"server", "before", "after"};

const char *const lack_names[] = {"settings", "counters", "nodes",    "census",   "types", "memory",
                                  "last_use", "expiry",   "requests", "duration", "end"};

/* Takes up to 9 digits off the end of `rest`, and the mark before them. */
static bool take_last_number(Bytes *rest, uint8_t mark, uint32_t *number) {
    *number = 0;
    for (uint32_t unit = 1; rest->size > 0; unit *= 10) {
        uint8_t byte = rest->data[--rest->size];
        if (byte < '0' || byte > '9' || unit == 1000000000)
            return byte == mark && unit > 1;
        *number += unit * (uint32_t)(byte - '0');
    }
    return false;
}

bool captured_key_parse(Bytes key, CapturedKey *captured) {
    enum { HASH_DIGITS = 16, SLOTS = 16384 };
    if (key.size <= HASH_DIGITS || key.data[key.size - HASH_DIGITS - 1] != '.')
        return false;
    for (size_t i = key.size - HASH_DIGITS; i < key.size; i++)
        if (!key.data[i] || !strchr("0123456789abcdef", key.data[i]))
            return false;
    captured->family = (Bytes){key.data, key.size - HASH_DIGITS - 1};
    return take_last_number(&captured->family, '.', &captured->slot) && captured->slot < SLOTS &&
           take_last_number(&captured->family, '#', &captured->size);
}

static int compare_with_key(const void *hash, const void *key) {
    uint64_t left = *(const uint64_t *)hash;
    uint64_t right = ((const CensusKey *)key)->hash;
    return (left > right) - (left < right);
}

const CensusKey *capture_find_key(const Capture *capture, Bytes key) {
    uint64_t hash = hash_xxh3(key);
    return capture->census_count == 0 ? NULL
                                      : bsearch(&hash, capture->census, capture->census_count,
                                                sizeof *capture->census, compare_with_key);
}

/* memcached's item has a header, a CAS number, a NUL after the key and CRLF after the value. Redis
 * 7 counts a table entry, an object, the key's allocation, and the value's header and NUL. */
int64_t census_value_size(const Capture *capture, const CensusKey *key) {
    enum { ITEM_EXTRA = 48 + 8 + 1 + 2, REDIS_EXTRA = 24 + 16 + 6, QUANTUM = 16 };
    if (key->memory == ABSENT)
        return ABSENT;
    int64_t name = (int64_t)captured_key_size(census_key_name(capture, key));
    int64_t extra = capture->is_memcached
                        ? ITEM_EXTRA + name
                        : REDIS_EXTRA + (name + 4 + QUANTUM - 1) / QUANTUM * QUANTUM;
    return key->memory > extra ? key->memory - extra : 1;
}

const char *capture_text(const Capture *capture, FactKind kind, const char *name) {
    for (size_t i = 0; i < capture->fact_count; i++)
        if (capture->facts[i].kind == kind && strcmp(capture->facts[i].name, name) == 0)
            return capture->facts[i].value;
    return NULL;
}

/* A node may give a fact twice, as Redis does "maxmemory" in INFO and in CONFIG GET. */
bool capture_total(const Capture *capture, FactKind kind, const char *name, double *total) {
    bool is_counted[CAPTURE_NODES_MAX] = {0};
    uint32_t count = 0;
    *total = 0;
    for (size_t i = 0; i < capture->fact_count; i++) {
        const ServerFact *fact = &capture->facts[i];
        Number number;
        if (fact->kind == kind && !is_counted[fact->node] && strcmp(fact->name, name) == 0 &&
            number_parse(bytes_of_text(fact->value), &number)) {
            is_counted[fact->node] = true;
            count++;
            *total += number.real;
        }
    }
    return count == capture->node_count;
}

bool capture_increase(const Capture *capture, const char *name, double *increase) {
    double before, after;
    if (!capture_total(capture, FACT_BEFORE, name, &before) ||
        !capture_total(capture, FACT_AFTER, name, &after))
        return false;
    *increase = after - before;
    return after >= before;
}

static void *copy_array(Job *job, const void *array, size_t count, size_t item_size) {
    void *copy = memory_resize(job, NULL, count, item_size);
    return copy && count > 0 ? memcpy(copy, array, count * item_size) : copy;
}

const Capture *capture_copy(Job *job, const Capture *capture) {
    Capture *copy = copy_array(job, capture, 1, sizeof *capture);
    if (!copy)
        return NULL;
    copy->facts = copy_array(job, capture->facts, capture->fact_count, sizeof *capture->facts);
    copy->census = copy_array(job, capture->census, capture->census_count, sizeof *capture->census);
    copy->extras = copy_array(job, capture->extras, capture->extra_count, sizeof *capture->extras);
    copy->names.data = copy_array(job, capture->names.data, capture->names.size, 1);
    return job_ok(job) ? copy : NULL;
}
