/* Finds the least room in which a cache has so many hits. */
#ifndef LRUBLOOM_ADVICE_SEARCH_SEARCH_H
#define LRUBLOOM_ADVICE_SEARCH_SEARCH_H

#include "advice/search/grid.h"
#include "advice/search/replays.h"

/* The candidate was measured to succeed at `capacity` and, unless that is the grid's least, to fall
 * short within 1% or one step below it. So it holds even where hits do not rise steadily, though a
 * smaller cache may then succeed too. */
typedef struct Found {
    Candidate *candidate; /* NULL if none succeeds */
    uint64_t capacity;
    uint64_t falls_short_at;
    bool is_exact; /* it is from the curve, and no smaller cache succeeds */
} Found;

typedef struct Goal {
    uint64_t hits; /* at least 1 */
    Grid grid;
    uint64_t limit;         /* the largest capacity of interest */
    unsigned slack_percent; /* how far above the least capacity will do, if more than 1 */
    uint64_t guess; /* where a single candidate whose hits rise smoothly may succeed, or 0 */
} Goal;

/* The fewest hits that make this rate. */
uint64_t hits_for_rate(uint64_t reads, double rate);

/* The hits at which more room stops paying. */
static inline uint64_t plateau_hits(uint64_t max_hits) {
    return max_hits - max_hits / 100;
}

/* A candidate drops out when it fails where another succeeds. Of those left, the first wins. */
bool search_smallest(Workload *workload, Candidates candidates, Goal goal, Found *found);

/* The first choice in this room, unless another has clearly more hits there. */
bool search_best(Workload *workload, const Candidates *choices, uint64_t capacity, Found *found);

#endif
