/* A packed trace. Each input is tried as it is, and with a right checksum after it. */
#include "fuzz/fuzz.h"

#include "base/hash.h"
#include "cache/curve.h"
#include "cache/sweep.h"
#include "trace/packed.h"

#include <math.h>

static const Needs ALL = {NEED_OPTIONAL, NEED_OPTIONAL};

/* What trace.h promises, on which the policies index their arrays. */
static void check_trace(const Trace *trace) {
    KeyId unseen = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        CHECK(trace->ids[i] <= unseen);
        unseen += trace->ids[i] == unseen;
        double time = trace_time_at(trace, i);
        CHECK(trace_size_at(trace, i) >= ABSENT);
        CHECK(time == ABSENT || (time >= 0 && isfinite(time)));
    }
    CHECK(unseen == trace->keys.count);
}

static void check_repacking(Job *job, const Trace *trace) {
    Buffer blob = {.job = job};
    Trace copy;
    CHECK(packed_write(trace, &blob) && packed_read(job, buffer_bytes(&blob), ALL, &copy));
    CHECK(copy.count == trace->count);
    for (uint32_t i = 0; i < trace->count; i++) {
        KeyId id = trace->ids[i];
        CHECK(copy.ids[i] == id && trace_size_at(&copy, i) == trace_size_at(trace, i));
        CHECK(trace_time_at(&copy, i) == trace_time_at(trace, i));
        CHECK(bytes_equal(dictionary_key(&copy.keys, id), dictionary_key(&trace->keys, id)));
        CHECK(dictionary_is_blob(&copy.keys, id) == dictionary_is_blob(&trace->keys, id));
    }
}

/* LRU agrees with its curve, and no policy has fewer misses than `optimal`. */
static void check_replays(Job *job, Trace *trace) {
    uint64_t entries = trace->keys.count / 2 + 1;
    Setup setups[POLICY_COUNT];
    size_t optimal = 0;
    for (size_t i = 0; i < POLICY_COUNT; i++) {
        setups[i] = (Setup){policies[i], {.amount = entries}, NO_TTL};
        optimal = policies[i]->needs_future ? i : optimal;
    }
    Curve curve;
    const Totals *totals = sweep(job, trace, setups, POLICY_COUNT, 0);
    CHECK(totals && curve_compute(job, trace, 0, &curve));
    CHECK(totals[0].hits == curve_hits(&curve, entries));
    for (size_t i = 0; i < POLICY_COUNT; i++)
        CHECK(totals[i].hits <= totals[optimal].hits && totals[i].accesses == trace->count);
}

static bool read_packed(Job *job, Bytes blob, void *context) {
    (void)context;
    Trace trace;
    if (!packed_read(job, blob, ALL, &trace))
        return false;
    check_trace(&trace);
    check_repacking(job, &trace);
    check_replays(job, &trace);
    return true;
}

static bool read_keys_only(Job *job, Bytes blob, void *context) {
    (void)context;
    Trace trace;
    return packed_read(job, blob, (Needs){NEED_IGNORED, NEED_IGNORED}, &trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(read_packed, (Bytes){data, size}, NULL);
    Bytes signed_blob = {.size = size + sizeof(uint64_t)};
    uint8_t *copy = malloc(signed_blob.size);
    CHECK(copy);
    signed_blob.data = memcpy(copy, data, size);
    store_le64(copy + size, hash_xxh3((Bytes){data, size}));
    CHECK(run_trial(read_packed, signed_blob, NULL) ==
          run_trial(read_keys_only, signed_blob, NULL));
    free(copy);
    return 0;
}
