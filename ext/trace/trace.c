#include "trace/trace.h"

#include "base/memory.h"
#include "trace/sort.h"

#include <inttypes.h>
#include <math.h>

/* The passes below take a stride of rows at a time, so that their inner loops hold no call. */
static uint32_t stride_end(const Trace *trace, uint64_t start) {
    return (uint32_t)min_u64(start + JOB_STRIDE, trace->count);
}

static void count_ops(const uint8_t *ops, uint32_t start, uint32_t end, Reading *reading) {
    uint32_t writes = 0;
    uint32_t deletes = 0;
    uint32_t fills = 0;
    for (uint32_t i = start; i < end; i++) {
        writes += ops[i] == OP_SET;
        deletes += ops[i] == OP_DELETE;
        fills += ops[i] == OP_FILL;
    }
    reading->writes += writes;
    reading->deletes += deletes;
    reading->fills += fills;
    reading->reads -= writes + deletes + fills;
}

/* `*previous` is the time of the last row that had one. */
static void survey_times(const double *times, uint32_t start, uint32_t end, double *previous,
                         Reading *reading) {
    double last = *previous;
    for (uint32_t i = start; i < end; i++) {
        double time = times[i];
        if (time >= last && last != ABSENT) {
            last = time;
            continue;
        }
        if (time == ABSENT) {
            reading->untimed_rows++;
            continue;
        }
        /* A rising run starts here, and only the ends of runs can be the least or the greatest. */
        if (last != ABSENT && reading->caveats.backward_rows++ == 0)
            reading->caveats.backward_row = i + 1;
        if (last == ABSENT || time < reading->first_time)
            reading->first_time = time;
        reading->last_time = last > reading->last_time ? last : reading->last_time;
        last = time;
    }
    reading->last_time = last > reading->last_time ? last : reading->last_time;
    *previous = last;
}

bool trace_recount(Job *job, Trace *trace) {
    Reading *reading = &trace->reading;
    reading->reads = trace->count;
    reading->writes = reading->deletes = reading->fills = 0;
    count_ops(trace->ops, 0, trace->count, reading);
    return job_advance(job, 0);
}

bool trace_survey(Job *job, Trace *trace) {
    Reading *reading = &trace->reading;
    reading->reads = trace->count;
    reading->writes = reading->deletes = reading->fills = 0;
    reading->first_time = reading->last_time = ABSENT;
    reading->untimed_rows = trace->times ? 0 : trace->count;
    reading->caveats.backward_rows = reading->caveats.backward_row = 0;
    double previous = ABSENT;
    for (uint64_t start = 0; start < trace->count; start += JOB_STRIDE) {
        if (start > 0 && !job_advance(job, 0))
            return false;
        if (trace->ops)
            count_ops(trace->ops, (uint32_t)start, stride_end(trace, start), reading);
        if (trace->times)
            survey_times(trace->times, (uint32_t)start, stride_end(trace, start), &previous,
                         reading);
    }
    return true;
}

/* Rows are strays if they are at most a twentieth of all, and the gap before them adds 50 times
 * more to the period than they add to the rows. In traffic of any steady rate, the odds of such a
 * gap are about e^-50. Gaps that are short in themselves, or beside the period, do no harm. */
static bool is_stray_gap(double gap, double period, double rows_beyond, double rows) {
    return gap > 10 && gap > period / 20 && gap / period > 50 * rows_beyond / rows;
}

/* Walks outwards through the last twentieth of the sorted `times`, in the direction of `step`, and
 * moves `*end` in to the first stray gap. In a sample, `*end` may lie beyond the last row. */
static void trim_end(const double *times, int64_t count, int64_t step, double *end,
                     uint64_t *strays) {
    const int64_t margin = count / 20;
    const double period = times[count - 1 - margin] - times[margin];
    const double *time = times + (step > 0 ? count - 1 - margin : margin);
    for (int64_t beyond = margin; beyond >= 0 && margin > 0 && period > 0; beyond--, time += step) {
        uint64_t rows = max_u64((uint64_t)beyond, 1);
        double gap = fabs((beyond > 0 ? time[step] : *end) - *time);
        if (is_stray_gap(gap, period, (double)rows, (double)count)) {
            *end = *time;
            *strays += rows;
            return;
        }
    }
}

bool trace_trim_period(Job *job, Trace *trace) {
    Reading *reading = &trace->reading;
    if (!trace->times || reading->untimed_rows > 0 || trace->count == 0)
        return true;
    double *sorted = NULL;
    if (reading->caveats.backward_rows > 0) {
        uint32_t *positions = sort_positions(job, trace->count);
        sorted = positions ? memory_resize(job, NULL, trace->count, sizeof *sorted) : NULL;
        if (!sorted ||
            !sort_by_key(job, memcpy(sorted, trace->times, trace->count * sizeof *sorted),
                         positions, trace->count))
            return false;
        memory_free(job, positions);
    }
    const double *times = sorted ? sorted : trace->times;
    trim_end(times, trace->count, -1, &reading->first_time, &reading->caveats.stray_times);
    trim_end(times, trace->count, 1, &reading->last_time, &reading->caveats.stray_times);
    memory_free(job, sorted);
    return true;
}

void trace_set_sample(Trace *trace, const Sample *sample) {
    const double *totals = sample_end(sample)->totals;
    trace->sample = sample;
    trace->reading.reads = round_to_count(totals[TOTAL_READS]);
    trace->reading.writes = round_to_count(totals[TOTAL_WRITES]);
    trace->reading.deletes = round_to_count(totals[TOTAL_DELETES]);
}

static bool refuse_absent(Job *job, uint32_t position, const char *what, const char *expectation) {
    return job_fail(job, "row %" PRIu32 " of the trace has no usable %s; it must be %s from 0 up",
                    position + 1, what, expectation);
}

/* The halves are added apart, so that nothing overflows and the loop is vectorised. */
bool trace_has_sound_sizes(const Trace *trace) {
    const int64_t *sizes = trace->sizes;
    uint64_t lows = 0, highs = 0;
    for (size_t i = 0, count = sizes ? trace->count : 0; i < count; i++) {
        lows += (uint32_t)sizes[i];
        highs += (uint64_t)sizes[i] >> 32; /* an absent size alone makes the sum too large */
    }
    return (sizes || trace->count == 0) && ((Uint128)highs << 32) + lows <= INT64_MAX;
}

static bool check_sizes(Job *job, const Trace *trace) {
    if (trace_has_sound_sizes(trace))
        return true;
    for (uint32_t i = 0; i < trace->count; i++)
        if (trace_size_at(trace, i) < 0)
            return refuse_absent(job, i, "size", "a whole number of bytes");
    return trace_refuse_total_size(job);
}

bool trace_check_needs(Job *job, const Trace *trace, Needs needs) {
    if (trace->sample && !needs.takes_sample)
        return trace_refuse_sample(job);
    if (needs.size == NEED_REQUIRED && !check_sizes(job, trace))
        return false;
    for (uint32_t i = 0;
         needs.time == NEED_REQUIRED && trace->reading.untimed_rows > 0 && i < trace->count; i++)
        if (trace_time_at(trace, i) < 0)
            return refuse_absent(job, i, "time", "a number of seconds");
    return true;
}

/* Frees a column in which every item is the same as `blank`. */
static void *drop_if_blank(Job *job, void *column, uint32_t count, const void *blank, size_t size) {
    const uint8_t *items = column;
    bool is_blank =
        column && (count == 0 || (memcmp(items, blank, size) == 0 &&
                                  memcmp(items, items + size, (count - 1) * size) == 0));
    if (!is_blank)
        return column;
    memory_free(job, column);
    return NULL;
}

void trace_drop_blank_columns(Job *job, Trace *trace) {
    const Access blank = access_blank();
    const uint8_t get = OP_GET;
    uint32_t count = trace->count;
    trace->ops = drop_if_blank(job, trace->ops, count, &get, sizeof get);
    trace->ttls = drop_if_blank(job, trace->ttls, count, &blank.ttl, sizeof blank.ttl);
    trace->costs = drop_if_blank(job, trace->costs, count, &blank.cost, sizeof blank.cost);
}

uint32_t *trace_allocate_unset(Job *job, const Trace *trace) {
    uint32_t *array = memory_resize(job, NULL, trace->keys.count, sizeof *array);
    return array ? memset(array, 0xff, trace->keys.count * sizeof *array) : NULL;
}

double trace_block_tokens(const Trace *trace) {
    double most = 1;
    for (uint32_t i = 0; trace->costs && i < trace->count; i++)
        most = trace->costs[i] > most ? trace->costs[i] : most;
    return most;
}

uint32_t *trace_key_sizes(Job *job, const Trace *trace) {
    uint32_t *sizes = memory_resize(job, NULL, trace->keys.count, sizeof *sizes);
    for (KeyId id = 0; sizes && id < trace->keys.count; id++)
        sizes[id] = (uint32_t)dictionary_key(&trace->keys, id).size;
    for (uint32_t i = 0; sizes && trace->key_sizes && i < trace->count; i++)
        if (trace->key_sizes[i] > 0)
            sizes[trace->ids[i]] = trace->key_sizes[i];
    return sizes;
}

bool trace_link_future(Job *job, Trace *trace) {
    if (trace->next)
        return true;
    uint32_t *upcoming = trace_allocate_unset(job, trace);
    uint32_t *next = memory_resize(job, NULL, trace->count, sizeof *next);
    if (!upcoming || !next)
        return false;
    job_stage(job, "looking ahead", trace->count);
    for (uint32_t i = trace->count; i-- > 0;) {
        next[i] = upcoming[trace->ids[i]];
        upcoming[trace->ids[i]] = i;
        if (!job_step(job, i))
            return false;
    }
    memory_free(job, upcoming);
    trace->next = next;
    return true;
}
