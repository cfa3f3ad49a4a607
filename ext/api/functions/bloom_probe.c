/*   SELECT sum(accesses) FROM bloom_probe((SELECT filter FROM filters), 'requests') WHERE found;
 *
 * bloom_contains sees one row at a time, and so waits for each cache miss. This probes each
 * distinct key once, in a loop short enough for the misses to overlap.
 */
#include "api/functions/bloom_parts.h"
#include "api/functions/bloom_values.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "base/memory.h"

typedef struct Probes {
    Trace trace;
    uint32_t *accesses; /* by key */
    bool *found;        /* by key; NULL if the filter is */
} Probes;

static bool count_accesses(Job *job, Probes *probes) {
    const Trace *trace = &probes->trace;
    probes->accesses = memory_allocate(job, trace->keys.count, sizeof *probes->accesses);
    if (!probes->accesses)
        return false;
    for (uint32_t at = 0; at < trace->count; at++) {
        probes->accesses[trace->ids[at]] += op_is_read(trace_op_at(trace, at));
        if (!job_step(job, at))
            return false;
    }
    return true;
}

static bool probe_keys(Job *job, const BloomFilter *filter, Probes *probes) {
    const Dictionary *keys = &probes->trace.keys;
    probes->found = memory_allocate(job, keys->count, sizeof *probes->found);
    if (!probes->found)
        return false;
    for (KeyId id = 0; id < keys->count; id++) {
        probes->found[id] = bloom_filter_contains(filter, dictionary_key(keys, id));
        if (!job_step(job, id))
            return false;
    }
    return true;
}

static bool start(Call *call, void *state, uint64_t *rows) {
    Probes *probes = state;
    BloomFilter filter;
    if (!argument_bloom_filter(call, 0, &filter) ||
        !source_read(call, 1, (Needs){0}, &probes->trace))
        return false;
    *rows = probes->trace.keys.count;
    return count_accesses(&call->job, probes) &&
           (!filter.bits || probe_keys(&call->job, &filter, probes));
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    enum { KEY, ACCESSES, FOUND };
    const Probes *probes = state;
    switch (index) {
    case KEY: return result_trace_key(call, &probes->trace, (KeyId)row);
    case ACCESSES: return result_count(call, probes->accesses[row]);
    default: return !probes->found || result_integer(call, probes->found[row]);
    }
}

static const TableFunction function = {
    {"bloom_probe", {"bloom_filter", "source"}, 2},
    {"key", "accesses INTEGER", "found INTEGER"},
    .state_size = sizeof(Probes),
    .start = start,
    .column = column,
};

int register_bloom_probe(Connection *connection) {
    return table_register(connection, &function);
}
