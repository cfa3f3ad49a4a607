/* A key is kept if its hash, as a fraction of 2^64, is below the rate. So the keys of a lower rate
 * are among those of a higher one, and an automatic rate can be halved at any row, with the same
 * result as if it had been that low from the start.
 *
 * Every row, kept or not, is also added to the totals of the whole source. */
#include "trace/sample/sampler.h"

#include "base/hash.h"
#include "base/memory.h"
#include "hll/estimate.h"
#include "hll/registers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The totals of a run of consecutive rows of the source. Each becomes a Milestone. */
typedef struct Stretch {
    double totals[TOTAL_COUNT];
    double unsized_gets;
    double time;  /* of its last read */
    uint32_t end; /* the number of rows that the sample had when it ended */
} Stretch;

/* The precisions of the HyperLogLogs that count keys: to 0.2% in all, and to 7% in a size class. */
enum { KEYS_PRECISION = 18, SIZE_CLASS_PRECISION = 8 };

enum { HASH_GROUP = 256 };

typedef struct SourceTotals {
    Stretch current;
    double stride; /* the reads in a stretch, which double whenever `stretches` is full */
    uint64_t fills;
    double first_time, last_time, shortest_ttl;
    SizeClass size_classes[SIZE_CLASS_COUNT];
    uint8_t size_class_keys[SIZE_CLASS_COUNT][1 << SIZE_CLASS_PRECISION];
    uint8_t keys[1 << KEYS_PRECISION];
    uint64_t hashes[HASH_GROUP]; /* added to `keys` in groups, so that the cache misses overlap */
    size_t hash_count;
    size_t count;
    Stretch stretches[MILESTONES_MAX];
} SourceTotals;

enum { FIRST_STRIDE = 64 };

static SourceTotals *totals_start(Job *job) {
    SourceTotals *totals = memory_allocate(job, 1, sizeof *totals);
    if (!totals)
        return NULL;
    totals->stride = FIRST_STRIDE;
    totals->first_time = totals->shortest_ttl = INFINITY;
    totals->last_time = ABSENT;
    return totals;
}

static void totals_count_keys(SourceTotals *totals) {
    const size_t count = totals->hash_count;
    for (size_t i = 0; i < count; i++)
        registers_add(totals->keys, KEYS_PRECISION, totals->hashes[i]);
    totals->hash_count = 0;
}

__attribute__((noinline)) static void totals_add_other(SourceTotals *totals, const Access *access) {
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

static void totals_end_stretch(SourceTotals *totals, uint32_t rows) {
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

/* `hash` is the key's, and `rows` is how many the sample has, with this one if it is kept. */
ALWAYS_INLINE void totals_add(SourceTotals *totals, const Access *access, uint64_t hash,
                              uint32_t rows) {
    Stretch *stretch = &totals->current;
    totals->hashes[totals->hash_count++] = hash;
    if (totals->hash_count == HASH_GROUP)
        totals_count_keys(totals);
    if (access->time > totals->last_time)
        totals->last_time = access->time;
    if (access->time < totals->first_time && access->time >= 0)
        totals->first_time = access->time;
    if (access->ttl > 0 && access->ttl < totals->shortest_ttl)
        totals->shortest_ttl = access->ttl;
    if (access->size >= 0 && access->op != OP_PASS && access->op != OP_DELETE) {
        size_t index = size_class_of(access->size);
        SizeClass *class = &totals->size_classes[index];
        double size = (double)access->size;
        class->rows++;
        class->bytes += size;
        class->largest = size > class->largest ? size : class->largest;
        registers_add(totals->size_class_keys[index], SIZE_CLASS_PRECISION, hash);
    }
    if (access->op != OP_GET)
        totals_add_other(totals, access);
    else if (access->size >= 0)
        stretch->totals[TOTAL_READ_BYTES] += (double)access->size;
    else
        stretch->unsized_gets++;
    if (!op_is_read(access->op))
        return;
    stretch->time = access->time;
    if (++stretch->totals[TOTAL_READS] == totals->stride)
        totals_end_stretch(totals, rows);
}

/* Renumbers the stretches' ends, when the sample is about to keep only the ids marked in `keeps`.
 */
static void totals_thin(SourceTotals *totals, const Trace *rows, const bool *keeps) {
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
static size_t order_stretches(SourceTotals *totals, bool by_time) {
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
static size_t find_stretch(const SourceTotals *totals, double time, uint32_t position) {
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

static bool place_milestones(Job *job, SourceTotals *totals, bool by_time, const Trace *trace,
                             Sample *sample) {
    /* A stretch that was out of order may span any milestone, yet is counted on one side of it. */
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

/* The share of the source's keys that were kept. The sample and the HyperLogLog each estimate how
 * many keys the source has, and the two are averaged with weights inverse to their variances. */
static double find_scale(const SourceTotals *totals, double rate, double kept) {
    if (kept == 0)
        return rate;
    double counted = hll_estimate_registers(totals->keys, KEYS_PRECISION, HLL_BEST);
    double count_variance = pow(hll_standard_error(KEYS_PRECISION), 2);
    double sample_variance = (1 - rate) / kept;
    double keys = (counted * sample_variance + kept / rate * count_variance) /
                  (sample_variance + count_variance);
    return fmax(kept / fmax(round(keys), kept + 1), SAMPLE_RATE_MIN);
}

/* Frees the totals, and gives a surveyed trace its `sample` and the whole source's `reading`. The
 * rows are still as read: they have yet to lose their fills and, with `by_time`, to be sorted. */
static bool totals_finish(Job *job, SourceTotals *totals, double rate, bool by_time, Trace *trace) {
    Sample *sample = memory_allocate(job, 1, sizeof *sample);
    if (!sample)
        return false;
    totals_count_keys(totals);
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

enum {
    /* The bytes that a key takes besides its text, in the dictionary or later in a replay. */
    KEY_OVERHEAD = 112,

    /* A quarter of the budget, up to 96 MiB, is left for buffers. */
    RESERVE_DIVISOR = 4,
    RESERVE_MAX = 96 << 20,
    THREADED_BUDGET_MIN = 128 << 20, /* below it, a second thread's batches would not fit */

    FULL_DIVISOR = 64, /* the rate is halved when less than 1/64 of the allowance is left */
};

struct Sampler {
    Job *job;
    TraceBuilder *builder;
    double rate;
    uint64_t salt, greatest_hash;
    uint32_t rows;        /* that are kept */
    uint64_t dropped;     /* rows, as they came */
    SourceTotals *totals; /* NULL while the rate is 1 */

    /* For an automatic rate. Sizes are in bytes. */
    bool is_auto;
    uint64_t copies; /* of its rows and keys that a trace needs room for */
    uint64_t allowance;
    uint64_t row_size;
    uint64_t room; /* left of the allowance at worst, if each row since find_room() was a new key */
};

static uint64_t salt_of(const Sampling *sampling) {
    return hash_mix(sampling->seed + 1);
}

static inline uint64_t hash_of(uint64_t salt, Bytes key) {
    return hash_mix(hash_xxh3(key) ^ salt);
}

static uint64_t greatest_hash_at(double rate) {
    return rate < 1 ? (uint64_t)(rate * 0x1p64) : UINT64_MAX;
}

bool sampling_keeps(const Sampling *sampling, Bytes key) {
    return !sampling_is_fixed(sampling) ||
           hash_of(salt_of(sampling), key) <= greatest_hash_at(sampling->rate);
}

Sampler *sampler_start(Job *job, const Sampling *sampling, Needs needs, TraceBuilder *builder) {
    Sampler *sampler = memory_allocate(job, 1, sizeof *sampler);
    if (!sampler)
        return NULL;
    double rate = sampling->is_auto ? 1 : sampling->rate;
    uint64_t budget = job->host->memory;
    uint64_t unused = budget - min_u64(job->root->memory_used, budget);
    uint64_t reserve =
        min_u64(unused / RESERVE_DIVISOR, RESERVE_MAX) + min_u64(unused / 2, sizeof(SourceTotals));
    /* Arrays grow by doubling. Once they are trimmed, sorting and replays have the spare half. */
    *sampler = (Sampler){job,
                         builder,
                         rate,
                         salt_of(sampling),
                         greatest_hash_at(rate),
                         .totals = rate < 1 ? totals_start(job) : NULL,
                         .is_auto = sampling->is_auto,
                         .copies = 2U + needs.copies,
                         .allowance = unused - reserve};
    if (budget < THREADED_BUDGET_MIN)
        trace_builder_keep_to_one_thread(builder);
    return job_ok(job) ? sampler : NULL;
}

static uint64_t footprint(const Sampler *sampler, uint64_t rows, uint64_t keys,
                          uint64_t key_bytes) {
    return sampler->copies * (rows * sampler->row_size + key_bytes) + keys * KEY_OVERHEAD;
}

/* While the rate is 1 no key is hashed, so the totals must catch up at the first halving. */
static bool count_rows_so_far(Sampler *sampler, const Trace *rows) {
    sampler->totals = totals_start(sampler->job);
    for (uint32_t i = 0; sampler->totals && i < rows->count && job_step(sampler->job, i); i++) {
        Access access = trace_access_at(rows, i);
        totals_add(sampler->totals, &access, hash_of(sampler->salt, access.key), i + 1);
    }
    return job_ok(sampler->job);
}

static bool halve_rate(Sampler *sampler, const Trace *rows) {
    Job *job = sampler->job;
    if (sampler->rate / 2 < SAMPLE_RATE_MIN)
        return job_fail(job,
                        "no sample fits the memory budget of %" PRIu64 " bytes; raise it with %s",
                        job->host->memory, job_memory_remedy(job));
    bool *keeps = memory_resize(job, NULL, rows->keys.count, sizeof *keeps);
    if (!keeps || (!sampler->totals && !count_rows_so_far(sampler, rows)))
        return false;
    sampler->rate /= 2;
    sampler->greatest_hash = greatest_hash_at(sampler->rate);
    for (KeyId id = 0; id < rows->keys.count; id++) {
        Bytes key = dictionary_key(&rows->keys, id);
        keeps[id] = hash_of(sampler->salt, key) <= sampler->greatest_hash;
        if (!job_step(job, id))
            return false;
    }
    totals_thin(sampler->totals, rows, keeps);
    bool is_thinned = trace_builder_thin(sampler->builder, keeps);
    memory_free(job, keeps);
    return is_thinned;
}

/* Measures the memory that the rows take, and halves the rate until `wanted` more bytes fit. */
static bool find_room(Sampler *sampler, uint64_t wanted) {
    for (Trace rows; trace_builder_pause(sampler->builder, &rows);) {
        uint64_t used = footprint(sampler, rows.count, rows.keys.count, rows.keys.records_size);
        sampler->rows = rows.count;
        sampler->room = sampler->allowance - min_u64(used, sampler->allowance);
        if (sampler->room >= max_u64(wanted, sampler->allowance / FULL_DIVISOR) &&
            rows.count < ACCESSES_MAX)
            return true;
        if (!halve_rate(sampler, &rows))
            return false;
    }
    return false;
}

static inline bool reserve_row(Sampler *sampler, const Access *access) {
    uint64_t row_size = trace_builder_row_size(sampler->builder, access);
    bool adds_column = row_size > sampler->row_size;
    sampler->row_size = max_u64(row_size, sampler->row_size);
    uint64_t wanted = footprint(sampler, 1, 1, access->key.size + RECORD_HEADER_SIZE);
    if ((adds_column || wanted > sampler->room || sampler->rows == ACCESSES_MAX) &&
        !find_room(sampler, wanted))
        return false;
    sampler->room -= wanted;
    return true;
}

bool sampler_add(Sampler *sampler, const Access *access) {
    bool is_reserved = !sampler->totals;
    if (is_reserved && !reserve_row(sampler, access))
        return false;
    if (!sampler->totals) {
        sampler->rows++;
        return trace_builder_add(sampler->builder, access);
    }
    uint64_t hash = hash_of(sampler->salt, access->key);
    if (sampler->is_auto && !is_reserved && hash <= sampler->greatest_hash &&
        !reserve_row(sampler, access))
        return false;
    bool is_kept = hash <= sampler->greatest_hash; /* which reserving may have lowered */
    sampler->rows += is_kept;
    totals_add(sampler->totals, access, hash, sampler->rows);
    return is_kept ? trace_builder_add(sampler->builder, access)
                   : job_step(sampler->job, sampler->dropped++);
}

bool sampler_finish(Sampler *sampler, bool by_time, Trace *trace) {
    Job *job = sampler->job;
    bool is_empty = trace->count == 0 && sampler->dropped == 0 && !sampler->is_auto;
    if (sampler->totals && !is_empty) {
        uint64_t kept_reads = trace->reading.reads;
        if (!totals_finish(job, sampler->totals, sampler->rate, by_time, trace))
            return false;
        if (kept_reads == 0 && trace->reading.reads > 0)
            return job_fail(job,
                            "a sample of %s kept none of the %" PRIu64 " reads, which have too few "
                            "keys; raise %s%s",
                            number_format(sampler->rate).text, trace->reading.reads,
                            sampler->is_auto ? "the memory budget with "
                                             : "the sample, or leave it out",
                            sampler->is_auto ? job_memory_remedy(job) : "");
    }
    memory_free(job, sampler);
    return true;
}
