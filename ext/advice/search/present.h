/* The cache that runs now, and whether it should grow, shrink or stay as it is. */
#ifndef LRUBLOOM_ADVICE_SEARCH_PRESENT_H
#define LRUBLOOM_ADVICE_SEARCH_PRESENT_H

#include "advice/question.h"
#include "advice/search/search.h"

/* How its size is known. */
typedef enum SizeBasis {
    SIZE_UNKNOWN,
    SIZE_GIVEN,
    SIZE_ESTIMATED, /* it is where the model hits as often as the log's statuses say */
    SIZE_AT_LEAST,  /* room does not limit it, so the statuses only give a lower bound */
} SizeBasis;

typedef struct Present {
    Found model; /* no candidate if nothing is known; CAPACITY_MAX if it has no limit */
    SizeBasis basis;
    const History *history; /* what it held when the log began; NULL to replay from empty */
    double model_error;     /* the model's hit rate less the log's own, or 0 if there is none */
    double partial_factor;  /* if above 1, by which objects seen only in part were enlarged */
} Present;

/* The model fails its check if it is further than this from the log's own hit rate. */
#define MODEL_ERROR_MAX 0.02

static inline bool has_statuses(const Trace *trace) {
    return trace->reading.tally.server_lookups > 0;
}

/* Whether the model can be had at all. A replay from empty cannot be fitted to the statuses. */
static inline bool present_is_known(const Question *question, const Trace *trace) {
    return question->current || (has_statuses(trace) && !question->has_warmup);
}

/* `likeliest` is the best guess at the cache, unless the question describes it. A search for its
 * size goes over `grid`, and starts at `near`. */
bool present_find(const Question *question, Workload *workload, Candidate *likeliest, Grid grid,
                  uint64_t near, Present *present);

/* Doubles the size while that saves 5% of the misses, or else looks for a much smaller one that
 * loses nothing. `chosen` has no candidate if the size is unlimited and the log cannot bound it. */
bool present_review(Workload *workload, const Present *present, const Candidates *choices,
                    Grid grid, Found *chosen);

/* The fewest hits that count as no loss against `hits`: they are within 0.05 points of it, and add
 * at most 0.5% to the misses. */
static inline uint64_t hits_without_loss(const Workload *workload, uint64_t hits) {
    return hits -
           min_u64(hits, min_u64(workload->counted / 2000, (workload->counted - hits) / 200));
}

#endif
