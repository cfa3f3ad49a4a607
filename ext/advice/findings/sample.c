#include "advice/findings/sample.h"

#include "advice/fields.h"
#include "text/show.h"

/* An interval that reaches further than this, either way, gets a warning. */
#define FIRM_ERROR 0.03

/* Where the target would still be met if the estimates were too high by `error`. */
static bool find_safe_capacity(const Question *question, Workload *workload, double error,
                               Answer *answer) {
    Goal goal = {hits_for_rate(workload->counted, fmin(question->target + error, 1)), answer->grid,
                 answer->ample};
    Found safe;
    if (!search_smallest(workload, candidates_of(answer->chosen.candidate), goal, &safe))
        return false;
    if (safe.candidate && question->target + error <= 1)
        answer->safe_capacity = max_u64(safe.capacity, answer->chosen.capacity);
    return true;
}

static bool warn(const Question *question, Job *job, const Answer *answer, double error,
                 json_t *advice) {
    static const char remedy[] = "Give a larger --sample, or none and more memory.";
    Found chosen = answer->chosen;
    if (question->kind != QUESTION_CAPACITY && chosen.capacity <= answer->grid.least)
        return advice_warn(
            job, advice,
            json_sprintf(
                "A cache under %s may do, but holds too few of the sample's keys to tell. %s",
                show_capacity(chosen.capacity, chosen.candidate->in_bytes).text, remedy));
    return error <= FIRM_ERROR ||
           advice_warn(job, advice,
                       json_sprintf("The sample gives no firm answer: the hit rate may be off by "
                                    "%s. %s",
                                    show_points(error).text, remedy));
}

bool intervals_find(const Question *question, Workload *workload, Answer *answer, json_t *advice) {
    Found chosen = answer->chosen;
    if (!workload->trace->sample)
        return true;
    if (!replay_errors(workload, answer->choices.each[0], &answer->ample, 1))
        return false;
    if (!chosen.candidate)
        return true;
    if (!replay_errors(workload, chosen.candidate, answer->ladder.rungs, answer->ladder.count) ||
        !replay_errors(workload, chosen.candidate, &chosen.capacity, 1))
        return false;
    double error = candidate_totals(chosen.candidate, chosen.capacity)->hit_rate_error;
    return (answer->kind != ANSWER_FOUND || !question_seeks_target(question) ||
            find_safe_capacity(question, workload, error, answer)) &&
           warn(question, workload->job, answer, error, advice);
}
