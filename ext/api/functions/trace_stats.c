/*   SELECT accesses, distinct_keys, top10_share FROM trace_stats('requests');
 */
#include "api/families.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "trace/stats.h"

enum { ACCESSES, DISTINCT_KEYS, TOP10_SHARE, ONE_HIT_KEYS, DISTINCT_BYTES };

static bool start(Call *call, void *stats, uint64_t *rows) {
    Trace trace;
    *rows = 1;
    return source_read(call, 0, (Needs){.size = NEED_OPTIONAL}, &trace) &&
           trace_measure(&call->job, &trace, stats);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    (void)row;
    const TraceStats *stats = state;
    switch (index) {
    case ACCESSES: return result_count(call, stats->accesses);
    case DISTINCT_KEYS: return result_count(call, stats->distinct_keys);
    case TOP10_SHARE: return result_rate(call, stats->top10_accesses, stats->accesses);
    case ONE_HIT_KEYS: return result_count(call, stats->one_hit_keys);
    default: return result_size(call, stats->distinct_bytes);
    }
}

static const TableFunction function = {
    {"trace_stats", {"source"}, 1},
    {"accesses INTEGER", "distinct_keys INTEGER", "top10_share REAL", "one_hit_keys INTEGER",
     "distinct_bytes INTEGER"},
    .state_size = sizeof(TraceStats),
    .start = start,
    .column = column,
};

int register_trace_stats(Connection *connection) {
    return table_register(connection, &function);
}
