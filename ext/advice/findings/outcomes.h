/* How many reads hit, and how many missed for each cause. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_OUTCOMES_H
#define LRUBLOOM_ADVICE_FINDINGS_OUTCOMES_H

#include "advice/finding.h"

/* A count for each Outcome. */
typedef struct OutcomeCounts {
    uint64_t of[OUTCOME_WRITE + 1];
} OutcomeCounts;

uint64_t count_misses(const OutcomeCounts *outcomes);

/* One replay, row by row. */
typedef struct RowOutcomes {
    const Workload *workload;
    uint8_t *outcomes;  /* as replay_outcomes() gives them */
    OutcomeCounts rows; /* their sum */
    double weight;      /* how many of the source's misses one here stands for */
} RowOutcomes;

/* The capacity must have been measured. The caller may free `outcomes`. */
bool outcomes_replay(Workload *workload, Found cache, RowOutcomes *replay);

/* The same for the study's subject, which is replayed only once. The study keeps `outcomes`. */
bool outcomes_of_subject(Study *study, RowOutcomes *replay);

/* The hits of each of the rules' families, in a block of the job. None if `outcomes` is NULL. */
uint64_t *outcomes_hits_by_family(const RowOutcomes *replay);

/* A family's name, masked, with any HTTP status in brackets. */
json_t *family_name_value(const Study *study, const Family *family);

/* Of the source's reads from number `from` up to `to`, which are past the warm-up. It is for a
 * sample, and an estimate but for the passes. */
OutcomeCounts outcomes_estimate(const RowOutcomes *replay, uint64_t from, uint64_t to);

/* Of all the reads that are counted, whether in a sample or not. */
OutcomeCounts outcomes_total(const RowOutcomes *replay);

/* The misses by cause, as counts, or if `whole` is not 0 as shares of it. */
json_t *causes_value(Job *job, const OutcomeCounts *outcomes, uint64_t whole);

/* Such shares in words, the largest first: "12.0% first reads, 3.1% expired". */
void say_causes(View shares, Buffer *text);

#endif
