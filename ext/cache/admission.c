#include "cache/admission.h"

#include "base/hash.h"
#include "base/memory.h"

/* The filter is emptied when half its bits are set, so at most 1 new key in 16 passes for old. */
enum { DOORKEEPER_HASHES = 4 };

struct Admission {
    uint32_t *uses; /* by id; NULL without `min_uses` */
    uint64_t min_uses;
    uint8_t *bits; /* NULL without a doorkeeper */
    uint64_t bit_count, bits_set;
};

Admission *admission_start(Job *job, const CacheDescription *description, uint32_t keys) {
    Admission *admission = memory_allocate(job, 1, sizeof *admission);
    if (!admission)
        return NULL;
    admission->min_uses = description->min_uses;
    admission->bit_count = 8 * description->doorkeeper;
    if (description->min_uses > 1)
        admission->uses = memory_allocate(job, keys, sizeof *admission->uses);
    if (description->doorkeeper > 0)
        admission->bits = memory_allocate(job, description->doorkeeper, 1);
    return job_ok(job) ? admission : NULL;
}

/* Adds the key to the Bloom filter, and says whether it seemed to be there already. */
static bool doorkeeper_add(Admission *admission, KeyId id) {
    uint64_t set_before = admission->bits_set;
    uint64_t random = id;
    for (int i = 0; i < DOORKEEPER_HASHES; i++) {
        uint64_t bit = (uint64_t)((Uint128)random_next(&random) * admission->bit_count >> 64);
        admission->bits_set += !(admission->bits[bit / 8] >> bit % 8 & 1);
        admission->bits[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
    bool was_there = admission->bits_set == set_before;
    if (admission->bits_set >= admission->bit_count / 2) {
        memset(admission->bits, 0, (size_t)(admission->bit_count / 8));
        admission->bits_set = 0;
    }
    return was_there;
}

bool admission_count(Admission *admission, KeyId id) {
    bool is_frequent = !admission->uses || ++admission->uses[id] >= admission->min_uses;
    bool is_known = !admission->bits || doorkeeper_add(admission, id);
    return is_frequent && is_known;
}
