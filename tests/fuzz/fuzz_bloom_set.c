/* The rows of a bloom_set. The input gains a checksum, and is tried as a header and as a bucket. */
#include "fuzz/fuzz.h"

#include "bloom/set/set.h"

static Bytes with_checksum(Job *job, Bytes body, uint64_t id) {
    Buffer row = {.job = job};
    buffer_append(&row, body);
    uint8_t *checksum = buffer_extend(&row, 4);
    CHECK(checksum);
    store_le32(checksum, (uint32_t)XXH3_64bits_withSeed(body.data, body.size, id));
    return buffer_bytes(&row);
}

static bool read_header(Job *job, Bytes body, void *context) {
    (void)context;
    Bytes row = with_checksum(job, body, SET_HEADER_ID);
    SetHeader header;
    if (!set_read_header(job, "set", row, &header))
        return false;
    Buffer rewritten = {.job = job};
    CHECK(set_write_header(&header, &rewritten) && bytes_equal(buffer_bytes(&rewritten), row));
    return true;
}

static bool matches(const Bucket *bucket, uint64_t hash) {
    uint32_t position;
    return bucket_find(bucket, bucket_fingerprint_of(bucket, hash), &position);
}

/* Splitting the first bucket changes no answer, and an insertion leaves it valid. */
static void check_hash(Job *job, const Bucket *bucket, Bucket *const halves[2], uint64_t hash) {
    uint64_t fingerprint = bucket_fingerprint_of(bucket, hash);
    uint32_t position;
    bool is_found = bucket_find(bucket, fingerprint, &position);
    CHECK(is_found == matches(halves[hash >> 63], hash));
    if (is_found)
        return;
    Bucket *copy = bucket_copy_larger(job, bucket);
    CHECK(copy);
    bucket_insert(copy, position, fingerprint);
    Buffer row = {.job = job};
    CHECK(set_write_bucket(copy, &row));
    const Bucket *reread = set_read_bucket(job, "set", buffer_bytes(&row), 1, bucket->width);
    CHECK(reread && reread->count == bucket->count + 1 && matches(reread, hash));
}

static bool read_bucket(Job *job, Bytes body, void *target) {
    int width = set_fingerprint_width(*(const double *)target);
    const Bucket *bucket = set_read_bucket(job, "set", with_checksum(job, body, 1), 1, width);
    if (!bucket)
        return false;
    Bucket *halves[2];
    CHECK(bucket_split(job, bucket, halves));
    for (uint32_t i = 0; i < bucket->count; i++) {
        uint64_t hash = bucket_at(bucket, i) << (64 - width);
        CHECK(matches(bucket, hash) && matches(halves[hash >> 63], hash));
    }
    for (uint64_t i = 0; i < 8; i++)
        check_hash(job, bucket, halves, hash_mix(i));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(read_header, (Bytes){data, size}, NULL);
    double targets[] = {0.9, 0.001, SET_TARGET_MIN};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        run_trial(read_bucket, (Bytes){data, size}, &targets[i]);
    return 0;
}
