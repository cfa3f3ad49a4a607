/* A bit for each position of a trace. */
#ifndef LRUBLOOM_CACHE_CONTAINERS_BITMAP_H
#define LRUBLOOM_CACHE_CONTAINERS_BITMAP_H

#include "base/memory.h"

/* With bits 0 to `highest`, all clear, and a spare word for bitmap_window(). */
static inline uint64_t *bitmap_allocate(Job *job, uint64_t highest) {
    return memory_allocate(job, highest / 64 + 2, sizeof(uint64_t));
}

static inline void bitmap_set(uint64_t *bitmap, uint32_t bit) {
    bitmap[bit / 64] |= (uint64_t)1 << bit % 64;
}

static inline void bitmap_clear(uint64_t *bitmap, uint32_t bit) {
    bitmap[bit / 64] &= ~((uint64_t)1 << bit % 64);
}

/* The 64 bits from `bit` on. */
static inline uint64_t bitmap_window(const uint64_t *bitmap, uint32_t bit) {
    return (uint64_t)(((Uint128)bitmap[bit / 64 + 1] << 64 | bitmap[bit / 64]) >> bit % 64);
}

/* The first bit from `bit` on that is set. There must be one. */
static inline uint32_t bitmap_find(const uint64_t *bitmap, uint32_t bit) {
    uint64_t matches;
    while ((matches = bitmap[bit / 64] >> bit % 64) == 0)
        bit = (bit | 63) + 1;
    return bit + (uint32_t)__builtin_ctzll(matches);
}

#endif
