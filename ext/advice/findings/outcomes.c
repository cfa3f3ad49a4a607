#include "advice/findings/outcomes.h"

#include "base/memory.h"

uint64_t count_misses(const OutcomeCounts *outcomes) {
    uint64_t misses = 0;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        misses += outcomes->of[cause];
    return misses;
}

static OutcomeCounts count_rows(const uint8_t *outcomes, uint32_t begin, uint32_t end) {
    OutcomeCounts rows = {0};
    for (uint32_t i = begin; i < end; i++)
        rows.of[outcomes[i]]++;
    return rows;
}

static double passes_between(const Sample *sample, uint64_t from, uint64_t to) {
    return sample_after_reads(sample, to).totals[TOTAL_PASSES] -
           sample_after_reads(sample, from).totals[TOTAL_PASSES];
}

static bool sum_up(Found cache, RowOutcomes *replay) {
    const Workload *workload = replay->workload;
    const Trace *trace = workload->trace;
    if (!replay->outcomes)
        return false;
    replay->rows = count_rows(replay->outcomes, 0, trace->count);
    if (trace->sample) {
        double missed_gets =
            (double)(workload->counted - candidate_hits(cache.candidate, cache.capacity)) -
            passes_between(trace->sample, workload->warmup, count_reads(trace));
        uint64_t missed_rows = count_misses(&replay->rows) - replay->rows.of[OUTCOME_PASS];
        replay->weight = missed_gets / (double)max_u64(missed_rows, 1);
    }
    return true;
}

bool outcomes_replay(Workload *workload, Found cache, RowOutcomes *replay) {
    *replay = (RowOutcomes){workload, replay_outcomes(workload, cache.candidate, cache.capacity),
                            .weight = 1};
    return sum_up(cache, replay);
}

bool outcomes_of_subject(Study *study, RowOutcomes *replay) {
    Found subject = study_subject(study);
    if (!study->subject_outcomes)
        study->subject_outcomes =
            replay_outcomes(study->workload, subject.candidate, subject.capacity);
    *replay = (RowOutcomes){study->workload, study->subject_outcomes, .weight = 1};
    return sum_up(subject, replay);
}

uint64_t *outcomes_hits_by_family(const RowOutcomes *replay) {
    const Trace *trace = replay->workload->trace;
    uint64_t *hits =
        memory_allocate(replay->workload->job, trace->rules->family_count, sizeof *hits);
    for (uint32_t i = 0; hits && replay->outcomes && i < trace->count; i++)
        hits[trace->rules->family_of[trace->ids[i]]] += replay->outcomes[i] == OUTCOME_HIT;
    return hits;
}

json_t *family_name_value(const Study *study, const Family *family) {
    const Masked masked = mask_key(family->name, study->question->shows_keys);
    Buffer name = {.job = study->job};
    buffer_append(&name, masked_bytes(&masked));
    if (family->http_status)
        buffer_printf(&name, " (%u)", family->http_status);
    return document_string(study->job, buffer_bytes(&name));
}

OutcomeCounts outcomes_estimate(const RowOutcomes *replay, uint64_t from, uint64_t to) {
    const Trace *trace = replay->workload->trace;
    OutcomeCounts rows = count_rows(replay->outcomes, position_after_reads(trace, from),
                                    position_after_reads(trace, to));
    OutcomeCounts reads = {.of[OUTCOME_HIT] = to - from};
    for (size_t cause = CAUSE_COUNT; cause-- > 0;) {
        double misses = cause == OUTCOME_PASS ? passes_between(trace->sample, from, to)
                                              : replay->weight * (double)rows.of[cause];
        reads.of[cause] = min_u64(round_to_count(misses), reads.of[OUTCOME_HIT]);
        reads.of[OUTCOME_HIT] -= reads.of[cause];
    }
    return reads;
}

OutcomeCounts outcomes_total(const RowOutcomes *replay) {
    const Workload *workload = replay->workload;
    return workload->trace->sample
               ? outcomes_estimate(replay, workload->warmup, count_reads(workload->trace))
               : replay->rows;
}

json_t *causes_value(Job *job, const OutcomeCounts *outcomes, uint64_t whole) {
    json_t *causes = json_object();
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        field_put(job, causes, cause_names[cause],
                  whole > 0 ? rate_value(outcomes->of[cause], whole)
                            : count_value(outcomes->of[cause]));
    return causes;
}

void say_causes(View shares, Buffer *text) {
    static const char *const words[CAUSE_COUNT] = {"first reads", "evicted",      "expired",
                                                   "deleted",     "not admitted", "uncacheable"};
    double unsaid[CAUSE_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        unsaid[i] = view_rate(shares, cause_names[i]);
        count += unsaid[i] > 0;
    }
    for (size_t said = 0; said < count; said++) {
        size_t largest = 0;
        for (size_t i = 1; i < CAUSE_COUNT; i++)
            largest = unsaid[i] > unsaid[largest] ? i : largest;
        buffer_printf(text, "%s%s %s", said > 0 ? ", " : "", show_percent(unsaid[largest]).text,
                      words[largest]);
        unsaid[largest] = 0;
    }
}
