#include "bloom/set/format.h"

#include "base/gaps.h"
#include "base/hash.h"
#include "base/stored.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { VERSION = 1, CHECKSUM_SIZE = 4 };
enum { TARGET_AT = 4, KEYS_AT = 12, BUCKETS_AT = 20, MATCHED_AT = 28, BYTES_AT = 36 };

static const uint8_t prefix[STORED_PREFIX_SIZE] = {'L', 'B', 'S', VERSION};

/* While the buckets double from 2^d, the set gains 2^d * SET_KEYS_PER_BUCKET keys, and each matches
 * at most 2^-(d + width - 1) of all hashes. So each doubling adds the same to the rate. */
int set_fingerprint_width(double target) {
    int width = 1;
    while (ldexp(SET_DOUBLINGS_MAX * SET_KEYS_PER_BUCKET, 1 - width) > target)
        width++;
    return width;
}

/* A prefix and a fingerprint must also fit one hash. */
uint64_t set_buckets_max(int width) {
    return (UINT64_C(1) << min_u64(SET_DOUBLINGS_MAX, (uint64_t)(64 - (width - 1)))) - 1;
}

static uint32_t checksum(Bytes body, uint64_t id) {
    return (uint32_t)XXH3_64bits_withSeed(body.data, body.size, id);
}

static bool append_checksum(Buffer *row, uint64_t id) {
    uint32_t sum = checksum(buffer_bytes(row), id);
    uint8_t *at = buffer_extend(row, CHECKSUM_SIZE);
    if (at)
        store_le32(at, sum);
    return at;
}

bool set_write_header(const SetHeader *header, Buffer *row) {
    row->size = 0;
    uint8_t *at = buffer_extend(row, SET_HEADER_SIZE - CHECKSUM_SIZE);
    if (!at)
        return false;
    uint64_t target_bits;
    memcpy(&target_bits, &header->target, sizeof target_bits);
    memcpy(at, prefix, sizeof prefix);
    store_le64(at + TARGET_AT, target_bits);
    store_le64(at + KEYS_AT, header->keys);
    store_le64(at + BUCKETS_AT, header->buckets);
    store_le64(at + MATCHED_AT, header->matched);
    store_le64(at + BYTES_AT, header->bytes);
    return append_checksum(row, SET_HEADER_ID);
}

bool set_write_bucket(const Bucket *bucket, Buffer *row) {
    row->size = 0;
    GapWriter list;
    if (!gaps_begin_writing(&list, row, bucket->count, UINT64_C(1) << bucket->width))
        return false;
    for (uint32_t i = 0; i < bucket->count; i++)
        gaps_write(&list, bucket_at(bucket, i));
    gaps_end_writing(&list, row);
    return append_checksum(row, bucket->id);
}

void set_explain_damage(Job *job, const char *name, const char *fault) {
    job_record_error(job,
                     "%s is damaged: %s; restore it from a backup, or drop it and add its keys "
                     "again",
                     bytes_quote(bytes_of_text(name)).text, fault);
}

static bool damaged(Job *job, const char *name, uint64_t id, const char *fault) {
    char clause[80];
    snprintf(clause, sizeof clause, "its row %" PRIu64 " %s", id, fault);
    set_explain_damage(job, name, clause);
    return false;
}

/* Checks a row's checksum, and takes it off. */
static bool take_checksum(Job *job, const char *name, Bytes *row, uint64_t id) {
    if (!row->data)
        return damaged(job, name, id, "is missing");
    if (row->size < CHECKSUM_SIZE)
        return damaged(job, name, id, "is cut short");
    row->size -= CHECKSUM_SIZE;
    return load_le32(row->data + row->size) == checksum(*row, id) ||
           damaged(job, name, id, "fails its checksum");
}

static bool parse_header(Bytes body, SetHeader *header) {
    if (body.size != SET_HEADER_SIZE - CHECKSUM_SIZE ||
        memcmp(body.data, prefix, sizeof prefix) != 0)
        return false;
    uint64_t target_bits = load_le64(body.data + TARGET_AT);
    memcpy(&header->target, &target_bits, sizeof target_bits);
    header->keys = load_le64(body.data + KEYS_AT);
    header->buckets = load_le64(body.data + BUCKETS_AT);
    header->matched = load_le64(body.data + MATCHED_AT);
    header->bytes = load_le64(body.data + BYTES_AT);
    return set_target_is_valid(header->target) && header->buckets >= 1 &&
           header->buckets <= set_buckets_max(set_fingerprint_width(header->target)) &&
           header->keys >= (header->buckets - 1) * SET_KEYS_PER_BUCKET &&
           header->keys <= header->buckets * SET_KEYS_PER_BUCKET;
}

bool set_read_header(Job *job, const char *name, Bytes row, SetHeader *header) {
    if (row.size >= sizeof prefix && memcmp(row.data, prefix, STORED_VERSION_AT) == 0 &&
        row.data[STORED_VERSION_AT] > VERSION)
        return job_fail(job,
                        "%s has format version %d, which is newer than this library; "
                        "upgrade lrubloom",
                        bytes_quote(bytes_of_text(name)).text, row.data[STORED_VERSION_AT]);
    return take_checksum(job, name, &row, SET_HEADER_ID) &&
           (parse_header(row, header) || damaged(job, name, SET_HEADER_ID, "is not a header"));
}

/* NULL if the body is damaged, or if the job has failed. */
static Bucket *parse_bucket(Job *job, Bytes body, uint64_t id, int width) {
    uint64_t end = UINT64_C(1) << width;
    uint32_t count_max = (uint32_t)min_u64(min_u64(8 * body.size, end), INT32_MAX);
    GapReader list;
    if (!gaps_begin_reading(&list, body, count_max, end))
        return NULL;
    Bucket *bucket = bucket_create(job, id, width, list.count);
    if (!bucket)
        return NULL;
    uint64_t matched_to = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        uint64_t fingerprint;
        if (!gaps_read(&list, &fingerprint) || fingerprint == 0 ||
            fingerprint - fingerprint_radius(fingerprint) < matched_to)
            return NULL;
        matched_to = fingerprint + fingerprint_radius(fingerprint);
        bucket_append(bucket, fingerprint);
    }
    bucket->stored_size = (uint32_t)(body.size + CHECKSUM_SIZE);
    return bits_are_finished(&list.bits) ? bucket : NULL;
}

Bucket *set_read_bucket(Job *job, const char *name, Bytes row, uint64_t id, int width) {
    if (!take_checksum(job, name, &row, id))
        return NULL;
    Bucket *bucket = parse_bucket(job, row, id, width);
    if (!bucket)
        damaged(job, name, id, "is not a bucket");
    return bucket;
}
