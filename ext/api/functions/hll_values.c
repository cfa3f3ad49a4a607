#include "api/functions/hll_values.h"

#include "api/glue/results.h"
#include "hll/format.h"

#include <math.h>

bool argument_sketch(Call *call, int index, Hll *sketch) {
    Bytes blob;
    return argument_blob(call, index, &blob) && hll_read(&call->job, blob, sketch);
}

bool argument_hll_hash(Call *call, int index, HllHash *hash) {
    int choice = (int)*hash;
    if (!argument_choice(call, index, hll_hash_names, HLL_HASH_COUNT, &choice))
        return false;
    *hash = (HllHash)choice;
    return true;
}

bool result_sketch(Call *call, const Hll *sketch) {
    Buffer blob = {.job = &call->job};
    return hll_write(sketch, &blob) && result_blob_handed_over(call, blob.data, blob.size);
}

bool result_estimate(Call *call, double estimate) {
    return isnan(estimate) ||
           result_integer(call, estimate < 0x1p63 ? llround(estimate) : INT64_MAX);
}
