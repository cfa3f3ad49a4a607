/* A stored HyperLogLog sketch. */
#include "fuzz/sketches.h"

#include "hll/intersection.h"

/* Adding keys, uniting with their sketch, and folding, give the same bytes in any order. */
static void check_operations(Job *job, Bytes blob, Hll *sketch) {
    Hll others = {sketch->precision > HLL_PRECISION_MIN ? sketch->precision / 2 + 2
                                                        : HLL_PRECISION_MIN,
                  sketch->hash};
    Hll folded = others;
    CHECK(hll_unite_stored(job, &folded, blob));
    for (uint64_t i = 1; i <= 5; i++)
        CHECK(hll_add_hash(job, &folded, hash_mix(i)) && hll_add_hash(job, &others, hash_mix(i)));
    Hll united = {0};
    CHECK(hll_unite(job, &united, sketch) && hll_unite(job, &united, &others));
    CHECK(bytes_equal(blob_of(job, &united), blob_of(job, &folded)));

    double most = hll_estimate(sketch);
    double shared;
    CHECK(hll_estimate_intersection(job, sketch, &united, &shared));
    CHECK(shared >= 0 && shared <= most);
}

static bool read_stored(Job *job, Bytes blob, void *context) {
    (void)context;
    Hll sketch;
    if (!hll_read(job, blob, &sketch))
        return false;
    check_sketch(job, &sketch);
    if (!hll_is_shapeless(&sketch))
        check_operations(job, blob, &sketch);
    return true;
}

static bool unite_stored(Job *job, Bytes blob, void *context) {
    (void)context;
    Hll sum = {0};
    return hll_unite_stored(job, &sum, blob);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes blob = {data, size};
    CHECK(run_trial(read_stored, blob, NULL) == run_trial(unite_stored, blob, NULL));
    return 0;
}
