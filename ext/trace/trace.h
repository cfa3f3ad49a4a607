/* A trace in memory: each key was hashed once, and an access is just its dense id. */
#ifndef LRUBLOOM_TRACE_TRACE_H
#define LRUBLOOM_TRACE_TRACE_H

#include "trace/access.h"
#include "trace/dictionary.h"
#include "trace/reading.h"
#include "trace/sample/sample.h"

/* Positions and ids fit 32 bits, with values to spare for markers. */
#define ACCESSES_MAX 4000000000U
#define NEVER UINT32_MAX

/* Its rows are in the order of replay, and what they lacked has been filled in. */
typedef struct Trace {
    uint32_t count;     /* of rows, reads or not */
    KeyId *ids;         /* every id below keys.count occurs, and first occurrences ascend */
    int64_t *sizes;     /* NULL if every one is ABSENT or nobody asked */
    double *times;      /* likewise */
    uint8_t *ops;       /* each an Op, never OP_FILL; NULL if all are gets */
    double *ttls;       /* 0 where a row gives none; NULL if none does */
    double *costs;      /* ABSENT where a row gives none; NULL if none does */
    uint8_t *key_sizes; /* as in Access; NULL if no row gives one */
    uint16_t *clients;  /* likewise */
    uint8_t *continues; /* likewise, so NULL unless the trace is of prompts */
    const struct Partition *partitions; /* a list; see cache/fleet/partition.h */
    uint32_t *next; /* the position of the key's next access, or NEVER; see trace_link_future() */
    uint8_t *filled_sizes;  /* a bit for each row, set where its size was filled in; may be NULL */
    LineEvidence *evidence; /* only until the rules have been applied; may be NULL */
    Observation *observed;  /* NULL if the log has neither cache statuses nor headers */
    const Rules *rules;     /* likewise */
    const KeyFamilies *key_families; /* NULL unless the source is a log of Redis or memcached */
    Dictionary keys;
    Reading reading;      /* of the whole source, even if the rows are a sample */
    const Sample *sample; /* NULL if the rows are the whole source */
} Trace;

/* The rate at which it was sampled, or 1. */
static inline double trace_rate(const Trace *trace) {
    return trace->sample ? trace->sample->rate : 1;
}

/* What a number of its keys, or a sum over them, would be in the whole source. */
static inline uint64_t trace_scale_up(const Trace *trace, uint64_t amount) {
    return trace->sample ? round_to_count((double)amount / trace->sample->scale) : amount;
}

static inline int64_t trace_size_at(const Trace *trace, uint32_t position) {
    return trace->sizes ? trace->sizes[position] : ABSENT;
}

static inline bool trace_size_is_filled(const Trace *trace, uint32_t position) {
    return trace->filled_sizes && trace->filled_sizes[position / 8] >> position % 8 & 1;
}

static inline double trace_time_at(const Trace *trace, uint32_t position) {
    return trace->times ? trace->times[position] : ABSENT;
}

static inline Op trace_op_at(const Trace *trace, uint32_t position) {
    return trace->ops ? (Op)trace->ops[position] : OP_GET;
}

static inline CacheStatus trace_status_at(const Trace *trace, uint32_t position) {
    return trace->observed ? (CacheStatus)trace->observed[position].cache : CACHE_NOT_LOGGED;
}

/* The capture whose census the trace begins with, or NULL. */
static inline const Capture *trace_census(const Trace *trace) {
    return trace->reading.capture && trace->reading.capture->has_census ? trace->reading.capture
                                                                        : NULL;
}

static inline EvidenceLevel trace_evidence_level(const Trace *trace) {
    if (trace_census(trace))
        return EVIDENCE_CENSUS;
    if (trace->key_families && trace->reading.tally.server_lookups > 0)
        return EVIDENCE_STATUS;
    return trace->rules ? trace->rules->level : EVIDENCE_NONE;
}

static inline Access trace_access_at(const Trace *trace, uint32_t position) {
    KeyId id = trace->ids[position];
    return (Access){.key = dictionary_key(&trace->keys, id),
                    .is_blob = dictionary_is_blob(&trace->keys, id),
                    .size = trace_size_at(trace, position),
                    .time = trace_time_at(trace, position),
                    .op = trace_op_at(trace, position),
                    .ttl = trace->ttls ? trace->ttls[position] : 0,
                    .cost = trace->costs ? trace->costs[position] : ABSENT,
                    .repeats = 1};
}

static inline bool trace_refuse_total_size(Job *job) {
    return job_fail(job, "the sizes add up to 2^63 or more; count in larger units");
}

static inline bool trace_refuse_sample(Job *job) {
    return job_fail(job, "this needs every request, but the source is a sample; leave out "
                         "\"sample\", or use lru_replay, lru_curve or trace_stats");
}

/* The most tokens in a block of a trace of prompts, whose costs they are. */
double trace_block_tokens(const Trace *trace);

/* The size of each real key, by id, in a block of the job. */
uint32_t *trace_key_sizes(Job *job, const Trace *trace);

/* Makes a surveyed trace a sample, whose `reading` has the whole source's counts of rows. */
void trace_set_sample(Trace *trace, const Sample *sample);

/* Works out the part of `reading` that the rows tell: how many there are of each operation, their
 * period, and where their times are absent or run backwards. */
bool trace_survey(Job *job, Trace *trace);

/* Counts the operations again, after some have changed. */
bool trace_recount(Job *job, Trace *trace);

/* Narrows a surveyed trace's period so that it leaves out stray times: a few rows at either end
 * that a long gap parts from all the rest. The rows themselves stay as they are. */
bool trace_trim_period(Job *job, Trace *trace);

/* Fails unless every row of a surveyed trace has what is required, required sizes add up within
 * 63 bits, and it is whole or need not be. */
bool trace_check_needs(Job *job, const Trace *trace, Needs needs);

/* Whether every row has a size, and they add up within 63 bits. */
bool trace_has_sound_sizes(const Trace *trace);

/* Frees the operations, TTLs or costs if they say nothing. */
void trace_drop_blank_columns(Job *job, Trace *trace);

/* An array with NO_KEY, which is also NEVER, for each key. */
uint32_t *trace_allocate_unset(Job *job, const Trace *trace);

/* Fills in `next`, unless that has been done. */
bool trace_link_future(Job *job, Trace *trace);

/* A new trace of the accesses at `count` positions of another, in the order given. The
 * families of its rules keep their counts. */
bool trace_select(Job *job, const Trace *trace, const uint32_t *positions, uint32_t count,
                  Trace *selection);

#endif
