/* The key's XXH3 seeds SplitMix64, whose first k numbers, scaled from 2^64 down to m, are the
 * positions. Unlike the lab's even steps they are as good as independent. */
#include "base/hash.h"
#include "bloom/schemes.h"

static uint64_t next_position(uint64_t *state, uint64_t m) {
    return (uint64_t)((Uint128)random_next(state) * m >> 64);
}

void bloom_xxh3_add_hash(BloomShape shape, uint8_t *bits, uint64_t hash) {
    for (uint32_t i = 0; i < shape.k; i++)
        bit_set(bits, next_position(&hash, shape.m));
}

void bloom_xxh3_add(BloomShape shape, uint8_t *bits, Bytes key) {
    bloom_xxh3_add_hash(shape, bits, hash_xxh3(key));
}

/* A branch on one bit is a coin toss. A branch on four is nearly always the same for absent keys,
 * and lets their cache misses overlap. */
bool bloom_xxh3_contains(BloomShape shape, const uint8_t *bits, Bytes key) {
    uint64_t state = hash_xxh3(key);
    bool all_set = true;
    for (uint32_t i = 1; i <= shape.k; i++) {
        all_set &= bit_is_set(bits, next_position(&state, shape.m));
        if (i % 4 == 0 && !all_set)
            break;
    }
    return all_set;
}
