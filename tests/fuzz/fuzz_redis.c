/* The import of a Redis HyperLogLog value. */
#include "fuzz/sketches.h"

#include "hll/foreign.h"

static bool import(Job *job, Bytes value, void *context) {
    (void)context;
    Hll sketch;
    if (!hll_import_redis(job, value, &sketch))
        return false;
    CHECK(hll_is_redis_value(value) && sketch.hash == HLL_REDIS && sketch.precision == 14);
    check_sketch(job, &sketch);
    Buffer exported = {.job = job};
    Hll returned;
    CHECK(hll_export_redis(&sketch, &exported));
    CHECK(hll_import_redis(job, buffer_bytes(&exported), &returned));
    CHECK(same_registers(job, &sketch, &returned, UINT8_MAX));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(import, (Bytes){data, size}, NULL);
    return 0;
}
