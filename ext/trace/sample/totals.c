#include "trace/sample/totals.h"

#include "base/memory.h"
#include "hll/estimate.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_STRIDE = 64 };

SampleTotals *sample_totals_start(Job *job) {
    SampleTotals *totals = memory_allocate(job, 1, sizeof *totals);
    if (!totals)
        return NULL;
    totals->stride = FIRST_STRIDE;
    totals->first_time = totals->shortest_ttl = INFINITY;
    totals->last_time = ABSENT;
    return totals;
}

void sample_totals_count_keys(SampleTotals *totals) {
    const size_t count = totals->hash_count;
    for (size_t i = 0; i < count; i++)
        registers_add(totals->keys, KEYS_PRECISION, totals->hashes[i]);
    totals->hash_count = 0;
}

void sample_totals_add_rare(SampleTotals *totals, const Access *access) {
    double *sums = totals->current.totals;
    double pass_bytes = access->op == OP_PASS && access->size > 0 ? (double)access->size : 0;
    sums[TOTAL_PASSES] += access->op == OP_PASS;
    sums[TOTAL_WRITES] += access->op == OP_SET;
    sums[TOTAL_DELETES] += access->op == OP_DELETE;
    sums[TOTAL_READ_BYTES] += pass_bytes;
    sums[TOTAL_PASS_BYTES] += pass_bytes;
    totals->fills += access->op == OP_FILL;
}

static Stretch join(const Stretch *earlier, Stretch later) {
    for (Total total = 0; total < TOTAL_COUNT; total++)
        later.totals[total] += earlier->totals[total];
    later.unsized_gets += earlier->unsized_gets;
    return later;
}

void sample_totals_end_stretch(SampleTotals *totals, uint32_t rows) {
    Stretch *stretches = totals->stretches;
    totals->current.end = rows;
    stretches[totals->count++] = totals->current;
    totals->current = (Stretch){0};
    if (totals->count < MILESTONES_MAX - 2)
        return;
    totals->count /= 2;
    totals->stride *= 2;
    for (size_t i = 0; i < totals->count; i++)
        stretches[i] = join(&stretches[2 * i], stretches[2 * i + 1]);
}

void sample_totals_thin(SampleTotals *totals, const Trace *rows, const bool *keeps) {
    uint32_t position = 0;
    uint32_t kept = 0;
    for (size_t i = 0; i < totals->count; i++) {
        for (; position < totals->stretches[i].end; position++)
            kept += keeps[rows->ids[position]];
        totals->stretches[i].end = kept;
    }
}

static int compare_stretches(const void *left, const void *right) {
    const Stretch *a = left;
    const Stretch *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* Puts the stretches in the order of replay, and returns how many had run backwards. */
static size_t order_stretches(SampleTotals *totals, bool by_time) {
    size_t backward = 0;
    for (size_t i = 0; i < totals->count; i++) {
        Stretch *stretch = &totals->stretches[i];
        stretch->time = by_time ? stretch->time : 0;
        backward += i > 0 && stretch->time < stretch[-1].time;
    }
    if (backward > 0)
        qsort(totals->stretches, totals->count, sizeof(Stretch), compare_stretches);
    return backward;
}

/* The first stretch that ends after a row of this time and position, or else the count of them. */
static size_t find_stretch(const SampleTotals *totals, double time, uint32_t position) {
    size_t low = 0;
    for (size_t high = totals->count; low < high;) {
        size_t middle = (low + high) / 2;
        const Stretch *stretch = &totals->stretches[middle];
        if (stretch->time > time || (stretch->time == time && stretch->end > position))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool place_milestones(Job *job, SampleTotals *totals, bool by_time, const Trace *trace,
                             Sample *sample) {
    /* Each stretch that is out of order may straddle any milestone, and counts wholly on one side.
     */
    sample->milestone_error =
        round(totals->stride * sqrt((double)order_stretches(totals, by_time)));
    sample->milestone_count = totals->count + 2;
    Milestone *milestones = memory_allocate(job, sample->milestone_count, sizeof *milestones);
    for (uint32_t i = 0; milestones && i < trace->count && job_step(job, i); i++)
        if (trace_op_at(trace, i) != OP_FILL)
            milestones[1 + find_stretch(totals, by_time ? trace->times[i] : 0, i)].position++;
    if (!milestones || !job_ok(job))
        return false;
    double mean_size = sample_mean_size(sample);
    totals->stretches[totals->count] = totals->current;
    for (size_t i = 0; i <= totals->count; i++) {
        Stretch *stretch = &totals->stretches[i];
        stretch->totals[TOTAL_READ_BYTES] += stretch->unsized_gets * mean_size;
        for (Total total = 0; total < TOTAL_COUNT; total++)
            milestones[i + 1].totals[total] = milestones[i].totals[total] + stretch->totals[total];
        milestones[i + 1].position += milestones[i].position;
    }
    sample->milestones = milestones;
    return true;
}

/* The sample and the HyperLogLog each tell how many keys the source has. Each estimate counts in
 * inverse proportion to its variance. */
static double find_scale(const SampleTotals *totals, double rate, double kept) {
    if (kept == 0)
        return rate;
    double counted = hll_estimate_registers(totals->keys, KEYS_PRECISION, HLL_BEST);
    double count_variance = pow(hll_standard_error(KEYS_PRECISION), 2);
    double sample_variance = (1 - rate) / kept;
    double keys = (counted * sample_variance + kept / rate * count_variance) /
                  (sample_variance + count_variance);
    return fmax(kept / fmax(round(keys), kept + 1), SAMPLE_RATE_MIN);
}

bool sample_totals_finish(Job *job, SampleTotals *totals, double rate, bool by_time, Trace *trace) {
    Sample *sample = memory_allocate(job, 1, sizeof *sample);
    if (!sample)
        return false;
    sample_totals_count_keys(totals);
    sample->rate = rate;
    sample->scale = find_scale(totals, rate, trace->keys.count);
    sample->shortest_ttl = isfinite(totals->shortest_ttl) ? totals->shortest_ttl : 0;
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        SizeClass *class = &sample->size_classes[i];
        double keys =
            hll_estimate_registers(totals->size_class_keys[i], SIZE_CLASS_PRECISION, HLL_BEST);
        *class = totals->size_classes[i];
        class->keys = fmin(round(keys), class->rows);
    }
    if (!place_milestones(job, totals, by_time, trace, sample))
        return false;
    trace_set_sample(trace, sample);
    trace->reading.fills = totals->fills;
    if (trace->times) {
        trace->reading.first_time = totals->first_time;
        trace->reading.last_time = totals->last_time;
    }
    memory_free(job, totals);
    return true;
}
