#include "source/keyspace/keyspace.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "trace/rearrange.h"

#include <inttypes.h>
#include <math.h>

enum { BANDS = 8, KEYS_PER_READ = 16, READS_MAX = 50000 };

/* Under LRU, the keys that were last used t seconds ago number, for each second, just as many as a
 * cache would miss if it kept keys for t seconds. So the census is cut into bands by idle time,
 * from the oldest, and each band's density is the miss rate of a cache that holds only the younger
 * ones. The result is the share of the reads that miss or fall in that band or an older one. */
static void find_shares(const Trace *trace, const Capture *capture, double shares[BANDS + 1]) {
    const double reads = capture->hits + capture->misses;
    const double per_second = capture->rate * reads / fmax(capture->end - capture->start, 1);
    const uint64_t count = capture->census_count;
    const bool has_idle_times =
        !capture_is_lfu(capture) && trace->times[count - 1] - trace->times[0] >= 2;
    shares[0] = capture->misses / reads;
    for (uint64_t band = 1; band < BANDS; band++) {
        const uint64_t first = count * (2 * band - 1) / (2 * BANDS),
                       last = count * (2 * band + 1) / (2 * BANDS);
        const double density =
            (double)(last - first) / fmax(trace->times[last] - trace->times[first], 0.5);
        const double evenly = shares[0] + (1 - shares[0]) * pow((double)band / BANDS, 3);
        shares[band] =
            fmin(fmax(has_idle_times ? density / per_second : evenly, shares[band - 1]), 1);
    }
    shares[BANDS] = 1;
}

/* A miss is a new key of the same family as a key of the census. */
static bool rename_as_new(Job *job, Trace *trace, uint32_t position, Buffer *name) {
    KeyFamilies *families = (KeyFamilies *)trace->key_families;
    const uint16_t family = families->family_of[trace->ids[position]];
    name->size = 0;
    buffer_printf(name, "%s#%016" PRIx32, families->each[family].name, position);
    trace->ids[position] = trace->keys.count;
    families->family_of[trace->keys.count] = family;
    return job_ok(job) && dictionary_append(job, &trace->keys, buffer_bytes(name), false);
}

bool census_make_up_reads(Job *job, Trace *trace) {
    Capture *capture = trace->reading.capture;
    KeyFamilies *families = (KeyFamilies *)trace->key_families;
    const uint32_t keys = capture->census_count;
    if (trace->reading.reads > 0 || keys < 10 * BANDS || keys != trace->count ||
        capture->hits + capture->misses == 0)
        return true;
    /* Few enough that a cold key is seldom drawn twice, or evicted by the misses. */
    const uint32_t reads = (uint32_t)min_u64(keys / KEYS_PER_READ, READS_MAX);
    double shares[BANDS + 1];
    find_shares(trace, capture, shares);
    uint32_t *positions = memory_resize(job, NULL, keys + reads, sizeof *positions);
    uint16_t *family_of =
        memory_resize(job, families->family_of, trace->keys.count + reads, sizeof *family_of);
    if (!positions || !family_of)
        return false;
    families->family_of = family_of;
    uint64_t random = 0;
    const double golden_ratio = 0.6180339887498949; /* its multiples spread evenly */
    for (uint32_t i = 0; i < keys + reads; i++) {
        uint64_t band = 0;
        while (band < BANDS - 1 && fmod(i * golden_ratio, 1) >= shares[band + 1])
            band++;
        positions[i] =
            i < keys ? i : (uint32_t)((band * keys + random_next(&random) % keys) / BANDS);
    }
    Buffer name = {.job = job};
    if (!trace_take_rows(job, trace, positions, keys + reads))
        return false;
    for (uint32_t i = keys; i < keys + reads; i++) {
        trace->ops[i] = OP_GET;
        trace->times[i] = capture->start;
        if (fmod(i * golden_ratio, 1) < shares[0] && !rename_as_new(job, trace, i, &name))
            return false;
    }
    memory_free(job, positions);
    capture->has_made_up_reads = true;
    capture->reads = reads / capture->rate;
    return trace_recount(job, trace);
}

/* The capture knows only the number of all reads. The other totals are the sample's, scaled up. */
static bool describe_sample(Job *job, Trace *trace, const Capture *capture) {
    Sample *sample = memory_allocate(job, 1, sizeof *sample);
    Milestone *milestones = memory_allocate(job, 3, sizeof *milestones);
    if (!sample || !milestones)
        return false;
    *sample = (Sample){capture->rate, capture->rate, milestones, 3};
    double *totals = milestones[2].totals;
    const double weight = 1 / capture->rate;
    for (uint32_t i = 0, next_id = 0; i < trace->count; i++) {
        const Op op = trace_op_at(trace, i);
        const double size = fmax((double)trace_size_at(trace, i), 0);
        SizeClass *class = &sample->size_classes[size_class_of((int64_t)size)];
        if (op == OP_GET || op == OP_SET)
            *class = (SizeClass){class->rows + weight, class->bytes + weight * size,
                                 fmax(class->largest, size),
                                 class->keys + weight * (trace->ids[i] == next_id)};
        next_id += trace->ids[i] == next_id;
        totals[op == OP_SET      ? TOTAL_WRITES
               : op == OP_DELETE ? TOTAL_DELETES
                                 : TOTAL_READS] += weight;
        totals[TOTAL_READ_BYTES] += op_is_read(op) ? weight * size : 0;
        totals[TOTAL_PASSES] += op == OP_PASS ? weight : 0;
    }
    const double reads = round(fmax(capture->reads > 0 ? capture->reads : totals[TOTAL_READS],
                                    (double)trace->reading.reads));
    totals[TOTAL_READ_BYTES] *= reads / fmax(totals[TOTAL_READS], 1);
    totals[TOTAL_PASSES] = fmin(totals[TOTAL_PASSES], reads);
    totals[TOTAL_READS] = reads;
    milestones[1].position = capture->census_count;
    milestones[1].totals[TOTAL_WRITES] = weight * capture->census_count;
    milestones[2].position = trace->count;
    trace_set_sample(trace, sample);
    return true;
}

/* Redis also counts lookups that are no reads, such as EXISTS and those of a queue's scripts. Where
 * there are many, or the capture lacks its counters, the requests themselves tell better. */
static double observed_hit_rate(const Trace *trace, const Capture *capture) {
    const double lookups = capture->hits + capture->misses;
    if (lookups > 0 &&
        (capture->has_made_up_reads || fabs(lookups - capture->reads) <= lookups / 20))
        return capture->hits / lookups;
    double reads = 0, hits = 0;
    for (size_t i = 0; i < trace->key_families->count; i++) {
        reads += (double)trace->key_families->each[i].reads;
        hits += (double)trace->key_families->each[i].hits;
    }
    const double all_reads = fmax((double)trace->reading.reads, 1);
    return fmax(1 - (reads - hits) / capture->rate / all_reads, 0);
}

bool census_finish(Job *job, Trace *trace) {
    const Capture *capture = trace->reading.capture;
    if (capture->rate < 1 && !describe_sample(job, trace, capture))
        return false;
    Reading *reading = &trace->reading;
    if (trace->key_families) {
        reading->tally.server_lookups = reading->reads;
        reading->tally.server_hits =
            round_to_count((double)reading->reads * observed_hit_rate(trace, capture));
    }
    reading->writes -= min_u64(reading->writes, trace_scale_up(trace, capture->census_count));
    if (trace->count > 0) {
        reading->first_time = capture->start;
        reading->last_time = fmax(fmax(capture->end, capture->start), reading->last_time);
    }
    return true;
}
