#include "bloom/filter.h"
#include "bloom/schemes.h"

#include <math.h>

static bool count_bits(Job *job, const BloomFilter *filter, uint64_t *count) {
    uint64_t size = bloom_bits_size(filter->shape);
    for (uint64_t word = 0; word < size / 8; word++) {
        *count += (uint64_t)__builtin_popcountll(load_le64(filter->bits + 8 * word));
        if (!job_step(job, word))
            return false;
    }
    for (uint64_t at = size - size % 8; at < size; at++)
        *count += (uint64_t)__builtin_popcount(filter->bits[at]);
    return true;
}

/* Inverts the expected fill. A parquet key's bits lie in different words and never coincide. */
static double estimate_keys(BloomShape shape, double fill) {
    double m = (double)shape.m;
    double k = shape.k;
    return log1p(-fill) / (shape.scheme == BLOOM_PARQUET ? log1p(-k / m) : k * log1p(-1 / m));
}

/* An odd h2 taken modulo an even m is still odd, so only every other stride occurs. */
static uint64_t stride_spacing(uint64_t m) {
    return m % 2 == 0 ? 2 : 1;
}

enum { SHA256_COUNTED_M_MAX = 512 };

/* The exact rate, from trying every walk that a key could take. */
static bool sha256_rate_counted(Job *job, const BloomFilter *filter, double *rate) {
    uint64_t m = filter->shape.m;
    uint64_t steps = min_u64(filter->shape.k, m);
    uint64_t spacing = stride_spacing(m);
    uint64_t walks = 0;
    uint64_t passed = 0;
    for (uint64_t stride = spacing - 1; stride < m; stride += spacing) {
        for (uint64_t start = 0; start < m; start++) {
            BloomWalk walk = {start, stride, m};
            uint64_t step = 0;
            while (step < steps && bit_is_set(filter->bits, bloom_walk_next(&walk)))
                step++;
            passed += step == steps;
            walks++;
        }
        if (!job_advance(job, m))
            return false;
    }
    *rate = (double)passed / (double)walks;
    return true;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The textbook rate, and two kinds of walk that meet fewer than k bits by chance. Each kind is
 * about 1/m of all walks, which is why the sha256 scheme misses small targets. */
static double sha256_rate_modelled(BloomShape shape, double fill, double keys) {
    uint64_t spacing = stride_spacing(shape.m);
    double strides = (double)shape.m / (double)spacing;
    double textbook = pow(fill, shape.k);
    double excess = 0;

    /* A stride of m * turns / period, in lowest terms, is back at its start after `period`. */
    for (uint64_t period = 1; period < shape.k; period++) {
        if (shape.m % period != 0 || (spacing == 2 && shape.m / period % 2 == 0))
            continue;
        for (uint64_t turns = 1; turns <= period; turns++)
            if (greatest_common_divisor(turns, period) == 1)
                excess += (pow(fill, (double)period) - textbook) / strides;
    }

    /* A walk may retrace a member's, forwards or backwards, for all but `shift` of its steps. */
    double retracing = 2 * keys / ((double)shape.m * strides);
    for (uint32_t shift = 0; shift + 2 < shape.k; shift++)
        excess += (shift == 0 ? 1 : 2) * retracing * (pow(fill, shift) - textbook);
    return textbook + excess;
}

/* Blocks fill unevenly, so each is judged alone. */
static bool parquet_rate(Job *job, const BloomFilter *filter, double keys, double *rate) {
    uint64_t blocks = filter->shape.m / PARQUET_BLOCK_BITS;
    double passing = keys * 0x1p-32; /* non-members whose half of a hash is a member's */
    for (uint64_t block = 0; block < blocks; block++) {
        const uint8_t *words = filter->bits + block * PARQUET_BLOCK_SIZE;
        double share = 1;
        for (int word = 0; word < PARQUET_WORDS; word++)
            share *= __builtin_popcount(load_le32(words + 4 * word)) / 32.0;
        passing += share;
        if (!job_step(job, block))
            return false;
    }
    *rate = passing / (double)blocks;
    return true;
}

static bool find_rate(Job *job, const BloomFilter *filter, double fill, double keys, double *rate) {
    BloomShape shape = filter->shape;
    if (shape.scheme == BLOOM_PARQUET)
        return parquet_rate(job, filter, keys, rate);
    if (shape.scheme == BLOOM_SHA256 && shape.m <= SHA256_COUNTED_M_MAX)
        return sha256_rate_counted(job, filter, rate);
    *rate = shape.scheme == BLOOM_SHA256 ? sha256_rate_modelled(shape, fill, keys)
                                         : pow(fill, shape.k) + keys * XXH3_RATE_PER_KEY;
    return true;
}

bool bloom_filter_stats(Job *job, const BloomFilter *filter, BloomStats *stats) {
    BloomShape shape = filter->shape;
    *stats = (BloomStats){0};
    if (!count_bits(job, filter, &stats->bits_set))
        return false;
    if (stats->bits_set == 0)
        return true;
    if (stats->bits_set == shape.m) {
        *stats = (BloomStats){shape.m, INFINITY, 1};
        return true;
    }
    double fill = (double)stats->bits_set / (double)shape.m;
    stats->keys = fmax(1, estimate_keys(shape, fill));
    if (!find_rate(job, filter, fill, stats->keys, &stats->fpr))
        return false;
    stats->fpr = fmin(stats->fpr, 1); /* in a nearly full filter, the rare causes overlap */
    return true;
}
