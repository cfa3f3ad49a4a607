/* A packed trace. Each input is tried as it is, and with a right checksum after it. */
#include "fuzz/fuzz.h"

#include "base/hash.h"
#include "base/memory.h"
#include "cache/curve.h"
#include "cache/sampling/curve.h"
#include "cache/sweep.h"
#include "trace/packed/packed.h"

#include <math.h>

static const Needs ALL = {NEED_OPTIONAL, NEED_OPTIONAL};

/* What trace.h promises, on which the policies index their arrays. */
static void check_trace(const Trace *trace) {
    KeyId unseen = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        CHECK(trace->ids[i] <= unseen);
        unseen += trace->ids[i] == unseen;
        Access row = trace_access_at(trace, i);
        CHECK(row.size >= ABSENT && row.op < OP_FILL && row.ttl >= 0 && isfinite(row.ttl));
        CHECK(row.time == ABSENT || (row.time >= 0 && isfinite(row.time)));
        CHECK(row.cost == ABSENT || (row.cost >= 0 && isfinite(row.cost)));
    }
    CHECK(unseen == trace->keys.count);
}

static void check_repacking(Job *job, const Trace *trace) {
    Buffer blob = {.job = job};
    Trace copy;
    CHECK(packed_write(trace, &blob) && packed_read(job, buffer_bytes(&blob), ALL, &copy));
    CHECK(copy.count == trace->count);
    for (uint32_t i = 0; i < trace->count; i++) {
        Access a = trace_access_at(trace, i);
        Access b = trace_access_at(&copy, i);
        CHECK(copy.ids[i] == trace->ids[i] && bytes_equal(a.key, b.key) && a.is_blob == b.is_blob);
        CHECK(a.size == b.size && a.time == b.time && a.op == b.op);
        CHECK(a.ttl == b.ttl && a.cost == b.cost);
    }
}

/* LRU agrees with its curve, and no policy has fewer misses than `optimal`. */
static void check_replays(Job *job, Trace *trace) {
    uint64_t entries = trace->keys.count / 2 + 1;
    if (trace->ttls && trace->reading.untimed_rows > 0)
        return;
    Setup *setups = memory_allocate(job, policy_count, sizeof *setups);
    CHECK(setups);
    size_t optimal = 0;
    for (size_t i = 0; i < policy_count; i++) {
        setups[i] = setup_of(cache_description_of(policies[i]), (Capacity){.amount = entries});
        setups[i].wants_error = i < 2;
        optimal = policies[i]->needs_future ? i : optimal;
    }
    const Totals *totals = sweep(job, trace, setups, policy_count, 0);
    CHECK(totals);
    Curve curve;
    SampledCurve sampled;
    if (curve_is_possible(trace) && trace->sample)
        CHECK(sampled_curve_compute(job, trace, 1, &sampled) &&
              sampled_curve_error(&sampled, entries) <= 1);
    else if (curve_is_possible(trace))
        CHECK(curve_compute(job, trace, 0, &curve) &&
              totals[0].hits == curve_hits(&curve, entries));
    for (size_t i = 0; i < policy_count; i++) {
        CHECK(totals[i].accesses == trace->reading.reads);
        CHECK(totals[i].hits <= totals[i].accesses && totals[i].hit_rate_error <= 1);
        CHECK(totals[i].hits <= totals[optimal].hits || !totals[optimal].is_exact);
    }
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
    bool opens_in_part = run_trial(read_keys_only, signed_blob, NULL);
    CHECK(!run_trial(read_packed, signed_blob, NULL) || opens_in_part);
    free(copy);
    return 0;
}
