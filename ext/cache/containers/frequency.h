/* How often each key was requested lately: a count-min sketch of four rows of 4-bit counters.
 *
 * A key's four counters lie in one 64-byte block, which has 32 counters of each row. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_FREQUENCY_H
#define LRUBLOOM_CACHE_CONTAINERS_FREQUENCY_H

#include "base/hash.h"
#include "base/memory.h"
#include "trace/dictionary.h"
#include "trace/sample/sample.h"

enum { FREQUENCY_ROWS = 4, FREQUENCY_BLOCK_WORDS = 8, FREQUENCY_MAX = 15 };

typedef struct Frequencies {
    uint64_t *words;
    uint64_t blocks;
    uint64_t mask; /* of the real cache's blocks, which a sample folds onto its fewer ones */
    int mask_bits;
    uint64_t increments, period;
} Frequencies;

/* Each row is four times as wide as the capacity, rounded up to a power of two. For a sample it is
 * the real capacity that is rounded, so that the counters are as crowded as the real cache's. */
static inline bool frequencies_start(Job *job, Frequencies *sketch, uint64_t capacity,
                                     double scale) {
    const size_t block_size = FREQUENCY_BLOCK_WORDS * sizeof *sketch->words;
    const uint64_t real_capacity = min_u64(round_to_count((double)capacity / scale), UINT32_MAX);
    const uint64_t real_blocks = max_u64(power_of_two_from(real_capacity) / 8, 1);
    *sketch = (Frequencies){.blocks = max_u64(round_to_count(scale * (double)real_blocks), 1),
                            .mask = real_blocks - 1,
                            .mask_bits = __builtin_ctzll(real_blocks),
                            .period = 10 * capacity};
    uint64_t *words = memory_allocate(job, sketch->blocks + 1, block_size);
    if (words)
        sketch->words = words + -(uintptr_t)words % block_size / sizeof *words;
    return words;
}

static inline uint64_t frequency_hash(KeyId id) {
    return hash_mix((uint64_t)id + 1);
}

static inline uint64_t *frequency_block(const Frequencies *sketch, uint64_t hash) {
    const uint64_t block = (hash >> 32 & sketch->mask) * sketch->blocks >> sketch->mask_bits;
    return sketch->words + block * FREQUENCY_BLOCK_WORDS;
}

/* A byte of the hash for each row picks one of its two words, and a counter there. */
static inline uint64_t *frequency_word(uint64_t *block, uint64_t hash, unsigned row) {
    return &block[2 * row + (hash >> (8 * row + 4) & 1)];
}

static inline unsigned frequency_shift(uint64_t hash, unsigned row) {
    return 4 * (hash >> 8 * row & 15);
}

static inline uint64_t frequency_of(const Frequencies *sketch, KeyId id) {
    uint64_t hash = frequency_hash(id);
    uint64_t *block = frequency_block(sketch, hash);
    uint64_t least = FREQUENCY_MAX;
    for (unsigned row = 0; row < FREQUENCY_ROWS; row++)
        least =
            min_u64(least, *frequency_word(block, hash, row) >> frequency_shift(hash, row) & 15);
    return least;
}

static inline void frequencies_halve(Frequencies *sketch) {
    for (uint64_t i = 0; i < sketch->blocks * FREQUENCY_BLOCK_WORDS; i++)
        sketch->words[i] = sketch->words[i] >> 1 & 0x7777777777777777;
    sketch->increments /= 2;
}

/* A request that finds all four counters at their maximum is no increment. */
ALWAYS_INLINE void frequency_count(Frequencies *sketch, KeyId id) {
    uint64_t hash = frequency_hash(id);
    uint64_t *block = frequency_block(sketch, hash);
    uint64_t has_risen = 0;
    for (unsigned row = 0; row < FREQUENCY_ROWS; row++) {
        uint64_t *word = frequency_word(block, hash, row);
        unsigned shift = frequency_shift(hash, row);
        uint64_t rises = (*word >> shift & 15) != FREQUENCY_MAX;
        *word += rises << shift;
        has_risen |= rises;
    }
    sketch->increments += has_risen;
    if (sketch->increments == sketch->period)
        frequencies_halve(sketch);
}

#endif
