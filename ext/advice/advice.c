#include "advice/advice.h"

#include "advice/finding.h"
#include "advice/search/captured.h"
#include "advice/search/cost.h"
#include "advice/search/scenario.h"
#include "servers/current.h"
#include "trace/stats.h"

enum { SAMPLE_KEYS_MIN = 100 };

/* `reason` is what needs the sizes or the times. */
static bool refuse_missing(const Workload *workload, const char *reason, bool of_sizes) {
    Job *job = workload->job;
    const Trace *trace = workload->trace;
    const char *column = of_sizes ? "size" : "time";
    if (of_sizes && !trace->sizes && trace->reading.is_log)
        return job_fail(job,
                        "%s needs sizes, but no line of this log tells one; give a log in which "
                        "values are written or sent, or ask for an ideal cache in entries",
                        reason);
    if (of_sizes ? !trace->sizes : !trace->times)
        return job_fail(
            job,
            "%s needs %ss, but the trace has none; give it a column called %s, or name one with %s",
            reason, column, column, option_name(job, column).text);
    uint32_t row = 0;
    while (of_sizes ? trace_size_at(trace, row) >= 0 : trace_time_at(trace, row) >= 0)
        row++;
    return job_fail(job, "%s needs %ss, but access %s, to the key %s, has none that is usable",
                    reason, column, show_count(row + 1).text,
                    mask_quote_key(dictionary_key(&trace->keys, trace->ids[row])).text);
}

static bool check_sizes(const Question *question, const Workload *workload) {
    const char *reason = question->server              ? question->server->policy.name
                         : question->current           ? "the present size"
                         : question->has_prices        ? "a cost"
                         : question->capacity.in_bytes ? "a capacity in bytes"
                                                       : NULL;
    return !reason || workload->has_sizes || refuse_missing(workload, reason, true);
}

static bool check_times(const Question *question, const Workload *workload) {
    const Trace *trace = workload->trace;
    if (!question->server && question->ttl == NO_TTL && question->idle == NO_TTL &&
        question->traffic == 1 && !trace->ttls)
        return true;
    const char *reason = question->server         ? question->server->policy.name
                         : question->traffic != 1 ? "other traffic"
                                                  : "a ttl";
    if (!workload->has_times)
        return refuse_missing(workload, reason, false);
    /* In a log that has the newest first, nothing would ever expire. */
    return trace->times[trace->count - 1] >= trace->times[0] ||
           job_fail(
               workload->job,
               "the trace starts at time %s and ends at %s; for %s, put the oldest access first",
               number_format(trace->times[0]).text,
               number_format(trace->times[trace->count - 1]).text, reason);
}

static bool refuse_no_reads(Job *job, const Reading *reading) {
    if (reading->capture)
        return job_fail(job, "the server had no reads during the capture, so it has no hit rate; "
                             "capture it while it is in use, or for more --seconds");
    if (reading->writes + reading->deletes > 0)
        return job_fail(job, "the trace has only writes and deletes, so it has no hit rate; give "
                             "one that has the reads too");
    if (reading->tally.unreadable > 0 && reading->tally.skipped == 0)
        return job_fail(job,
                        "the trace has no accesses, as none of its %s can be read as %s; give the "
                        "right --format, or --log-format",
                        show_counted(reading->tally.unreadable, "line", "lines").text,
                        reading->format ? reading->format : "a log");
    if (reading->tally.skipped > 0)
        return job_fail(job, "the trace has no accesses, only %s that a cache would not serve",
                        show_counted(reading->tally.skipped, "line", "lines").text);
    return job_fail(job, "the trace has no accesses");
}

/* Fails unless the trace has all that the question needs. */
static bool open_workload(Job *job, const Question *question, Trace *trace, Workload *workload) {
    uint64_t reads = count_reads(trace);
    if (reads == 0)
        return refuse_no_reads(job, &trace->reading);
    if (trace->sample && trace->keys.count < SAMPLE_KEYS_MIN)
        return job_fail(job,
                        "the sample has only %s, too few to tell anything; give a larger "
                        "%s, or none",
                        show_counted(trace->keys.count, "key", "keys").text,
                        option_name(job, "sample").text);
    if (trace_is_sorted_by_key(trace))
        return job_fail(
            job,
            "the requests are sorted by key and have no times, so every repeat would look like a "
            "hit; give them in the order in which they arrived, or with a column of times");
    uint64_t warmup = question->warmup.amount;
    if (question->warmup.percentage.size > 0)
        number_scale(question->warmup.percentage, reads, 100, &warmup);
    if (warmup >= reads)
        return job_fail(job, "a warmup of %s leaves none of the %s to count; give a shorter one",
                        show_count(warmup).text, show_counted(reads, "read", "reads").text);
    return workload_open(job, trace, warmup, workload) && check_sizes(question, workload) &&
           check_times(question, workload);
}

static bool measure_findings(Study *study) {
    study->json =
        document_keep(study->job, json_pack("{ss, s[]}", "version", LRUBLOOM_VERSION, "warnings"));
    for (const Finding *const *at = findings; *at && job_ok(study->job); at++) {
        for (size_t i = 0; i < COUNT_OF((*at)->fields) && (*at)->fields[i]; i++)
            study_put(study, (*at)->fields[i], json_null());
        if (job_ok(study->job) && (*at)->measure)
            (*at)->measure(study);
    }
    return job_ok(study->job);
}

static bool compare_ideal_caches(Study *study) {
    return comparison_make(study->question, study->workload, NULL, &study->entries) &&
           (!study->workload->has_sizes ||
            comparison_make(study->question, study->workload, &study->entries, &study->bytes));
}

/* The present cache is fitted to the log as it is, and the rest is asked at the new rate. */
static bool find_answer(Study *study, Question *question) {
    Workload *workload = study->workload;
    const bool in_bytes =
        question->kind == QUESTION_CAPACITY ? question->capacity.in_bytes : workload->has_sizes;
    const Comparison *ideal = in_bytes ? &study->bytes : &study->entries;
    if (question->shield.amount > 0 && question->shield.in_bytes != in_bytes)
        return job_fail(study->job, "%s must be in %s, as the answer is",
                        option_name(study->job, "shield").text, in_bytes ? "bytes" : "entries");
    Present present;
    const bool has_two_passes =
        question->traffic != 1 && present_is_known(question, workload->trace);
    if (has_two_passes &&
        !(compare_ideal_caches(study) && answer_find_present(question, workload, ideal, &present)))
        return false;
    if (question->traffic != 1)
        scenario_change_traffic(question, workload->trace);
    return compare_ideal_caches(study) &&
           answer_find(question, workload, ideal, has_two_passes ? &present : NULL, &study->answer);
}

json_t *advise(const Question *asked, const AdviceInput *input) {
    Question question = *asked;
    Workload workload;
    Study study = {question.job, &question, input, &workload};
    if (!captured_apply(&question, input->trace) || !scenario_settle(&question, input->trace))
        return NULL;
    if (question.server_version && !question.server) {
        job_record_error(study.job, "%s needs a server; give one, or leave it out",
                         option_name(study.job, "server_version").text);
        return NULL;
    }
    if ((question.current && !current_apply(study.job, question.current, input->trace)) ||
        !open_workload(study.job, &question, input->trace, &workload) ||
        (question.has_prices && !prices_fit(&workload, &question.prices)))
        return NULL;
    workload.memo = input->memo;
    if (question.kind == QUESTION_TARGET && !question.has_target &&
        present_is_known(&question, input->trace))
        question.kind = QUESTION_REVIEW;
    return find_answer(&study, &question) && measure_findings(&study) ? study.json : NULL;
}
