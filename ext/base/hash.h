/* xxHash, compiled in so that hashing a short key costs no call, and a mixer. */
#ifndef LRUBLOOM_BASE_HASH_H
#define LRUBLOOM_BASE_HASH_H

#include "base/bytes.h"

/* The analyser is shown the declarations only: it is here to read our code. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

static inline uint64_t hash_xxh3(Bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

/* SplitMix64's finaliser: a bijection in which each input bit stirs every output bit. */
static inline uint64_t hash_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* SplitMix64: the next of a reproducible stream of random numbers. Any `*state` is a fine seed. */
static inline uint64_t random_next(uint64_t *state) {
    return hash_mix(*state += 0x9e3779b97f4a7c15);
}

/* A key's slot in Redis Cluster, which goes by any tag between its first { and the next }. */
enum { HASH_SLOTS = 16384 };
unsigned hash_slot(Bytes key);

#endif
