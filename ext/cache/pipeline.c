#include "cache/pipeline.h"

#include "base/memory.h"
#include "cache/sweep.h"
#include "trace/rearrange.h"

typedef enum Verdict { RULED_OUT, FALSE_POSITIVE, MEMBER } Verdict;

/* A key's k positions may take microseconds, so these loops look up more often than most. */
static bool keep_going(Job *job, KeyId id) {
    enum { KEYS_PER_LOOK = 256 };
    return id % KEYS_PER_LOOK != 0 || job_advance(job, KEYS_PER_LOOK);
}

/* The verdict on each requested key, by id. */
static uint8_t *judge_keys(Job *job, Dictionary *members, const Dictionary *requested,
                           BloomShape shape) {
    BloomFilter filter;
    uint8_t *verdicts = memory_allocate(job, requested->count, 1);
    if (!verdicts || !bloom_filter_create(job, shape, &filter) ||
        !dictionary_build_index(job, members))
        return NULL;
    job_stage(job, "filtering", (uint64_t)members->count + requested->count);
    for (KeyId id = 0; id < members->count && keep_going(job, id); id++)
        bloom_filter_add(&filter, dictionary_key(members, id));
    for (KeyId id = 0; id < requested->count && keep_going(job, id); id++) {
        Bytes key = dictionary_key(requested, id);
        verdicts[id] = dictionary_find(members, key) != NO_KEY ? MEMBER
                       : bloom_filter_contains(&filter, key)   ? FALSE_POSITIVE
                                                               : RULED_OUT;
    }
    dictionary_drop_index(job, members);
    memory_free(job, filter.stored);
    return job_ok(job) ? verdicts : NULL;
}

static bool count_filtered_calls(Job *job, const Trace *requests, const uint8_t *verdicts,
                                 Setup setup, PipelineCalls *calls) {
    uint32_t *positions = memory_resize(job, NULL, requests->count, sizeof *positions);
    if (!positions)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < requests->count && job_step(job, i); i++) {
        positions[count] = i;
        count += verdicts[requests->ids[i]] != RULED_OUT;
    }
    Trace passed;
    if (!trace_select(job, requests, positions, count, &passed) ||
        !setup_prepare(job, &setup, &passed))
        return false;
    job_stage(job, "replaying", count);
    Run *run = run_start(job, &setup, &passed);
    while (run && run->position < count && job_advance(job, SPAN_MAX)) {
        Span span = run_span(run, count);
        for (uint32_t i = span.begin; i < span.end; i++) {
            bool is_call = span.outcomes[i - span.begin] != OUTCOME_HIT;
            calls->with_filter += is_call;
            calls->false_positive += is_call && verdicts[requests->ids[positions[i]]] != MEMBER;
        }
    }
    return job_ok(job);
}

static bool check_only_reads(Job *job, const Trace *trace, const char *subject) {
    return count_reads(trace) == trace->count ||
           job_fail(job,
                    "%s has sets or deletes, but the filter's keys are fixed; use lru_replay, or "
                    "select the reads from trace_rows",
                    subject);
}

bool pipeline_simulate(Job *job, Trace *members, Trace *requests, BloomShape shape, Setup setup,
                       PipelineCalls *calls) {
    if (!check_only_reads(job, members, "member_source") ||
        !check_only_reads(job, requests, "request_source"))
        return false;
    const uint8_t *verdicts = judge_keys(job, &members->keys, &requests->keys, shape);
    const Totals *alone = verdicts ? sweep(job, requests, &setup, 1, 0) : NULL;
    if (!alone)
        return false;
    *calls =
        (PipelineCalls){.requests = requests->count, .cache_only = alone->accesses - alone->hits};
    return count_filtered_calls(job, requests, verdicts, setup, calls);
}
