/* What SQL cannot reach: the portable parquet path, the far end of a huge filter, and Ctrl-C. */
#include "bloom/filter.h"
#include "bloom/schemes.h"
#include "bloom/sizing.h"

#include "base/memory.h"
#include "check.h"

static Bytes key_of(const uint64_t *number) {
    return (Bytes){(const uint8_t *)number, sizeof *number};
}

static void portable_parquet_agrees_with_the_vectorised(Job *job) {
    (void)job;
    enum { BLOCKS = 37 };
    BloomShape shape = {BLOCKS * PARQUET_BLOCK_BITS, PARQUET_WORDS, BLOOM_PARQUET};
    uint8_t chosen[BLOCKS * PARQUET_BLOCK_SIZE] = {0};
    uint8_t portable[sizeof chosen] = {0};
    for (uint64_t key = 0; key < 1500; key++) {
        bloom_parquet_add(shape, chosen, key_of(&key));
        bloom_parquet_add_portable(shape, portable, key_of(&key));
    }
    CHECK(memcmp(chosen, portable, sizeof chosen) == 0);
    for (uint64_t key = 0; key < 20000; key++)
        CHECK(bloom_parquet_contains(shape, chosen, key_of(&key)) ==
              bloom_parquet_contains_portable(shape, chosen, key_of(&key)));
}

static void every_scheme_uses_the_bits_beyond_2_to_the_32(Job *job) {
    const uint64_t low_bits = (uint64_t)1 << 32;
    const uint64_t high_bits = low_bits / 8;
    enum { KEYS = 900 };
    for (BloomScheme scheme = 0; scheme < BLOOM_SCHEMES; scheme++) {
        BloomFilter filter;
        CHECK(bloom_filter_create(job, (BloomShape){low_bits + high_bits, 8, scheme}, &filter));
        for (uint64_t key = 0; key < KEYS; key++)
            bloom_filter_add(&filter, key_of(&key));
        for (uint64_t key = 0; key < 2 * KEYS; key++)
            CHECK(bloom_filter_contains(&filter, key_of(&key)) == (key < KEYS));
        BloomFilter far_end = {{high_bits, 8, scheme}, filter.bits + low_bits / 8};
        BloomStats stats;
        CHECK(bloom_filter_stats(job, &far_end, &stats));
        CHECK(stats.bits_set > 560 && stats.bits_set < 1040); /* a ninth of 8 * KEYS is 800 */
        memory_free(job, filter.stored);
    }
}

static Status pressed(Host *host) {
    (void)host;
    return STATUS_INTERRUPTED;
}

static void ctrl_c_stops_a_union(Job *job) {
    BloomFilter large;
    BloomFilter sum = {0};
    CHECK(bloom_filter_create(job, (BloomShape){1 << 25, 1, BLOOM_XXH3}, &large));
    job->host->poll = pressed;
    CHECK(!bloom_filter_unite(job, &sum, &large) && job->status == STATUS_INTERRUPTED);
}

static void ctrl_c_stops_a_stats(Job *job) {
    BloomFilter large;
    BloomStats stats;
    CHECK(bloom_filter_create(job, (BloomShape){1 << 25, 1, BLOOM_XXH3}, &large));
    job->host->poll = pressed;
    CHECK(!bloom_filter_stats(job, &large, &stats) && job->status == STATUS_INTERRUPTED);
}

static void ctrl_c_stops_the_filling_of_a_self_sized_filter(Job *job) {
    BloomBuilder builder = {0};
    for (uint64_t key = 0; key < 30000; key++)
        CHECK(bloom_builder_add(job, &builder, key_of(&key)));
    job->host->poll = pressed;
    BloomFilter filter;
    CHECK(!bloom_builder_finish(job, &builder, 0.01, &filter));
    CHECK(job->status == STATUS_INTERRUPTED);
}

int main(void) {
    RUN(portable_parquet_agrees_with_the_vectorised);
    RUN(every_scheme_uses_the_bits_beyond_2_to_the_32);
    RUN(ctrl_c_stops_a_union);
    RUN(ctrl_c_stops_a_stats);
    RUN(ctrl_c_stops_the_filling_of_a_self_sized_filter);
}
