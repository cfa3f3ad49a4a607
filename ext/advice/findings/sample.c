/* How far an answer from a sample can be trusted. */
#include "advice/finding.h"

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

static bool warn(const Study *study, double error) {
    static const char remedy[] = "Take a larger sample, or none with more memory.";
    Found chosen = study->answer.chosen;
    if (study->question->kind != QUESTION_CAPACITY && chosen.capacity <= study->answer.grid.least)
        return study_warn(
            study,
            json_sprintf(
                "A cache under %s may do, but holds too few of the sample's keys to tell. %s",
                show_capacity(chosen.capacity, chosen.candidate->in_bytes).text, remedy));
    return error <= FIRM_ERROR ||
           study_warn(
               study,
               json_sprintf("The sample gives no firm answer: the hit rate may be off by %s. %s",
                            show_points(error).text, remedy));
}

/* Measures the errors of the hit rates that later findings show. */
static bool measure(Study *study) {
    const Question *question = study->question;
    Workload *workload = study->workload;
    Answer *answer = &study->answer;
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
           warn(study, error);
}

static void say_sample(View advice, Buffer *text) {
    if (!is_sampled(advice))
        return;
    View reading = view_object(advice, "reading");
    buffer_printf(next_sentence(text), "%s sample of %s of the keys was replayed.",
                  view_flag(reading, "is_sampled_to_fit") ? "The log would not fit in memory, so a"
                                                          : "A",
                  show_target(view_rate(reading, "sample")).text);
    buffer_append_text(next_sentence(text),
                       "The figures are estimates, and ± gives a 95% interval.");
}

const Finding sample_finding = {.measure = measure, .say = say_sample, .label = "Sample"};
