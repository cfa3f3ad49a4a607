/* The one cache and size that answer the question. */
#ifndef LRUBLOOM_ADVICE_SEARCH_ANSWER_H
#define LRUBLOOM_ADVICE_SEARCH_ANSWER_H

#include "advice/search/comparison.h"
#include "advice/search/present.h"

typedef enum AnswerKind {
    ANSWER_FOUND,
    ANSWER_OUT_OF_REACH, /* no size reaches the target, so it is where more room stops paying */
    ANSWER_NO_HITS,      /* no size gives a hit */
    ANSWER_NOT_WORTH_IT, /* even the cheapest size costs more than no cache */
    ANSWER_NO_SIZE,      /* none was asked for, and the log is a CDN's or cannot tell one */
} AnswerKind;

typedef struct Answer {
    AnswerKind kind;
    ServerQuestion server; /* the question as its server sees it */
    Present now;
    Candidates choices; /* the first is the simplest */
    Grid grid;
    uint64_t ample;    /* a capacity at which nothing is evicted */
    uint64_t max_hits; /* the simplest choice's, there */
    Found chosen;      /* no candidate for ANSWER_NO_HITS and ANSWER_NO_SIZE */
    Found simplest;    /* what the simplest choice makes of the same question */
    Ladder ladder;     /* the chosen cache has been measured on it */
    uint64_t
        safe_capacity; /* from a sample, where its interval's low end reaches the target; or 0 */
} Answer;

/* `ideal` is the comparison in the answer's unit. `known` is NULL, or the present cache as
 * answer_find_present() found it before the trace was changed. */
bool answer_find(const Question *question, Workload *workload, const Comparison *ideal,
                 const Present *known, Answer *answer);
bool answer_find_present(const Question *question, Workload *workload, const Comparison *ideal,
                         Present *present);

/* A `hit_rate_error`, which as in lru_replay is null for a server's model on a whole trace. */
json_t *error_value(const Workload *workload, Found cache);

/* The range of hit rates that the real cache can be expected to have. */
typedef struct Range {
    double low, high;
} Range;
Range answer_range(const Workload *workload, const Answer *answer, Found cache);

static inline bool answer_names_a_cache(const Answer *answer) {
    return answer->kind == ANSWER_FOUND || answer->kind == ANSWER_OUT_OF_REACH;
}

#endif
