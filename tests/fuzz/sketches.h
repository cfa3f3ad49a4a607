/* What must hold of a sketch, however odd the bytes that it came from. */
#ifndef LRUBLOOM_TESTS_FUZZ_SKETCHES_H
#define LRUBLOOM_TESTS_FUZZ_SKETCHES_H

#include "fuzz/fuzz.h"
#include "hll/estimate.h"
#include "hll/format.h"

static inline Bytes blob_of(Job *job, const Hll *sketch) {
    Buffer blob = {.job = job};
    CHECK(hll_write(sketch, &blob));
    return buffer_bytes(&blob);
}

/* It has a count, and keeps its bytes through storage and through a union with itself. */
static inline void check_sketch(Job *job, const Hll *sketch) {
    double count = hll_estimate(sketch);
    CHECK(count >= 0);
    Bytes blob = blob_of(job, sketch);
    Hll copy;
    CHECK(hll_read(job, blob, &copy) && hll_estimate(&copy) == count);
    CHECK(hll_unite_stored(job, &copy, blob) && bytes_equal(blob_of(job, &copy), blob));
}

/* Whether they agree once values above `cap` are lowered to it. Both are left dense. */
static inline bool same_registers(Job *job, Hll *a, Hll *b, uint8_t cap) {
    CHECK(a->precision == b->precision);
    CHECK(hll_make_dense(job, a, a->precision) && hll_make_dense(job, b, b->precision));
    size_t count = register_count(a->precision);
    if (memcmp(a->registers, b->registers, count) == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        if (min_u64(a->registers[i], cap) != min_u64(b->registers[i], cap))
            return false;
    return true;
}

#endif
