/*   SELECT CAST(time / 60 AS INTEGER) AS minute, avg(hit)
 *   FROM lru_events('requests', 1000, 'sieve') GROUP BY minute;
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"

enum { SOURCE, CAPACITY, POLICY, TTL };
enum { N, KEY, SIZE, TIME, HIT, EVICTIONS, EVICTED, CAUSE };

/* The run stands just after the current row's read. */
typedef struct Events {
    Trace trace;
    Run *run;
} Events;

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Events *events = state;
    Setup setup;
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL};
    if (!argument_setup(call, CAPACITY, &setup) || !argument_ttl(call, TTL, &setup.cache))
        return false;
    setup_add_needs(&setup, &needs);
    if (!source_read(call, SOURCE, needs, &events->trace) ||
        !setup_prepare(&call->job, &setup, &events->trace))
        return false;
    events->run = run_start(&call->job, &setup, &events->trace);
    return events->run;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)row;
    Events *events = state;
    const Trace *trace = &events->trace;
    Run *run = events->run;
    uint32_t read = run->position;
    while (read < trace->count && !op_is_read(trace_op_at(trace, read)))
        read++;
    *has_row = read < trace->count;
    if (!*has_row || !run_until(&call->job, run, read))
        return job_ok(&call->job);
    run->cache.counts.evictions = 0;
    run->cache.first_evicted = NO_KEY;
    run_span(run, read + 1);
    return job_ok(&call->job);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Events *events = state;
    const Trace *trace = &events->trace;
    const Cache *cache = &events->run->cache;
    uint32_t position = events->run->position - 1;
    Outcome outcome = events->run->outcomes[0];
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_trace_key(call, trace, trace->ids[position]);
    case SIZE: return result_size(call, trace_size_at(trace, position));
    case TIME: return result_time(call, trace_time_at(trace, position));
    case HIT: return result_integer(call, outcome == OUTCOME_HIT);
    case EVICTIONS: return result_count(call, cache->counts.evictions);
    case EVICTED:
        return cache->first_evicted == NO_KEY ||
               result_trace_key(call, trace, cache->first_evicted);
    default:
        return outcome == OUTCOME_HIT || result_text(call, bytes_of_text(cause_names[outcome]));
    }
}

static const TableFunction function = {
    {"lru_events", {"source", "capacity", "policy", "ttl"}, 2},
    {"n INTEGER", "key TEXT", "size INTEGER", "time NUMERIC", "hit INTEGER", "evictions INTEGER",
     "evicted TEXT"},
    .hidden_columns = {"cause TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Events),
    .start = start,
    .next = next,
    .column = column,
};

int register_lru_events(Connection *connection) {
    return table_register(connection, &function);
}
