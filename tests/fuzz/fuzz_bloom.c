/* A stored Bloom filter, and the import of bare bits. Each input is tried as both. */
#include "fuzz/fuzz.h"

#include "bloom/filter.h"

static void check_filter(Job *job, const BloomFilter *filter) {
    BloomStats stats;
    CHECK(bloom_filter_stats(job, filter, &stats));
    CHECK(stats.bits_set <= filter->shape.m && stats.keys >= 0);
    CHECK(stats.fpr >= 0 && stats.fpr <= 1);
    Bytes key = bytes_of_text("key");
    bool had_key = bloom_filter_contains(filter, key);
    CHECK(!had_key || stats.bits_set > 0);
    if (bloom_is_shapeless(filter->shape))
        return;

    BloomFilter copy = {0};
    CHECK(bloom_filter_unite(job, &copy, filter) && bloom_filter_unite(job, &copy, filter));
    size_t size = bloom_bits_size(filter->shape);
    CHECK(memcmp(copy.bits, filter->bits, size) == 0);
    bloom_filter_add(&copy, key);
    CHECK(had_key == (memcmp(copy.bits, filter->bits, size) == 0));

    BloomFilter reread;
    CHECK(bloom_filter_read(job, (Bytes){copy.stored, bloom_stored_size(copy.shape)}, &reread));
    CHECK(bloom_shapes_equal(reread.shape, filter->shape) && bloom_filter_contains(&reread, key));
}

static bool read_stored(Job *job, Bytes blob, void *context) {
    (void)context;
    BloomFilter filter;
    if (!bloom_filter_read(job, blob, &filter))
        return false;
    CHECK(blob.size == bloom_stored_size(filter.shape));
    check_filter(job, &filter);
    return true;
}

/* Three bytes choose a shape of about the right size for the rest. */
static bool import_bits(Job *job, Bytes bits, void *context) {
    (void)context;
    uint8_t scheme = take_choice(&bits);
    uint32_t k = 1U + take_choice(&bits) * (scheme < 128 ? 1U : 8U);
    int64_t spare_bits = take_choice(&bits) % 32 - 16;
    int64_t m = 8 * (int64_t)bits.size + spare_bits;
    BloomShape shape = {m < 1 ? 1 : (uint64_t)m, k, (BloomScheme)(scheme % BLOOM_SCHEMES)};
    BloomFilter filter;
    if (!bloom_shape_check(job, shape) || !bloom_filter_of_bits(job, shape, bits, &filter))
        return false;
    CHECK(bits.size == bloom_bits_size(shape));
    check_filter(job, &filter);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(read_stored, (Bytes){data, size}, NULL);
    run_trial(import_bits, (Bytes){data, size}, NULL);
    return 0;
}
