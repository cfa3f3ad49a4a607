/* The trace builder and the simulator, without SQLite. */
#include "check.h"

#include "base/hash.h"
#include "base/memory.h"
#include "cache/curve.h"
#include "cache/sweep.h"
#include "trace/builder.h"

static Trace trace_of_letters(Job *job, const char *letters) {
    Trace trace = {0};
    TraceBuilder *builder = trace_builder_start(job, (Needs){0});
    for (; *letters; letters++)
        CHECK(trace_builder_add(builder, &(Access){.key = {(const uint8_t *)letters, 1}}));
    CHECK(trace_builder_finish(builder, &trace));
    return trace;
}

static uint64_t misses(Job *job, Trace *trace, const char *name, uint64_t capacity) {
    Setup setup = {.capacity = {capacity}};
    CHECK(cache_description_named(job, bytes_of_text(name), &setup.cache));
    const Totals *totals = sweep(job, trace, &setup, 1, 0);
    CHECK(totals);
    return totals->accesses - totals->hits;
}

/* The string with which Belady showed that FIFO can do worse with more room. */
static void beladys_anomaly(Job *job) {
    Trace trace = trace_of_letters(job, "123412512345");
    CHECK(misses(job, &trace, "fifo", 3) == 9 && misses(job, &trace, "fifo", 4) == 10);
    CHECK(misses(job, &trace, "lru", 3) == 10 && misses(job, &trace, "lru", 4) == 8);
    CHECK(misses(job, &trace, "optimal", 3) == 7 && misses(job, &trace, "optimal", 4) == 6);
    Curve curve;
    CHECK(curve_compute(job, &trace, 0, &curve));
    CHECK(curve_hits(&curve, 3) == 2 && curve_hits(&curve, 4) == 4 && curve_hits(&curve, 99) == 7);
}

enum { ACCESSES = 600000, KEYS = 200000 };

/* Adds random numbers as keys of several lengths, and notes the id that each should get. */
static bool add_numbers(TraceBuilder *builder, KeyId *id_after, KeyId *expected) {
    uint64_t random = 1;
    KeyId seen = 0;
    for (uint32_t i = 0; i < ACCESSES; i++) {
        unsigned number = (unsigned)(random_next(&random) % KEYS);
        char key[64];
        snprintf(key, sizeof key, "%0*u", (int)(number % 37), number);
        if (id_after[number] == 0)
            id_after[number] = ++seen;
        expected[i] = id_after[number] - 1;
        if (!trace_builder_add(builder, &(Access){.key = bytes_of_text(key)}))
            return false;
    }
    return true;
}

static void ids_follow_first_appearance_on_one_thread_or_two(Job *job) {
    for (job->host->threads = 1; job->host->threads <= 2; job->host->threads++) {
        KeyId *expected = memory_allocate(job, ACCESSES, sizeof(KeyId));
        TraceBuilder *builder = trace_builder_start(job, (Needs){0});
        Trace trace = {0};
        CHECK(add_numbers(builder, memory_allocate(job, KEYS, sizeof(KeyId)), expected));
        CHECK(trace_builder_finish(builder, &trace) && trace.count == ACCESSES);
        CHECK(memcmp(trace.ids, expected, ACCESSES * sizeof(KeyId)) == 0);
        CHECK(dictionary_build_index(job, &trace.keys));
        for (KeyId id = 0; id < trace.keys.count; id++)
            CHECK(dictionary_find(&trace.keys, dictionary_key(&trace.keys, id)) == id);
    }
}

static void the_second_threads_error_reaches_the_caller(Job *job) {
    KeyId *expected = memory_allocate(job, ACCESSES, sizeof(KeyId));
    KeyId *id_after = memory_allocate(job, KEYS, sizeof(KeyId));
    *job->host = (Host){.threads = 2, .memory = job->memory_used + (12 << 20)};
    TraceBuilder *builder = trace_builder_start(job, (Needs){0});
    add_numbers(builder, id_after, expected);
    while (job_advance(job, 0)) /* as a file's reader does between accesses */
        continue;
    CHECK(failed_with(job, "memory budget"));
}

int main(void) {
    RUN(beladys_anomaly);
    RUN(ids_follow_first_appearance_on_one_thread_or_two);
    RUN(the_second_threads_error_reaches_the_caller);
}
