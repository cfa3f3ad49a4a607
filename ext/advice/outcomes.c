#include "advice/outcomes.h"

uint64_t count_misses(const Outcomes *outcomes) {
    uint64_t misses = 0;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        misses += outcomes->of[cause];
    return misses;
}

static Outcomes count_rows(const uint8_t *outcomes, uint32_t begin, uint32_t end) {
    Outcomes rows = {0};
    for (uint32_t i = begin; i < end; i++)
        rows.of[outcomes[i]]++;
    return rows;
}

static double passes_between(const Sample *sample, uint64_t from, uint64_t to) {
    return sample_after_reads(sample, to).totals[TOTAL_PASSES] -
           sample_after_reads(sample, from).totals[TOTAL_PASSES];
}

bool record_replay(Workload *workload, const Candidate *candidate, uint64_t capacity,
                   Record *record) {
    const Trace *trace = workload->trace;
    *record = (Record){workload, replay_outcomes(workload, candidate, capacity), .weight = 1};
    if (!record->outcomes)
        return false;
    record->rows = count_rows(record->outcomes, 0, trace->count);
    if (trace->sample) {
        double missed_gets = (double)(workload->counted - candidate_hits(candidate, capacity)) -
                             passes_between(trace->sample, workload->warmup, count_reads(trace));
        uint64_t missed_rows = count_misses(&record->rows) - record->rows.of[OUTCOME_PASS];
        record->weight = missed_gets / (double)max_u64(missed_rows, 1);
    }
    return true;
}

Outcomes record_estimate(const Record *record, uint64_t from, uint64_t to) {
    const Trace *trace = record->workload->trace;
    Outcomes rows = count_rows(record->outcomes, position_after_reads(trace, from),
                               position_after_reads(trace, to));
    Outcomes reads = {.of[OUTCOME_HIT] = to - from};
    for (size_t cause = CAUSE_COUNT; cause-- > 0;) {
        double misses = cause == OUTCOME_PASS ? passes_between(trace->sample, from, to)
                                              : record->weight * (double)rows.of[cause];
        reads.of[cause] = min_u64(round_to_count(misses), reads.of[OUTCOME_HIT]);
        reads.of[OUTCOME_HIT] -= reads.of[cause];
    }
    return reads;
}

Outcomes record_total(const Record *record) {
    const Workload *workload = record->workload;
    return workload->trace->sample
               ? record_estimate(record, workload->warmup, count_reads(workload->trace))
               : record->rows;
}
