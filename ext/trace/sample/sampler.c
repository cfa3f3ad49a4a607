/* A key is kept if its hash, as a fraction of 2^64, is below the rate. So the keys of a lower rate
 * are among those of a higher one, and an automatic rate can be halved at any row, with the same
 * result as if it had been that low from the start. */
#include "trace/sample/sampler.h"

#include "base/hash.h"
#include "base/memory.h"
#include "trace/sample/totals.h"

#include <inttypes.h>

enum {
    /* What a key takes besides its own bytes: in the growing dictionary, or else in a replay. */
    KEY_OVERHEAD = 112,

    /* A part of the budget is left for buffers, with a bound where that is plenty. */
    RESERVE_DIVISOR = 4,
    RESERVE_MAX = 96 << 20,
    THREADED_BUDGET_MIN = 128 << 20, /* below it, the builder's batches would not fit in there */

    FULL_DIVISOR = 64, /* with less than this part of its allowance left, a trace is full */
};

struct Sampler {
    Job *job;
    TraceBuilder *builder;
    double rate;
    uint64_t salt, greatest_hash;
    uint32_t rows;        /* that are kept */
    uint64_t dropped;     /* rows, as they came */
    SampleTotals *totals; /* NULL while the rate is 1 */

    /* For an automatic rate. Sizes are in bytes. */
    bool is_auto;
    uint64_t copies; /* of its rows and keys that a trace needs room for */
    uint64_t allowance;
    uint64_t row_size;
    uint64_t
        room; /* what is left of the allowance, if each row since the last look was a new key */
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
        min_u64(unused / RESERVE_DIVISOR, RESERVE_MAX) + min_u64(unused / 2, sizeof(SampleTotals));
    /* Arrays grow by doubling. Once they are trimmed, sorting and replays have the spare half. */
    *sampler = (Sampler){job,
                         builder,
                         rate,
                         salt_of(sampling),
                         greatest_hash_at(rate),
                         .totals = rate < 1 ? sample_totals_start(job) : NULL,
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

/* A source that fits costs no hashing, so its totals start only with the first halving. */
static bool count_rows_so_far(Sampler *sampler, const Trace *rows) {
    sampler->totals = sample_totals_start(sampler->job);
    for (uint32_t i = 0; sampler->totals && i < rows->count && job_step(sampler->job, i); i++) {
        Access access = trace_access_at(rows, i);
        sample_totals_add(sampler->totals, &access, hash_of(sampler->salt, access.key), i + 1);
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
    sample_totals_thin(sampler->totals, rows, keeps);
    bool is_thinned = trace_builder_thin(sampler->builder, keeps);
    memory_free(job, keeps);
    return is_thinned;
}

/* Looks at what the rows really take, and halves the rate until `wanted` more bytes fit. */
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
    sample_totals_add(sampler->totals, access, hash, sampler->rows);
    return is_kept ? trace_builder_add(sampler->builder, access)
                   : job_step(sampler->job, sampler->dropped++);
}

bool sampler_finish(Sampler *sampler, bool by_time, Trace *trace) {
    Job *job = sampler->job;
    bool is_empty = trace->count == 0 && sampler->dropped == 0 && !sampler->is_auto;
    if (sampler->totals && !is_empty) {
        uint64_t kept_reads = trace->reading.reads;
        if (!sample_totals_finish(job, sampler->totals, sampler->rate, by_time, trace))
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
