/* A capture, MONITOR or watch, read as a source and prepared for the advice. */
#include "fuzz/fuzz.h"

#include "advice/search/captured.h"
#include "cache/running.h"
#include "cache/sweep.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_families(const Trace *trace) {
    const KeyFamilies *families = trace->key_families;
    for (KeyId id = 0; families && id < trace->keys.count; id++)
        CHECK(families->family_of[id] < families->count);
    CHECK(!trace_census(trace) || trace_census(trace)->census_count <= trace->count);
    CHECK(trace->reading.tally.server_hits <= trace->reading.tally.server_lookups);
}

static bool load_and_replay(Job *job, Bytes unused, void *path) {
    (void)unused;
    Question question;
    Trace trace;
    if (!question_begin(job, &question) ||
        !question_load_files(&question, (const char *[]){path}, 1, &(AdviceInput){.trace = &trace}))
        return false;
    check_families(&trace);
    if (!trace.key_families || trace.reading.reads == 0)
        return true;
    Setup setup = setup_of(cache_description_of(policies[0]), (Capacity){200});
    if (!captured_apply(&question, &trace) ||
        !(setup.history = history_infer(job, &trace, NULL, NULL)))
        return false;
    const Totals *totals = sweep(job, &trace, &setup, 1, 0);
    CHECK(!totals || (totals->hits_low <= totals->hits && totals->hits <= totals->hits_high &&
                      totals->hits_high <= totals->accesses));
    return totals;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[32];
    const int file = memfd_create("capture", 0);
    CHECK(write(file, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    run_trial(load_and_replay, (Bytes){data, size}, path);
    close(file);
    return 0;
}
