#include "advice/search/captured.h"

#include "base/memory.h"
#include "cache/run.h"
#include "servers/current.h"
#include "source/keyspace/names.h"

#include <fnmatch.h>

static bool mark_family(const char *pattern, KeyFamily *family) {
    const char *name = family->name;
    const char *in_database = key_database(bytes_of_text(name)) ? strchr(name, ':') + 1 : name;
    if (fnmatch(pattern, name, 0) != 0 && fnmatch(pattern, in_database, 0) != 0)
        return false;
    family->kind = family->kind == KEYS_DURABLE ? KEYS_CACHE : family->kind;
    return true;
}

static bool mark_evictable(Job *job, const char *patterns, KeyFamilies *families) {
    if (!families)
        return job_fail(job, "%s is for MONITOR, watch or a capture; leave it out",
                        option_name(job, "evictable").text);
    for (const char *at = patterns; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        const Shown pattern = shown_of("%.*s", (int)min_u64(strcspn(at, ", "), INT16_MAX), at);
        bool is_found = false;
        for (size_t i = 0; i < families->count; i++)
            is_found |= mark_family(pattern.text, &families->each[i]);
        if (!is_found)
            return job_fail(
                job, "no family of keys matches %s; name them as the advice does without %s",
                bytes_quote(bytes_of_text(pattern.text)).text, option_name(job, "evictable").text);
    }
    return true;
}

/* The model's memory when it holds the census. */
static bool measure_census(Job *job, const json_t *cache, Trace *trace, double *bytes) {
    Setup setup = {.capacity = {INT64_MAX / 4, .in_bytes = true}};
    if (!cache_description_read(job, cache, &setup.cache) || !setup_prepare(job, &setup, trace))
        return false;
    Job own;
    job_begin_child(&own, job, true);
    Run *run = run_start(&own, &setup, trace);
    if (run && run_until(&own, run, trace_census(trace)->census_count))
        *bytes = (double)run->cache.peak_bytes;
    memory_free_all(&own);
    return job_adopt(job, &own);
}

/* Makes the model use the memory that the server said. What the keys do not explain is overhead,
 * such as clients and a replica's backlog. Where they explain too much, as a hash's many small
 * allocations do when they are rounded up as one, the sizes shrink. */
static bool fit_memory(Job *job, Trace *trace, Current *current) {
    enum { ROUNDS = 4 };
    const double used = trace_census(trace)->used;
    double modelled = 0;
    for (int round = 0; measure_census(job, current->cache, trace, &modelled); round++) {
        if (modelled <= used || round == ROUNDS)
            return modelled >= used || current_set(job, current, "overhead",
                                                   json_integer((json_int_t)(used - modelled)));
        for (uint32_t i = 0; i < trace->count; i++)
            trace->sizes[i] = (int64_t)((double)trace->sizes[i] * fmax(used / modelled, 0.5));
    }
    return false;
}

static bool adopt_capture(Question *question, Trace *trace) {
    Job *job = question->job;
    const Capture *capture = trace->reading.capture;
    const Server *server = server_named(capture->server);
    if (!server || !server->adopt_capture || (question->server && question->server != server))
        return true;
    Current *current = memory_allocate(job, 1, sizeof *current);
    if (!current)
        return false;
    const Current *given = question->current;
    if (given && given->cache) {
        *current = *given;
    } else {
        *current = (Current){
            server, .cache = document_keep(job, json_pack("{ss}", "server", capture->server)),
            .settings = document_keep(job, json_array()),
            .notes = document_keep(job, json_array())};
        if (!job_ok(job) || !server->adopt_capture(job, capture, current))
            return false;
        current->capacity = given ? given->capacity : current->capacity;
    }
    const char *version = question->server_version ? question->server_version : capture->version;
    const bool has_memory = server->has_overhead && capture->has_census && capture->used > 0 &&
                            trace->times && trace_has_sound_sizes(trace);
    question->current = current;
    question->server = server;
    return (!*version || current_set(job, current, "version",
                                     json_incref(server_version_value(job, version)))) &&
           (!has_memory || fit_memory(job, trace, current)) && question_check_server(question);
}

bool captured_apply(Question *question, Trace *trace) {
    return (!question->evictable || mark_evictable(question->job, question->evictable,
                                                   (KeyFamilies *)trace->key_families)) &&
           (!trace->reading.capture || adopt_capture(question, trace));
}
