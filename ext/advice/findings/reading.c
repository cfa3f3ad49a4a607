#include "advice/findings/reading.h"

#include "advice/fields.h"
#include "advice/findings/warnings.h"
#include "advice/servers.h"
#include "text/mask.h"
#include "text/show.h"

enum { EXAMPLE_KEYS = 3, EXAMPLE_KEYS_TRIED = 100, MANY_ROWS = 100, SAMPLE_KEYS_MIN = 100 };

/* The rows without a usable size, or without a usable time. */
typedef struct Gaps {
    uint64_t count;
    uint32_t first;
} Gaps;

static Gaps find_gaps(const Trace *trace, bool of_sizes) {
    Gaps gaps = {0};
    for (uint32_t i = trace->count; i-- > 0;)
        if (of_sizes ? trace_size_at(trace, i) < 0 : trace_time_at(trace, i) < 0)
            gaps = (Gaps){gaps.count + 1, i};
    return gaps;
}

static bool refuse_gaps(Job *job, const Trace *trace, bool of_sizes) {
    Gaps gaps = find_gaps(trace, of_sizes);
    bool may_be_header = gaps.first == 0 && gaps.count == 1 && trace->reading.format;
    return job_fail(job,
                    "access %s, to the key %s, has no usable %s (%s in all); it must be %s from 0 "
                    "up%s",
                    show_count(gaps.first + 1).text,
                    mask_quote_key(dictionary_key(&trace->keys, trace->ids[gaps.first])).text,
                    of_sizes ? "size" : "time", show_count(gaps.count).text,
                    of_sizes ? "a whole number of bytes" : "a number of seconds",
                    may_be_header ? ". If that is a header, name the columns" : "");
}

/* What in the question needs sizes, or NULL. */
static const char *reason_for_sizes(const Question *question) {
    if (question->server)
        return question->server->name;
    if (question->has_prices)
        return "a cost";
    return question->capacity.in_bytes ? "a capacity in bytes" : NULL;
}

static const char *reason_for_times(const Question *question, const Trace *trace) {
    if (question->server)
        return question->server->name;
    return question->ttl != NO_TTL || trace->ttls ? "a ttl" : NULL;
}

static bool check_sizes(const Question *question, const Workload *workload) {
    const char *reason = reason_for_sizes(question);
    if (workload->has_sizes || !(reason || question->names_size))
        return true;
    if (workload->trace->sizes || question->names_size)
        return refuse_gaps(workload->job, workload->trace, true);
    if (workload->trace->reading.is_log)
        return job_fail(workload->job,
                        "%s needs sizes, but no line of this log tells one; give a log in which "
                        "values are written or sent, or ask for an ideal cache in entries",
                        reason);
    return job_fail(workload->job,
                    "%s needs sizes, but the trace has none; give it a column of "
                    "bytes, called size or named by --size",
                    reason);
}

static bool check_times(const Question *question, const Workload *workload) {
    const Trace *trace = workload->trace;
    const char *reason = reason_for_times(question, trace);
    if (!workload->has_times && (question->names_time || (reason && trace->times)))
        return refuse_gaps(workload->job, trace, false);
    if (!reason)
        return true;
    if (!trace->times)
        return job_fail(workload->job,
                        "%s needs times, but the trace has none; give it a column "
                        "of seconds, called time or named by --time",
                        reason);
    /* In a log that has the newest first, nothing would ever expire. */
    return trace->times[trace->count - 1] >= trace->times[0] ||
           job_fail(workload->job,
                    "the trace starts at time %s and ends at %s; for %s, put the oldest access "
                    "first, or sort a file with --describe '{\"order\": \"time\"}'",
                    number_format(trace->times[0]).text,
                    number_format(trace->times[trace->count - 1]).text, reason);
}

static bool refuse_no_reads(Job *job, const Reading *reading) {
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

bool reading_check(Job *job, const Question *question, Trace *trace, Workload *workload) {
    uint64_t reads = count_reads(trace);
    if (reads == 0)
        return refuse_no_reads(job, &trace->reading);
    if (trace->sample && trace->keys.count < SAMPLE_KEYS_MIN)
        return job_fail(job,
                        "the sample has only %s, too few to tell anything; give a larger "
                        "--sample, or none",
                        show_counted(trace->keys.count, "key", "keys").text);
    uint64_t warmup = question->warmup.amount;
    if (question->warmup.percentage.size > 0)
        number_scale(question->warmup.percentage, reads, 100, &warmup);
    if (warmup >= reads)
        return job_fail(job, "a warmup of %s leaves none of the %s to count; give a shorter one",
                        show_count(warmup).text, show_counted(reads, "read", "reads").text);
    return workload_open(job, trace, warmup, workload) && check_sizes(question, workload) &&
           check_times(question, workload);
}

/* The unit in which a count since 1970, or for FILETIME since 1601, is a date of our own age. */
static const char *likely_time_unit(double time) {
    return time < 1e14 ? "ms" : time < 1e17 ? "us" : time < 2e17 ? "filetime" : "ns";
}

static bool warn(const Question *question, const Workload *workload, json_t *advice) {
    Job *job = workload->job;
    const Trace *trace = workload->trace;
    bool uses_times = reason_for_times(question, trace);
    doubts_warn(job, &trace->reading, uses_times, advice);
    if (trace->sizes && !workload->has_sizes) {
        Gaps gaps = find_gaps(trace, true);
        advice_warn(job, advice,
                    json_sprintf("Nothing is given in bytes, as access %s has no usable size (%s "
                                 "in all). A size is a whole number from 0 up.",
                                 show_count(gaps.first + 1).text, show_count(gaps.count).text));
    }
    uint64_t guessed = trace->reading.guessed_sizes;
    if (guessed >= MANY_ROWS && guessed > trace->count / 4)
        advice_warn(job, advice,
                    json_sprintf("%s rows are for keys whose size the log never tells, and were "
                                 "given the mean. If those keys are unlike the rest, every size in "
                                 "bytes is off. A longer log has more of them being written.",
                                 show_count(trace_scale_up(trace, guessed)).text));
    /* As Unix seconds, 1e11 is in the year 5138. */
    if ((uses_times || question->has_prices) && trace->reading.last_time >= 1e11)
        advice_warn(
            job, advice,
            json_sprintf("Times such as %s were taken for seconds. If they are in a "
                         "smaller unit, name it, as in --describe '{\"time_unit\": \"%s\"}'.",
                         number_format(trace->reading.last_time).text,
                         likely_time_unit(trace->reading.last_time)));
    return job_ok(job);
}

/* The server that this kind of log is usually kept for, or NULL. */
static const char *likely_server(const Reading *reading) {
    static const char *const servers[][2] = {
        {"monitor", "redis"}, {"twitter", "memcached"}, {"cachelib", "memcached"}};
    if (!reading->is_log)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if (strcmp(reading->format, servers[i][0]) == 0)
            return servers[i][1];
    return "nginx";
}

/* The first few keys that still differ once they are masked. */
static json_t *example_keys(Job *job, const Dictionary *keys, bool show_whole) {
    json_t *examples = json_array();
    KeyId end = (KeyId)min_u64(EXAMPLE_KEYS_TRIED, keys->count);
    for (KeyId id = 0; id < end && json_array_size(examples) < EXAMPLE_KEYS; id++) {
        json_t *key = key_value(job, dictionary_key(keys, id), show_whole);
        bool is_new = true;
        for (size_t i = 0; i < json_array_size(examples); i++)
            is_new &= !json_equal(key, json_array_get(examples, i));
        if (is_new)
            list_add(job, examples, key);
        else
            json_decref(key);
    }
    return examples;
}

static json_t *describe(const Question *question, const Workload *workload, bool samples_to_fit) {
    Job *job = workload->job;
    const Trace *trace = workload->trace;
    const Reading *reading = &trace->reading;
    const Tally *tally = &reading->tally;
    json_t *files = json_array();
    for (size_t i = 0; i < reading->file_count; i++)
        list_add(job, files, text_value(job, reading->files[i]));
    bool suits_a_server = workload->has_sizes && workload->has_times;
    return object_value((Field[]){
        {"format", text_value(job, reading->format)},
        {"files", files},
        {"reads", count_value(workload->warmup + workload->counted)},
        {"writes", count_value(reading->writes)},
        {"fills", count_value(reading->fills)},
        {"deletes", count_value(reading->deletes)},
        {"skipped", count_value(tally->skipped)},
        {"unreadable", count_value(tally->unreadable)},
        {"first_time", seconds_value(reading->first_time)},
        {"last_time", seconds_value(reading->last_time)},
        {"example_keys", example_keys(job, &trace->keys, question->shows_keys)},
        {"sample", trace->sample ? json_real(trace->sample->rate) : json_null()},
        {"is_sampled_to_fit", json_boolean(trace->sample && samples_to_fit)},
        {"guessed_sizes", count_value(trace_scale_up(trace, reading->guessed_sizes))},
        {"estimated_bytes_share", rate_value(tally->estimated_bytes, tally->sized_bytes)},
        {"likely_server", text_value(job, suits_a_server ? likely_server(reading) : NULL)},
        {0},
    });
}

static json_t *observed(const Tally *tally) {
    if (tally->server_lookups == 0)
        return json_null();
    return object_value((Field[]){
        {"reads", count_value(tally->server_lookups)},
        {"hits", count_value(tally->server_hits)},
        {"hit_rate", rate_value(tally->server_hits, tally->server_lookups)},
        {0},
    });
}

bool reading_write(const Question *question, const Workload *workload, bool samples_to_fit,
                   json_t *advice) {
    Job *job = workload->job;
    return field_put(job, advice, "reading", describe(question, workload, samples_to_fit)) &&
           field_put(job, advice, "observed", observed(&workload->trace->reading.tally)) &&
           warn(question, workload, advice);
}
