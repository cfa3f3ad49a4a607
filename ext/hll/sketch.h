/* A HyperLogLog sketch in memory, which belongs to the job that filled it.
 *
 * It starts sparse, as a set of entries, and turns dense, into registers, when it has more than
 * hll_entry_limit() of them. `(Hll){precision, hash}` is an empty sketch. All zeros is the
 * shapeless one, which takes no keys but unites with any other. */
#ifndef LRUBLOOM_HLL_SKETCH_H
#define LRUBLOOM_HLL_SKETCH_H

#include "base/hash.h"
#include "base/job.h"
#include "hll/entries.h"

/* Our own hash, and those of the systems that we exchange sketches with. BLOBs store these numbers.
 */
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

typedef struct Hll {
    int precision;
    HllHash hash;
    EntrySet entries;   /* while sparse */
    uint8_t *registers; /* once dense; NULL until then */
} Hll;

static inline bool hll_is_shapeless(const Hll *sketch) {
    return sketch->precision == 0;
}

/* Stored, this many entries take about as much room as three bits a register. It is part of the
 * format, and it must rise with the precision, since folding cannot make a dense sketch sparse. */
static inline uint32_t hll_entry_limit(int precision) {
    return 3 * register_count(precision) / (uint32_t)(ENTRY_PRECISION + 3 - precision);
}

bool hll_add_hash(Job *job, Hll *sketch, uint64_t hashed);

/* The usual case is settled here, without a call: this runs once for every row. */
static inline bool hll_add_key(Job *job, Hll *sketch, Bytes key) {
    uint64_t hashed;
    if (!hll_hash_key(job, sketch->hash, key, &hashed))
        return false;
    if (!sketch->registers || hll_hash_is_postgres(sketch->hash))
        return hll_add_hash(job, sketch, hashed);
    registers_add(sketch->registers, sketch->precision, hashed);
    return true;
}

/* For sketches known only by their registers. Any value but 0 makes the sketch dense. The caller
 * has checked the index and the value against the precision. */
bool hll_raise_register(Job *job, Hll *sketch, uint32_t index, uint8_t value);

/* Gives the sketch its registers, at its own precision or a lower one. */
bool hll_make_dense(Job *job, Hll *sketch, int precision);

/* Fails unless the two have the same hash, or either is shapeless. */
bool hll_check_comparable(Job *job, const Hll *a, const Hll *b);

/* Adds the keys of `from`, folding to the lower of the two precisions. */
bool hll_unite(Job *job, Hll *into, const Hll *from);

/* Leaves the shapeless sketch. */
void hll_free(Job *job, Hll *sketch);

#endif
