#include "hll/hashes.h"

#include "base/murmur.h"
#include "text/mask.h"
#include "text/number.h"

#define REDIS_SEED 0xadc83b19

const char *const hll_hash_names[HLL_HASH_COUNT] = {"xxh3", "redis", "postgres", "postgres_int4",
                                                    "postgres_int8"};

/* '007' and '7.0' are not the key 7, so only an integer's own spelling will do. */
static bool parse_integer(Bytes key, int64_t *integer) {
    Number number;
    if (!number_parse(key, &number) || !number.is_whole)
        return false;
    *integer = number.integer;
    char text[21];
    char *end = text + sizeof text;
    char *start = number_write_digits(*integer < 0 ? -(uint64_t)*integer : (uint64_t)*integer, end);
    if (*integer < 0)
        *--start = '-';
    return bytes_equal(key, (Bytes){(const uint8_t *)start, (size_t)(end - start)});
}

static bool hash_integer(Job *job, HllHash hash, Bytes key, uint64_t *hashed) {
    size_t size = hash == HLL_POSTGRES_INT4 ? 4 : 8;
    int64_t integer;
    if (!parse_integer(key, &integer))
        return job_fail(job,
                        "the hash '%s' takes integers in plain digits, not the key "
                        "%s; cast it to INTEGER, or use the hash 'postgres' for text",
                        hll_hash_names[hash], mask_quote_key(key).text);
    if (size == 4 && (integer < INT32_MIN || integer > INT32_MAX))
        return job_fail(job,
                        "the key %s does not fit the hash 'postgres_int4'; use 'postgres_int8', "
                        "and hll_hash_bigint in PostgreSQL",
                        mask_quote_key(key).text);
    uint8_t bytes[8];
    store_le64(bytes, (uint64_t)integer);
    *hashed = murmur3_64((Bytes){bytes, size});
    return true;
}

bool hll_hash_key_as_peer(Job *job, HllHash hash, Bytes key, uint64_t *hashed) {
    switch (hash) {
    case HLL_REDIS: *hashed = murmur2_64a(key, REDIS_SEED); return true;
    case HLL_POSTGRES: *hashed = murmur3_64(key); return true;
    default: return hash_integer(job, hash, key, hashed);
    }
}
