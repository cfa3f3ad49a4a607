#include "source/missing.h"

#include "base/memory.h"

static bool describes_object(Op op) {
    return op != OP_PASS && op != OP_DELETE;
}

/* One column of 8-byte values, sizes or TTLs, compared as bits. */
typedef struct Values {
    uint8_t *data;
    uint64_t unknown;
} Values;

enum { VALUE_SIZE = 8 };

/* Gives each unknown value its key's nearest known one before it, or with `is_backward` after it.
 * Counts those that are still unknown. */
static bool spread(Job *job, const Trace *trace, Values values, bool is_backward, uint64_t *left) {
    uint64_t *known = memory_resize(job, NULL, trace->keys.count, sizeof *known);
    if (!known)
        return false;
    for (KeyId id = 0; id < trace->keys.count; id++)
        known[id] = values.unknown;
    uint64_t unknowns = 0;
    for (uint32_t step = 0; step < trace->count; step++) {
        size_t i = is_backward ? trace->count - 1 - step : step;
        if (describes_object(trace_op_at(trace, (uint32_t)i))) {
            uint64_t value;
            memcpy(&value, values.data + i * VALUE_SIZE, VALUE_SIZE);
            uint64_t *latest = &known[trace->ids[i]];
            *latest = value = value == values.unknown ? *latest : value;
            memcpy(values.data + i * VALUE_SIZE, &value, VALUE_SIZE);
            unknowns += value == values.unknown;
        }
        if (!job_step(job, step))
            return false;
    }
    memory_free(job, known);
    *left = unknowns;
    return true;
}

/* After the pass forward, only rows before their key's first known value are still unknown. */
static bool spread_both_ways(Job *job, const Trace *trace, void *column, const void *unknown,
                             uint64_t *left) {
    Values values = {column};
    memcpy(&values.unknown, unknown, VALUE_SIZE);
    return spread(job, trace, values, false, left) &&
           (*left == 0 || spread(job, trace, values, true, left));
}

static bool mark_missing_sizes(Job *job, Trace *trace) {
    uint8_t *bits = trace->filled_sizes = memory_allocate(job, trace->count / 8 + 1, 1);
    for (uint32_t i = 0; bits && i < trace->count && job_step(job, i); i++)
        bits[i / 8] |= (uint8_t)((trace->sizes[i] == ABSENT) << i % 8);
    return job_ok(job);
}

static bool fill_sizes(Job *job, Trace *trace) {
    static const int64_t unknown = ABSENT;
    int64_t *sizes = trace->sizes;
    if (!trace->ops && trace_has_sound_sizes(trace))
        return true;
    Uint128 sum = 0;
    uint64_t sized = 0;
    uint64_t lacking = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        Op op = trace_op_at(trace, i);
        if (!describes_object(op)) {
            sizes[i] = op == OP_PASS && sizes[i] > 0 ? sizes[i] : 0;
        } else {
            bool is_sized = sizes[i] != ABSENT;
            sum += is_sized ? (uint64_t)sizes[i] : 0;
            sized += is_sized;
            lacking += !is_sized;
        }
        if (!job_step(job, i))
            return false;
    }
    if (lacking > 0 && sized == 0) {
        memory_free(job, sizes);
        trace->sizes = NULL;
        return true;
    }
    if (lacking > 0 && !(mark_missing_sizes(job, trace) &&
                         spread_both_ways(job, trace, sizes, &unknown, &lacking)))
        return false;
    uint64_t mean = trace->sample ? round_to_count(sample_mean_size(trace->sample))
                                  : (uint64_t)(sum / max_u64(sized, 1));
    for (uint32_t i = 0; lacking > 0 && i < trace->count; i++) {
        if (sizes[i] == ABSENT) {
            sizes[i] = (int64_t)mean;
            trace->reading.guessed_sizes += trace_op_at(trace, i) != OP_FILL;
        }
        if (!job_step(job, i))
            return false;
    }
    return true;
}

/* A write that keeps its key's expiry gets the time that is left. Once none is left, the key must
 * have been stored again since, and is taken to have its latest TTL in full. */
static bool resolve_kept_ttls(Job *job, Trace *trace) {
    struct {
        double ttl, expiry;
    } *latest = NULL;
    uint32_t first = 0;
    while (first < trace->count && trace->ttls[first] != TTL_KEPT)
        first++;
    if (first < trace->count)
        latest = memory_allocate(job, trace->keys.count, sizeof *latest);
    for (uint32_t i = 0; latest && i < trace->count && job_step(job, i); i++) {
        const KeyId id = trace->ids[i];
        const Op op = trace_op_at(trace, i);
        const double now = trace_time_at(trace, i);
        double *ttl = &trace->ttls[i];
        if (*ttl == TTL_KEPT)
            *ttl = latest[id].expiry > now ? latest[id].expiry - now : latest[id].ttl;
        else if (op == OP_SET || op == OP_FILL)
            latest[id].ttl = *ttl;
        if (op == OP_SET || op == OP_FILL)
            latest[id].expiry = *ttl > 0 ? now + *ttl : ABSENT;
    }
    memory_free(job, latest);
    return job_ok(job);
}

/* A TTL of 0 is unknown on a get, but on a set or a fill it says that the key has none. */
static bool fill_ttls(Job *job, Trace *trace) {
    static const double unknown = ABSENT;
    double *ttls = trace->ttls;
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        Op op = trace_op_at(trace, i);
        ttls[i] = !describes_object(op) ? 0 : op == OP_GET && ttls[i] == 0 ? unknown : ttls[i];
    }
    uint64_t lacking;
    if (!job_ok(job) || !spread_both_ways(job, trace, ttls, &unknown, &lacking))
        return false;
    for (uint32_t i = 0; lacking > 0 && i < trace->count && job_step(job, i); i++)
        ttls[i] = ttls[i] > 0 ? ttls[i] : 0;
    return job_ok(job);
}

bool missing_sizes_refill(Job *job, Trace *trace) {
    if (!trace->filled_sizes)
        return true;
    int64_t *sizes = memory_resize(job, NULL, trace->count, sizeof *sizes);
    for (uint32_t i = 0; sizes && i < trace->count && job_step(job, i); i++)
        sizes[i] = trace_size_is_filled(trace, i) ? ABSENT : trace->sizes[i];
    trace->sizes = sizes;
    trace->reading.guessed_sizes = 0;
    return job_ok(job) && fill_sizes(job, trace);
}

bool missing_values_fill(Job *job, Trace *trace) {
    job_stage(job, "filling in sizes and TTLs", 0);
    return (!trace->sizes || fill_sizes(job, trace)) &&
           (!trace->ttls || trace->rules ||
            (resolve_kept_ttls(job, trace) && fill_ttls(job, trace)));
}
