/* Ideal caches in one unit: the sizes that they need, and every policy on a ladder of capacities.
 */
#ifndef LRUBLOOM_ADVICE_SEARCH_COMPARISON_H
#define LRUBLOOM_ADVICE_SEARCH_COMPARISON_H

#include "advice/question.h"
#include "advice/search/search.h"

enum { RUNGS_MAX = 13 };

/* Round capacities, rising. */
typedef struct Ladder {
    uint64_t rungs[RUNGS_MAX];
    size_t count;
} Ladder;

typedef struct Comparison {
    Candidates policies; /* the simplest first, which is LRU */
    Candidate *optimal;  /* NULL where it is no bound */
    Grid grid;
    uint64_t ample;    /* a round capacity with room for every key */
    uint64_t max_hits; /* there */
    Found target;      /* LRU reaches the target */
    Found rival;       /* another policy does, in less room */
    Found plateau;     /* LRU has 99% of max_hits */
    Ladder ladder;     /* empty if max_hits is 0 */
} Comparison;

/* If the question names a server or a policy, LRU is the only policy. The comparison is in entries
 * if `entries` is NULL. Otherwise it is in bytes, and starts from that one's results. */
bool comparison_make(const Question *question, Workload *workload, const Comparison *entries,
                     Comparison *comparison);

/* The round capacities from `bottom` to `top`, thinned out from the top to save time. */
Ladder ladder_between(const Workload *workload, Grid grid, uint64_t bottom, uint64_t top);

/* Looks for a choice after the first that has `hits` where the first was found to fall short. */
bool search_rivals(Workload *workload, const Candidates *choices, Grid grid, uint64_t hits,
                   Found first, Found *rival);

#endif
