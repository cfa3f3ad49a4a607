/* Every replay that the advice makes goes through here, and none is made twice. */
#ifndef LRUBLOOM_ADVICE_SEARCH_REPLAYS_H
#define LRUBLOOM_ADVICE_SEARCH_REPLAYS_H

#include "advice/search/grid.h"
#include "base/buffer.h"
#include "cache/curve.h"
#include "cache/running.h"
#include "cache/sweep.h"

/* A trace to replay. */
typedef struct Workload {
    Job *job;
    Trace *trace;
    uint64_t warmup;  /* the reads at its start that are not counted */
    uint64_t counted; /* the other reads; at least one */
    bool has_sizes;   /* every row has one */
    bool has_times;   /* likewise */
    uint64_t keys;    /* in the whole source, so from a sample an estimate */
    uint64_t bytes;   /* likewise the sum of each key's largest size, if has_sizes */
    Curve curve;      /* LRU's without a TTL, once it has been asked for */
    Buffer *memo;     /* see memo.h; may be NULL */
} Workload;

typedef struct Measurement {
    uint64_t capacity;
    Totals totals;
} Measurement;

/* A cache, and what it has given so far on one workload. */
typedef struct Candidate {
    const char *label; /* what sets it apart from its rivals */
    json_t *json;      /* its description, as lru_replay takes it */
    CacheDescription cache;
    bool in_bytes;
    const History *history;    /* what it holds when the log begins, or NULL if it starts empty */
    struct Candidate *cold;    /* the same cache from empty, which may be this one */
    Measurement *measurements; /* by rising capacity */
    size_t count, room;
    uint64_t digest; /* 0 unless a memo serves it */
} Candidate;

/* The most candidates that are compared at once. */
enum { CANDIDATES_MAX = 16 };

typedef struct Candidates {
    Candidate *each[CANDIDATES_MAX];
    size_t count;
} Candidates;

static inline Candidates candidates_of(Candidate *only) {
    return (Candidates){{only}, 1};
}

/* The trace must have more reads than `warmup`. */
bool workload_open(Job *job, Trace *trace, uint64_t warmup, Workload *workload);

/* A capacity at which an ideal cache evicts nothing. */
uint64_t workload_room_for_all(const Workload *workload, bool in_bytes);

/* The grid without the capacities that are too small for a sample to tell about. */
Grid workload_grid(const Workload *workload, Grid grid, bool in_bytes);

/* The candidate's exact curve, or NULL if it has none or the job has failed. */
const Curve *workload_curve(Workload *workload, const Candidate *candidate);

/* Takes over the reference to `json`. The candidate belongs to the job. */
Candidate *candidate_create(Job *job, const char *label, json_t *json, bool in_bytes);

/* The same cache with a history, or `cold` itself if that is NULL. */
Candidate *candidate_running(Job *job, Candidate *cold, const History *history);

Setup candidate_setup(const Candidate *candidate, uint64_t capacity);

/* candidate_create(), at the end of a list. */
static inline void candidates_add(Job *job, Candidates *list, const char *label, json_t *json,
                                  bool in_bytes) {
    list->each[list->count++] = candidate_create(job, label, json, in_bytes);
}

typedef struct Probe {
    Candidate *candidate;
    uint64_t capacity;
} Probe;

enum { PROBES_MAX = 256 };

/* Makes the measurements that are not yet known, in one sweep. */
bool replay_each(Workload *workload, const Probe *probes, size_t count);

/* The same for each candidate at each capacity. */
bool replay_all(Workload *workload, const Candidates *candidates, const uint64_t *capacities,
                size_t count);

/* The same for one of each. */
bool replay_one(Workload *workload, Candidate *candidate, uint64_t capacity, Totals *totals);

/* Adds hit_rate_error to measurements that have been made on a sample. */
bool replay_errors(Workload *workload, Candidate *candidate, const uint64_t *capacities,
                   size_t count);

/* What has been measured, until the candidate's next replay, or NULL. */
const Totals *candidate_totals(const Candidate *candidate, uint64_t capacity);

/* The hits at a capacity that has been measured. */
static inline uint64_t candidate_hits(const Candidate *candidate, uint64_t capacity) {
    return candidate_totals(candidate, capacity)->hits;
}

/* The first of those with the most hits at a capacity where all have been measured. */
Candidate *candidates_best(const Candidates *candidates, uint64_t capacity);

/* Each row's Outcome, in a block of the job. A row that is not counted has OUTCOME_WRITE. */
uint8_t *replay_outcomes(Workload *workload, const Candidate *candidate, uint64_t capacity);

/* Whether `hits` saves at least 1% of the misses that `base_hits` leaves, and in a sample more than
 * chance would. Less is a tie. */
bool is_clear_gain(const Workload *workload, uint64_t base_hits, uint64_t hits);

#endif
