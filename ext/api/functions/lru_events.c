/*   SELECT CAST(time / 60 AS INTEGER) AS minute, avg(hit)
 *   FROM lru_events('requests', 1000, 'sieve') GROUP BY minute;
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"

enum { SOURCE, CAPACITY, POLICY, TTL };
enum { N, KEY, SIZE, TIME, HIT, EVICTIONS, EVICTED };

/* The run stands just after the current row's access. */
typedef struct Events {
    Trace trace;
    Run *run;
} Events;

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Events *events = state;
    Setup setup;
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL};
    if (!argument_setup(call, CAPACITY, &setup) || !argument_ttl(call, TTL, &setup.ttl))
        return false;
    setup_add_needs(&setup, &needs);
    if (!source_read(call, SOURCE, needs, &events->trace) ||
        !setup_prepare(&call->job, &setup, &events->trace))
        return false;
    events->run = run_start(&call->job, &setup, &events->trace);
    return events->run;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)call;
    Events *events = state;
    *has_row = row < events->trace.count;
    events->run->cache->evictions = 0;
    events->run->cache->first_evicted = NO_KEY;
    if (*has_row)
        run_span(events->run, (uint32_t)row + 1);
    return true;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Events *events = state;
    const Trace *trace = &events->trace;
    const Cache *cache = events->run->cache;
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_trace_key(call, trace, trace->ids[row]);
    case SIZE: return result_size(call, trace_size_at(trace, (uint32_t)row));
    case TIME: return result_time(call, trace_time_at(trace, (uint32_t)row));
    case HIT: return result_integer(call, events->run->hits[0]);
    case EVICTIONS: return result_count(call, cache->evictions);
    default: return cache->evictions == 0 || result_trace_key(call, trace, cache->first_evicted);
    }
}

static const TableFunction function = {
    {"lru_events", {"source", "capacity", "policy", "ttl"}, 2},
    {"n INTEGER", "key TEXT", "size INTEGER", "time NUMERIC", "hit INTEGER", "evictions INTEGER",
     "evicted TEXT"},
    .is_ordered = true,
    .state_size = sizeof(Events),
    .start = start,
    .next = next,
    .column = column,
};

int register_lru_events(Connection *connection) {
    return table_register(connection, &function);
}
