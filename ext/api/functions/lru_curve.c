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

enum { SOURCE, CAPACITIES, WARMUP };
enum { CAPACITY, HITS, MISSES, HIT_RATE };

typedef struct Points {
    Curve curve;
    Capacity *asked; /* a row for each of these, or if NULL for each of `rises` */
    uint32_t *rises;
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

static bool find_rises(Job *job, Points *points, uint64_t *rows) {
    const Curve *curve = &points->curve;
    points->rises = memory_resize(job, NULL, curve->largest, sizeof *points->rises);
    for (uint32_t capacity = 1; points->rises && capacity <= curve->largest; capacity++)
        if (curve->hits[capacity] > curve->hits[capacity - 1])
            points->rises[(*rows)++] = capacity;
    return points->rises;
}

static bool start(Call *call, void *state, uint64_t *rows) {
    Points *points = state;
    int64_t warmup = 0;
    Trace trace;
    if ((argument_given(call, CAPACITIES) && !read_capacities(call, points, rows)) ||
        !argument_integer(call, WARMUP, 0, INT64_MAX, &warmup) ||
        !source_read(call, SOURCE, (Needs){0}, &trace) ||
        !curve_compute(&call->job, &trace, (uint64_t)warmup, &points->curve))
        return false;
    if (!points->asked)
        return find_rises(&call->job, points, rows);
    for (uint64_t i = 0; i < *rows; i++)
        capacity_resolve(&points->asked[i], &trace);
    return true;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Points *points = state;
    uint64_t capacity = points->asked ? points->asked[row].amount : points->rises[row];
    uint64_t hits = curve_hits(&points->curve, capacity);
    switch (index) {
    case CAPACITY: return result_count(call, capacity);
    case HITS: return result_count(call, hits);
    case MISSES: return result_count(call, points->curve.accesses - hits);
    default: return result_rate(call, hits, points->curve.accesses);
    }
}

static const TableFunction function = {
    {"lru_curve", {"source", "capacities", "warmup"}, 1},
    {"capacity INTEGER", "hits INTEGER", "misses INTEGER", "hit_rate REAL"},
    .state_size = sizeof(Points),
    .start = start,
    .column = column,
};

int register_lru_curve(Connection *connection) {
    return table_register(connection, &function);
}
