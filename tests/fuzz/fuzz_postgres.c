/* The import of a postgresql-hll value. */
#include "fuzz/sketches.h"

#include "hll/foreign.h"

/* What the server can hold, with its default width of registers. */
enum { SERVER_PRECISION_MAX = 17, SERVER_VALUE_MAX = 31 };

static bool import(Job *job, Bytes value, void *context) {
    (void)context;
    Hll sketch;
    if (!hll_import_postgres(job, value, HLL_POSTGRES, &sketch))
        return false;
    CHECK(!hll_is_redis_value(value));
    check_sketch(job, &sketch);
    if (hll_is_shapeless(&sketch) || sketch.precision > SERVER_PRECISION_MAX)
        return true;
    Buffer exported = {.job = job};
    Hll returned;
    CHECK(hll_export_postgres(&sketch, &exported));
    CHECK(hll_import_postgres(job, buffer_bytes(&exported), HLL_POSTGRES, &returned));
    CHECK(same_registers(job, &sketch, &returned, SERVER_VALUE_MAX));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(import, (Bytes){data, size}, NULL);
    return 0;
}
