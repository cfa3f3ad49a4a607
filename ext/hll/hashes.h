/* The hashes that a sketch can be built with: our own, and those of the systems we trade with. */
#ifndef LRUBLOOM_HLL_HASHES_H
#define LRUBLOOM_HLL_HASHES_H

#include "base/hash.h"
#include "base/job.h"

/* These numbers are stored. */
typedef enum HllHash {
    HLL_XXH3,
    HLL_REDIS,
    HLL_POSTGRES,
    HLL_POSTGRES_INT4,
    HLL_POSTGRES_INT8
} HllHash;

enum { HLL_HASH_COUNT = HLL_POSTGRES_INT8 + 1 };

extern const char *const hll_hash_names[HLL_HASH_COUNT];

static inline bool hll_hash_is_postgres(HllHash hash) {
    return hash == HLL_POSTGRES || hash == HLL_POSTGRES_INT4 || hash == HLL_POSTGRES_INT8;
}

bool hll_hash_key_as_peer(Job *job, HllHash hash, Bytes key, uint64_t *hashed);

/* Fails if the hash is for integers and the key is not the decimal text of one that fits. */
static inline bool hll_hash_key(Job *job, HllHash hash, Bytes key, uint64_t *hashed) {
    if (hash != HLL_XXH3)
        return hll_hash_key_as_peer(job, hash, key, hashed);
    *hashed = hash_xxh3(key);
    return true;
}

#endif
