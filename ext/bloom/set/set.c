#include "bloom/set/set.h"

#include "base/memory.h"
#include "text/number.h"

#include <inttypes.h>

enum { CACHE_BYTES_MAX = 128 << 20 };

static bool is_cache_full(const Job *job, const BloomSet *set) {
    return set->cache.bucket_bytes > min_u64(CACHE_BYTES_MAX, job->host->memory / 2);
}

static void adopt_header(BloomSet *set, SetHeader header) {
    set->header = header;
    set->width = set_fingerprint_width(header.target);
    set->first_stored_id = header.buckets;
}

static bool load_header(Job *job, BloomSet *set) {
    if (set->width > 0)
        return true;
    Bytes row = {0};
    SetHeader header;
    if (!set->storage->read(job, set->context, SET_HEADER_ID, &row) ||
        !set_read_header(job, set->name, row, &header))
        return false;
    adopt_header(set, header);
    return true;
}

/* Reads a bucket into the cache, or if it is not to be kept into the job's memory. */
static Bucket *read_bucket(Job *job, BloomSet *set, uint64_t id, bool keeps_it) {
    Bytes row = {0};
    if (!set->storage->read(job, set->context, id, &row))
        return NULL;
    Bucket *bucket = set_read_bucket(job, set->name, row, id, set->width);
    if (!bucket || !keeps_it)
        return bucket;
    if (!bucket_cache_reserve(job, &set->cache))
        return NULL;
    bucket_cache_add(job, &set->cache, bucket);
    return bucket;
}

static uint64_t bucket_id_of(const BloomSet *set, uint64_t hash) {
    uint64_t buckets = set->header.buckets;
    uint64_t if_split = (hash >> 1 | UINT64_C(1) << 63) >> (62 - bucket_depth(buckets));
    return if_split < 2 * buckets ? if_split : if_split / 2;
}

/* The hash's bucket. Guessing its place there lets two cache misses overlap. */
static Bucket *load_bucket(Job *job, BloomSet *set, uint64_t hash, bool keeps_it) {
    uint64_t id = bucket_id_of(set, hash);
    int depth = bucket_depth(id);
    uint64_t likely_position = (set->header.keys >> depth) * (hash << depth >> 32) >> 32;
    Bucket *bucket =
        bucket_cache_find(&set->cache, id, likely_position * bucket_stride(set->width));
    return bucket ? bucket : read_bucket(job, set, id, keeps_it);
}

static void add_dirty_bucket(Job *job, BloomSet *set, Bucket *bucket) {
    bucket_cache_add(job, &set->cache, bucket);
    bucket_cache_mark_dirty(&set->cache, bucket);
}

bool bloom_set_create(Job *job, BloomSet *set, double target) {
    bloom_set_forget(set);
    adopt_header(set, (SetHeader){.target = target, .buckets = 1, .bytes = SET_HEADER_SIZE});
    Bucket *bucket = bucket_create(job, 1, set->width, 0);
    if (bucket && bucket_cache_reserve(job, &set->cache)) {
        add_dirty_bucket(job, set, bucket);
        bloom_set_save(job, set);
    }
    bloom_set_forget(set);
    return job_ok(job);
}

bool bloom_set_contains(Job *job, BloomSet *set, uint64_t hash, bool *is_found) {
    if (!load_header(job, set))
        return false;
    const Bucket *bucket = load_bucket(job, set, hash, !is_cache_full(job, set));
    if (!bucket)
        return false;
    uint32_t position;
    *is_found = bucket_find(bucket, bucket_fingerprint_of(bucket, hash), &position);
    return true;
}

static bool split_next_bucket(Job *job, BloomSet *set) {
    SetHeader *header = &set->header;
    if (header->buckets == set_buckets_max(set->width))
        return job_fail(job,
                        "%s is full: at fpr=%s a set holds %" PRIu64 " keys; "
                        "divide the keys among several",
                        bytes_quote(bytes_of_text(set->name)).text,
                        number_format(header->target).text, header->keys);
    uint64_t first_hash = header->buckets << (63 - bucket_depth(header->buckets)) << 1;
    Bucket *bucket = load_bucket(job, set, first_hash, true);
    Bucket *halves[2];
    if (!bucket || !bucket_split(job, bucket, halves) || !bucket_cache_reserve(job, &set->cache))
        return false;
    header->buckets++;
    header->bytes -= bucket->stored_size;
    bucket_cache_remove(&set->cache, bucket);
    add_dirty_bucket(job, set, halves[0]);
    add_dirty_bucket(job, set, halves[1]);
    return true;
}

/* The bucket, or its replacement, marked dirty and with room for one more fingerprint. */
static Bucket *prepare_to_insert(Job *job, BucketCache *cache, Bucket *bucket) {
    if (!bucket->is_dirty && !bucket_cache_reserve(job, cache))
        return NULL;
    bucket_cache_mark_dirty(cache, bucket);
    if (bucket->count < bucket->capacity)
        return bucket;
    Bucket *larger = bucket_copy_larger(job, bucket);
    if (larger) {
        bucket_cache_remove(cache, bucket);
        bucket_cache_add(job, cache, larger);
    }
    return larger;
}

bool bloom_set_add(Job *job, BloomSet *set, uint64_t hash, bool *is_new) {
    if (is_cache_full(job, set)) {
        if (!bloom_set_save(job, set))
            return false;
        bloom_set_forget(set);
    }
    if (!load_header(job, set))
        return false;
    SetHeader *header = &set->header;
    Bucket *bucket;
    uint32_t position;
    for (;;) { /* twice if a split is due, since that may move the key's bucket */
        bucket = load_bucket(job, set, hash, true);
        if (!bucket)
            return false;
        *is_new = !bucket_find(bucket, bucket_fingerprint_of(bucket, hash), &position);
        if (!*is_new)
            return true;
        if (header->keys < header->buckets * SET_KEYS_PER_BUCKET)
            break;
        if (!split_next_bucket(job, set))
            return false;
    }
    bucket = prepare_to_insert(job, &set->cache, bucket);
    if (!bucket)
        return false;
    bucket_insert(bucket, position, bucket_fingerprint_of(bucket, hash));
    header->keys++;
    header->matched += UINT64_C(1) << (64 - bucket_depth(bucket->id) - (set->width - 1));
    return true;
}

/* Encodes each dirty bucket, which brings the header's `bytes` up to date, and may write it. */
static bool encode_dirty_buckets(BloomSet *set, Buffer *row, bool writes) {
    for (size_t i = 0; i < set->cache.dirty_count; i++) {
        Bucket *bucket = bucket_cache_find(&set->cache, set->cache.dirty_ids[i], 0);
        if (!bucket)
            continue; /* it has been split */
        if (!set_write_bucket(bucket, row))
            return false;
        set->header.bytes += (uint64_t)row->size - bucket->stored_size;
        bucket->stored_size = (uint32_t)row->size;
        if (writes && bucket->is_dirty) {
            if (!set->storage->write(row->job, set->context, bucket->id, buffer_bytes(row)))
                return false;
            bucket->is_dirty = false;
        }
    }
    return true;
}

bool bloom_set_stats(Job *job, BloomSet *set, BloomSetStats *stats) {
    Buffer row = {.job = job};
    if (!load_header(job, set) || !encode_dirty_buckets(set, &row, false))
        return false;
    SetHeader header = set->header;
    *stats =
        (BloomSetStats){header.keys, header.bytes, (double)header.matched * 0x1p-64, header.target};
    return true;
}

/* Deleting first and writing in order lets a B-tree reuse its pages and fill them. */
bool bloom_set_save(Job *job, BloomSet *set) {
    if (!bloom_set_is_dirty(set))
        return true;
    const SetStorage *storage = set->storage;
    uint64_t first_id = set->header.buckets;
    if (set->first_stored_id < first_id &&
        !storage->delete_range(job, set->context, set->first_stored_id, first_id - 1))
        return false;
    set->first_stored_id = first_id;
    bucket_cache_sort_dirty(&set->cache);
    Buffer row = {.job = job};
    if (!encode_dirty_buckets(set, &row, true) || !set_write_header(&set->header, &row) ||
        !storage->write(job, set->context, SET_HEADER_ID, buffer_bytes(&row)))
        return false;
    set->cache.dirty_count = 0;
    return true;
}

bool bloom_set_verify(Job *job, const SetStorage *storage, void *context, const char *name) {
    BloomSet set = {storage, context, name};
    if (!load_header(job, &set))
        return false;
    uint64_t bytes = SET_HEADER_SIZE;
    uint64_t matched = 0;
    for (uint64_t id = set.header.buckets; id < 2 * set.header.buckets; id++) {
        Bucket *bucket = read_bucket(job, &set, id, false);
        if (!bucket || !job_advance(job, 1))
            return false;
        bytes += bucket->stored_size;
        for (uint32_t i = 0; i < bucket->count; i++)
            matched += fingerprint_radius(bucket_at(bucket, i))
                       << (64 - bucket_depth(id) - (set.width - 1));
        memory_free_all(job);
    }
    if (bytes != set.header.bytes || matched != set.header.matched)
        set_explain_damage(job, name, "its rows do not add up to the totals in its header");
    return job_ok(job);
}

void bloom_set_forget(BloomSet *set) {
    bucket_cache_clear(&set->cache);
    set->width = 0;
}
