/*   SELECT accesses, distinct_keys, top10_share FROM trace_stats('requests');
 *   SELECT format, accesses, skipped, unreadable FROM trace_stats('file:access.log');
 */
#include "api/families.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "trace/stats.h"

enum {
    ACCESSES,
    DISTINCT_KEYS,
    TOP10_SHARE,
    ONE_HIT_KEYS,
    DISTINCT_BYTES,
    FORMAT,
    WRITES,
    DELETES,
    FILLS,
    SKIPPED,
    UNREADABLE,
    GUESSED_SIZES,
    FIRST_TIME,
    LAST_TIME,
    IS_EXACT,
    SAMPLE,
    SAMPLED_KEYS,
    LAYOUT,
};

typedef struct Summary {
    TraceStats stats;
    Trace trace;
} Summary;

static bool start(Call *call, void *state, uint64_t *rows) {
    Summary *summary = state;
    bool shows_period = table_reads_column(call, FIRST_TIME) || table_reads_column(call, LAST_TIME);
    Needs needs = {NEED_OPTIONAL, shows_period ? NEED_OPTIONAL : NEED_IGNORED,
                   .takes_sample = true};
    *rows = 1;
    return source_read(call, 0, needs, &summary->trace) &&
           trace_measure(&call->job, &summary->trace, &summary->stats);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    (void)row;
    const TraceStats *stats = &((const Summary *)state)->stats;
    const Trace *trace = &((const Summary *)state)->trace;
    const Reading *reading = &trace->reading;
    switch (index) {
    case ACCESSES: return result_count(call, stats->accesses);
    case DISTINCT_KEYS: return result_count(call, stats->distinct_keys);
    case TOP10_SHARE:
        return trace->sample || result_rate(call, stats->top10_accesses, stats->accesses);
    case ONE_HIT_KEYS: return result_count(call, stats->one_hit_keys);
    case DISTINCT_BYTES: return result_size(call, stats->distinct_bytes);
    case FORMAT: return !reading->format || result_text(call, bytes_of_text(reading->format));
    case LAYOUT: return !reading->layout || result_text(call, bytes_of_text(reading->layout));
    case WRITES: return result_count(call, reading->writes);
    case DELETES: return result_count(call, reading->deletes);
    case FILLS: return result_count(call, reading->fills);
    case SKIPPED: return result_count(call, reading->tally.skipped);
    case UNREADABLE: return result_count(call, reading->tally.unreadable);
    case GUESSED_SIZES: return result_count(call, trace_scale_up(trace, reading->guessed_sizes));
    case FIRST_TIME: return result_time(call, reading->first_time);
    case LAST_TIME: return result_time(call, reading->last_time);
    case IS_EXACT: return result_integer(call, !trace->sample);
    case SAMPLE: return result_real(call, trace_rate(trace));
    default: return result_count(call, trace->keys.count);
    }
}

static const TableFunction function = {
    {"trace_stats", {"source"}, 1},
    {"accesses INTEGER", "distinct_keys INTEGER", "top10_share REAL", "one_hit_keys INTEGER",
     "distinct_bytes INTEGER"},
    .hidden_columns = {"format TEXT", "writes INTEGER", "deletes INTEGER", "fills INTEGER",
                       "skipped INTEGER", "unreadable INTEGER", "guessed_sizes INTEGER",
                       "first_time NUMERIC", "last_time NUMERIC", "is_exact INTEGER", "sample REAL",
                       "sampled_keys INTEGER", "layout TEXT"},
    .state_size = sizeof(Summary),
    .start = start,
    .column = column,
};

int register_trace_stats(Connection *connection) {
    return table_register(connection, &function);
}
