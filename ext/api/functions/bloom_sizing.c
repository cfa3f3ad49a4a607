/*   SELECT m, k FROM bloom_sizing(1000000, 0.01);
 */
#include "api/functions/bloom_parts.h"
#include "api/functions/bloom_values.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "bloom/sizing.h"

static bool start(Call *call, void *state, uint64_t *rows) {
    int64_t keys = 0;
    double p = 0;
    *rows = 1;
    return argument_integer(call, 0, 1, INT64_MAX, &keys) && argument_rate(call, 1, &p) &&
           bloom_size_by_textbook(&call->job, (uint64_t)keys, p, state);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    (void)row;
    enum { N, P, M, K, BITS_PER_KEY, EXPECTED_FPR };
    const BloomSizing *sizing = state;
    switch (index) {
    case N: return result_count(call, sizing->n);
    case P: return result_real(call, sizing->p);
    case M: return result_count(call, sizing->m);
    case K: return result_count(call, sizing->k);
    case BITS_PER_KEY: return result_real(call, sizing->bits_per_key);
    default: return result_real(call, sizing->expected_fpr);
    }
}

static const TableFunction function = {
    {"bloom_sizing", {"keys", "target_fpr"}, 2},
    {"n INTEGER", "p REAL", "m INTEGER", "k INTEGER", "bits_per_key REAL", "expected_fpr REAL"},
    .is_pure = true,
    .state_size = sizeof(BloomSizing),
    .start = start,
    .column = column,
};

int register_bloom_sizing(Connection *connection) {
    return table_register(connection, &function);
}
