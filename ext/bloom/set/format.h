/* The stored set, version 1: numbered rows of bytes. Numbers are little-endian.
 *
 * Row 0 is the header:
 *
 *     0   1   2   3   4        12       20        28        36       44         48
 *     +---+---+---+---+--------+--------+---------+---------+--------+----------+
 *     | L | B | S | 1 | target |  keys  | buckets | matched | bytes  | checksum |
 *     +---+---+---+---+--------+--------+---------+---------+--------+----------+
 *
 * With N buckets, rows N to 2N - 1 are the buckets of those ids (bucket.h):
 *
 *     +------------------------------------------------------+----------+
 *     | the fingerprints, as gaps (base/gaps.h) below 2^width | checksum |
 *     +------------------------------------------------------+----------+
 *
 * A checksum is the low 32 bits of the XXH3 of the bytes before it, seeded with the row's id. */
#ifndef LRUBLOOM_BLOOM_SET_FORMAT_H
#define LRUBLOOM_BLOOM_SET_FORMAT_H

#include "base/buffer.h"
#include "bloom/set/bucket.h"

#define SET_TARGET_MIN 1e-9

enum {
    SET_HEADER_ID = 0,
    SET_HEADER_SIZE = 48,
    SET_KEYS_PER_BUCKET = 64, /* on average, at most */
    SET_DOUBLINGS_MAX = 32,   /* of the number of buckets */
};

typedef struct SetHeader {
    double target; /* the false-positive rate that is never exceeded */
    uint64_t keys;
    uint64_t buckets;
    uint64_t matched; /* how many of the 2^64 hashes the set matches */
    uint64_t bytes;   /* in all rows */
} SetHeader;

static inline bool set_target_is_valid(double target) {
    return target >= SET_TARGET_MIN && target < 1;
}

/* The width of every fingerprint in a set with this target. */
int set_fingerprint_width(double target);

/* The most buckets that a set can have and still meet its target. */
uint64_t set_buckets_max(int width);

/* These replace the contents of `row`. */
bool set_write_header(const SetHeader *header, Buffer *row);
bool set_write_bucket(const Bucket *bucket, Buffer *row);

/* The validators. `row` may hold anything, and its `data` is NULL if it is missing. Errors call
 * the set `name`. The bucket is in the job's memory. */
bool set_read_header(Job *job, const char *name, Bytes row, SetHeader *header);
Bucket *set_read_bucket(Job *job, const char *name, Bytes row, uint64_t id, int width);

/* Fails the job. `fault` is a clause, such as "its row 3 is missing". */
void set_explain_damage(Job *job, const char *name, const char *fault);

#endif
