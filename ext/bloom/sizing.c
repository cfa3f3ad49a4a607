#include "bloom/sizing.h"

#include "base/hash.h"
#include "base/memory.h"
#include "bloom/schemes.h"
#include "text/number.h"

#include <inttypes.h>
#include <math.h>

bool bloom_size_by_textbook(Job *job, uint64_t n, double p, BloomSizing *sizing) {
    double keys = (double)n;
    /* The two differ in the last bit. Reports use the first, which overflows for the least p. */
    double log_inverse_p = isfinite(1 / p) ? log(1 / p) : -log(p);
    double m = ceil(keys * log_inverse_p / (M_LN2 * M_LN2));
    if (m >= 0x1p63)
        return job_fail(job,
                        "n = %" PRIu64 " and p = %s need 2^63 bits or more; "
                        "split the keys among several filters",
                        n, number_format(p).text);
    double k = fmax(1, round_half_even(m / keys * M_LN2, 0));
    *sizing = (BloomSizing){.n = n,
                            .p = p,
                            .m = (uint64_t)m,
                            .k = (uint32_t)k,
                            .bits_per_key = round_half_even(m / keys, 2),
                            .expected_fpr = round_half_even(pow(1 - exp(-k * keys / m), k), 5)};
    return true;
}

/* The limit that XXH3_RATE_PER_KEY puts on p keeps k within this. */
enum { K_TO_MEET_MAX = 64 };

/* A ceiling on the mean false-positive rate with independent positions.
 *
 * The textbook's fill^k forgets that a probe's k positions may coincide, which in a small filter
 * they often do. If j of them are distinct, all are set with probability at most fill^j, since
 * one bit's being set makes the others less likely. That costs about k/2 bits more than the exact
 * formula, an alternating sum that doubles cannot evaluate. */
static double rate_ceiling(double n, double m, uint32_t k) {
    double fill = -expm1(k * n * log1p(-1 / m));
    /* passing[j]: the chance that the draws so far fell on j distinct bits, all of them set. */
    double passing[K_TO_MEET_MAX + 1] = {1};
    double one_bit = 1 / m;
    for (uint32_t drawn = 1; drawn <= k; drawn++) {
        for (uint32_t j = drawn; j >= 1; j--)
            passing[j] = passing[j] * j * one_bit + passing[j - 1] * (1 - (j - 1) * one_bit) * fill;
        passing[0] = 0;
    }
    double rate = 0;
    for (uint32_t j = 1; j <= k; j++)
        rate += passing[j];
    return rate;
}

/* In whole bytes, which are stored anyway. The limit for large n falls short by about k bits. */
static uint64_t bits_to_meet(double n, double p, uint32_t k) {
    double limit = -(k * n) / log1p(-pow(p, 1.0 / k));
    uint64_t m = 8 * (uint64_t)fmax(1, ceil(limit / 8));
    while (rate_ceiling(n, (double)m, k) > p)
        m += 8;
    return m;
}

bool bloom_size_to_meet(Job *job, uint64_t n, double p, BloomShape *shape) {
    double unavoidable = (double)n * XXH3_RATE_PER_KEY;
    if (p < 2 * unavoidable)
        return job_fail(job, "a 64-bit hash cannot meet p = %s for n = %" PRIu64 "; use %s or more",
                        number_format(p).text, n,
                        number_format(pow(10, ceil(log10(2 * unavoidable)))).text);
    p -= unavoidable;
    /* The best k is next to log2(1/p) for large n, and lower for small. Ties go to fewer probes. */
    *shape = (BloomShape){.m = UINT64_MAX};
    for (uint32_t k = (uint32_t)floor(-log2(p)) + 1; k >= 1; k--) {
        uint64_t m = bits_to_meet((double)n, p, k);
        if (m > shape->m)
            break;
        *shape = (BloomShape){m, k, BLOOM_XXH3};
    }
    return true;
}

/* Returns whether the hash, which is not 0, was new. */
static bool insert(uint64_t *slots, uint64_t capacity, uint64_t hash) {
    uint64_t at = hash & (capacity - 1);
    while (slots[at] != 0 && slots[at] != hash)
        at = (at + 1) & (capacity - 1);
    bool is_new = slots[at] == 0;
    slots[at] = hash;
    return is_new;
}

static bool grow(Job *job, BloomBuilder *builder) {
    uint64_t capacity = max_u64(2 * builder->capacity, 2 * BUILDER_BATCH);
    uint64_t *slots = memory_allocate(job, capacity, sizeof *slots);
    if (!slots)
        return false;
    for (uint64_t at = 0; at < builder->capacity; at++) {
        if (builder->slots[at] != 0)
            insert(slots, capacity, builder->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    memory_free(job, builder->slots);
    builder->slots = slots;
    builder->capacity = capacity;
    return true;
}

static bool insert_pending(Job *job, BloomBuilder *builder) {
    bool is_crowded = 8 * (builder->count + builder->pending_count) >= 5 * builder->capacity;
    if (is_crowded && !grow(job, builder))
        return false;
    for (uint32_t i = 0; i < builder->pending_count; i++)
        builder->count += insert(builder->slots, builder->capacity, builder->pending[i]);
    builder->pending_count = 0;
    return true;
}

bool bloom_builder_add(Job *job, BloomBuilder *builder, Bytes key) {
    uint64_t hash = hash_xxh3(key);
    if (hash == 0) {
        builder->has_zero_hash = true;
        return true;
    }
    if (builder->pending_count == BUILDER_BATCH && !insert_pending(job, builder))
        return false;
    if (builder->slots)
        __builtin_prefetch(&builder->slots[hash & (builder->capacity - 1)]);
    builder->pending[builder->pending_count++] = hash;
    return true;
}

bool bloom_builder_finish(Job *job, BloomBuilder *builder, double p, BloomFilter *filter) {
    if (!insert_pending(job, builder))
        return false;
    uint64_t keys = builder->count + builder->has_zero_hash;
    BloomShape shape = {0};
    if ((keys > 0 && !bloom_size_to_meet(job, keys, p, &shape)) ||
        !bloom_filter_create(job, shape, filter))
        return false;
    uint8_t *bits = filter->stored + BLOOM_HEADER_SIZE;
    if (builder->has_zero_hash)
        bloom_xxh3_add_hash(shape, bits, 0);
    for (uint64_t at = 0; at < builder->capacity; at++) {
        if (builder->slots[at] != 0)
            bloom_xxh3_add_hash(shape, bits, builder->slots[at]);
        if (!job_step(job, at))
            return false;
    }
    return true;
}
