/* How many reads hit, and how many missed for each cause. */
#ifndef LRUBLOOM_ADVICE_OUTCOMES_H
#define LRUBLOOM_ADVICE_OUTCOMES_H

#include "advice/search/replays.h"

/* A count for each Outcome. */
typedef struct Outcomes {
    uint64_t of[OUTCOME_WRITE + 1];
} Outcomes;

uint64_t count_misses(const Outcomes *outcomes);

/* One replay, row by row. */
typedef struct Record {
    const Workload *workload;
    uint8_t *outcomes; /* as replay_outcomes() gives them */
    Outcomes rows;     /* their sum */
    double weight;     /* how many of the source's misses one here stands for */
} Record;

/* The capacity must have been measured. The caller may free `outcomes`. */
bool record_replay(Workload *workload, const Candidate *candidate, uint64_t capacity,
                   Record *record);

/* Of the source's reads from number `from` up to `to`, which are past the warm-up. It is for a
 * sample, and an estimate but for the passes. */
Outcomes record_estimate(const Record *record, uint64_t from, uint64_t to);

/* Of all the reads that are counted, whether in a sample or not. */
Outcomes record_total(const Record *record);

#endif
