/*   SELECT min(capacity) FROM lru_curve('requests') WHERE hit_rate >= 0.9;
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/source.h"
#include "base/memory.h"
#include "cache/curve.h"
#include "cache/sampling/curve.h"

#include <inttypes.h>

enum { SOURCE, CAPACITIES, WARMUP };
enum { CAPACITY, HITS, MISSES, HIT_RATE, IS_EXACT, HIT_RATE_ERROR };

typedef struct Points {
    Trace trace;
    Curve curve;          /* of a whole trace */
    SampledCurve sampled; /* or else of a sample */
    uint64_t accesses;
    Capacity *asked; /* a row for each of these, or if NULL for each of `rises` */
    uint32_t *rises; /* capacities for the trace's own keys, to be scaled up */
} Points;

static bool read_capacities(Call *call, Points *points, uint64_t *rows) {
    const ValueList *list = argument_list(call, CAPACITIES);
    if (!list || !(points->asked = memory_allocate(&call->job, list->count, sizeof(Capacity))))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (!value_capacity(&call->job, list->values[i], &points->asked[i]))
            return false;
        if (points->asked[i].in_bytes)
            return job_fail(&call->job,
                            "the curve counts entries, but capacity %s is in bytes; use lru_replay",
                            value_quote(list->values[i]).text);
    }
    *rows = list->count;
    return true;
}

static uint64_t hits_at(const Points *points, uint64_t capacity) {
    return points->trace.sample ? sampled_curve_hits(&points->sampled, capacity)
                                : curve_hits(&points->curve, capacity);
}

/* A sample says nothing of the smallest capacities, so they are left out. */
static bool find_rises(Job *job, Points *points, uint64_t *rows) {
    const Trace *trace = &points->trace;
    if (trace->sample && trace->keys.count < FEWEST_OBJECTS)
        return job_fail(job, "the sample has only %" PRIu32 " keys, too few for a curve; raise it",
                        trace->keys.count);
    points->rises = memory_resize(job, NULL, trace->keys.count, sizeof *points->rises);
    uint64_t most = 0;
    for (uint32_t capacity = trace->sample ? FEWEST_OBJECTS : 1;
         points->rises && capacity <= trace->keys.count; capacity++) {
        uint64_t hits = hits_at(points, trace_scale_up(trace, capacity));
        if (hits > most)
            points->rises[(*rows)++] = capacity;
        most = hits;
    }
    return points->rises;
}

static bool start(Call *call, void *state, uint64_t *rows) {
    Points *points = state;
    int64_t warmup = 0;
    Trace *trace = &points->trace;
    if ((argument_given(call, CAPACITIES) && !read_capacities(call, points, rows)) ||
        !argument_integer(call, WARMUP, 0, INT64_MAX, &warmup) ||
        !source_read(call, SOURCE, (Needs){.takes_sample = true}, trace))
        return false;
    /* A curve cannot count expiry, so it does without the TTLs that a web log's rules gave. */
    if (trace->rules ? trace->rules->gives_all_ttls : trace->reading.tally.server_lookups > 0)
        trace->ttls = NULL;
    if (!(trace->sample
              ? sampled_curve_compute(&call->job, trace, (uint64_t)warmup, &points->sampled)
              : curve_compute(&call->job, trace, (uint64_t)warmup, &points->curve)))
        return false;
    points->accesses = trace->reading.reads - min_u64((uint64_t)warmup, trace->reading.reads);
    if (!points->asked)
        return find_rises(&call->job, points, rows);
    for (uint64_t i = 0; i < *rows; i++)
        capacity_resolve(&points->asked[i], trace);
    return true;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Points *points = state;
    const Trace *trace = &points->trace;
    uint64_t capacity =
        points->asked ? points->asked[row].amount : trace_scale_up(trace, points->rises[row]);
    uint64_t hits = hits_at(points, capacity);
    switch (index) {
    case CAPACITY: return result_count(call, capacity);
    case HITS: return result_count(call, hits);
    case MISSES: return result_count(call, points->accesses - hits);
    case HIT_RATE: return result_rate(call, hits, points->accesses);
    case IS_EXACT: return result_integer(call, !trace->sample);
    default:
        return result_real(call,
                           trace->sample ? sampled_curve_error(&points->sampled, capacity) : 0);
    }
}

static const TableFunction function = {
    {"lru_curve", {"source", "capacities", "warmup"}, 1},
    {"capacity INTEGER", "hits INTEGER", "misses INTEGER", "hit_rate REAL"},
    .hidden_columns = {"is_exact INTEGER", "hit_rate_error REAL"},
    .state_size = sizeof(Points),
    .start = start,
    .column = column,
};

int register_lru_curve(Connection *connection) {
    return table_register(connection, &function);
}
