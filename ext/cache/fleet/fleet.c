/* Several caches as one: each node is a Run of its own, over its own rows, and so is the shield.
 *
 * The shield's trace has all the rows. Its operations are written a span at a time, with a pass in
 * place of each get that a node answered. */
#include "base/memory.h"
#include "cache/fleet/partition.h"
#include "cache/running.h"

typedef struct Tier {
    Trace trace;
    Run *run;
} Tier;

typedef struct FleetRun {
    Job *job;
    const Partition *partition;
    Tier *nodes; /* NULL until the first span, which tells where they start */
    Tier shield;
    double *shield_expiries; /* by id, if the nodes take what is left of the shield's TTL */
    uint16_t *node_of;       /* by row, likewise */
} FleetRun;

static void *start(Job *job, Cache *cache) {
    FleetRun *fleet = memory_allocate(job, 1, sizeof *fleet);
    if (fleet)
        *fleet = (FleetRun){job, partition_find(cache->trace, cache->description->fleet)};
    return fleet;
}

/* How many of a share's rows come before a position, given that `known` do. */
static uint32_t rows_before(const Share *share, uint32_t known, uint32_t position) {
    uint32_t high = share->count;
    while (known < high) {
        const uint32_t middle = known + (high - known) / 2;
        if (share->positions[middle] < position)
            known = middle + 1;
        else
            high = middle;
    }
    return known;
}

/* A tier's history has its own middle, which is near the whole trace's. */
static bool start_tier(Job *job, Setup setup, uint32_t begin, Tier *tier) {
    if (setup.cache.policy->needs_future && !trace_link_future(job, &tier->trace))
        return false;
    tier->run = setup.history ? running_start(job, &setup, &tier->trace, begin > 0)
                              : run_start(job, &setup, &tier->trace);
    if (!tier->run || (setup.history && !run_until(job, tier->run, begin)))
        return false;
    tier->run->position = begin;
    tier->run->cache.counts = (Counts){0};
    return true;
}

/* A node's TTLs and the shield's expiries are kept where one follows from the other. */
static bool couple_ttls(FleetRun *fleet, const Cache *cache) {
    Job *job = fleet->job;
    fleet->shield_expiries = memory_allocate(job, cache->trace->keys.count, sizeof(double));
    fleet->node_of = memory_resize(job, NULL, cache->trace->count, sizeof *fleet->node_of);
    for (uint32_t node = 0; node < fleet->partition->count && job_ok(job); node++) {
        const Share *share = &fleet->partition->shares[node];
        Trace *trace = &fleet->nodes[node].trace;
        if (!trace->ttls)
            trace->ttls = memory_allocate(job, share->count, sizeof *trace->ttls);
        for (uint32_t i = 0; i < share->count; i++)
            fleet->node_of[share->positions[i]] = (uint16_t)node;
    }
    return job_ok(job);
}

static bool start_shield(FleetRun *fleet, const Cache *cache, Setup node, uint32_t begin) {
    const Fleet *layout = cache->description->fleet;
    Trace *trace = &fleet->shield.trace;
    *trace = *cache->trace;
    trace->ids = (KeyId *)fleet->partition->object_ids;
    trace->continues = NULL;
    trace->ops = memory_allocate(fleet->job, trace->count, sizeof *trace->ops);
    if (!trace->ops)
        return false;
    if (cache->trace->ops)
        memcpy(trace->ops, cache->trace->ops, trace->count);
    node.cache.is_in_cluster = false;
    Setup setup = {layout->shield ? *layout->shield : node.cache, layout->shield_capacity,
                   .history = cache->history};
    capacity_resolve(&setup.capacity, trace);
    return start_tier(fleet->job, setup, begin, &fleet->shield) &&
           (!node.cache.policy->honours_age || couple_ttls(fleet, cache));
}

static bool start_tiers(FleetRun *fleet, const Cache *cache, uint32_t begin) {
    const Partition *partition = fleet->partition;
    Setup setup = {*cache->description, {cache->capacity, cache->in_bytes}};
    setup.cache.fleet = NULL;
    fleet->nodes = memory_allocate(fleet->job, partition->count, sizeof *fleet->nodes);
    for (uint32_t i = 0; fleet->nodes && i < partition->count; i++) {
        const Share *share = &partition->shares[i];
        setup.history = cache->history ? share->history : NULL;
        if (!partition_gather(fleet->job, cache->trace, partition, share, &fleet->nodes[i].trace) ||
            !start_tier(fleet->job, setup, rows_before(share, 0, begin), &fleet->nodes[i]))
            return false;
    }
    return fleet->nodes &&
           (!cache->description->fleet->has_shield || start_shield(fleet, cache, setup, begin));
}

/* Moves a tier's counts to the fleet's. */
static void take_counts(Cache *cache, Cache *own, const KeyId *whole_ids) {
    cache->counts.evictions += own->counts.evictions;
    cache->counts.expirations += own->counts.expirations;
    cache->counts.bytes_written += own->counts.bytes_written;
    own->counts = (Counts){0};
    if (cache->first_evicted == NO_KEY && own->first_evicted != NO_KEY)
        cache->first_evicted = whole_ids ? whole_ids[own->first_evicted] : own->first_evicted;
    own->first_evicted = NO_KEY;
}

static void replay_node(FleetRun *fleet, Cache *cache, uint32_t node, Span span) {
    const Share *share = &fleet->partition->shares[node];
    Run *run = fleet->nodes[node].run;
    if (run->position == share->count || share->positions[run->position] >= span.end)
        return;
    const Span own = run_span(run, rows_before(share, run->position, span.end));
    for (uint32_t i = own.begin; i < own.end; i++)
        span.outcomes[share->positions[i] - span.begin] = own.outcomes[i - own.begin];
    take_counts(cache, &run->cache, share->whole_ids);
    cache->used = max_u64(cache->used, run->cache.used);
    cache->peak_bytes = max_u64(cache->peak_bytes, run->cache.peak_bytes);
}

static void replay_shield(FleetRun *fleet, Cache *cache, Span span) {
    for (uint32_t i = span.begin; i < span.end; i++)
        if (span.outcomes[i - span.begin] == OUTCOME_HIT)
            fleet->shield.trace.ops[i] = OP_PASS;
    const Span own = run_span(fleet->shield.run, span.end);
    for (uint32_t i = 0; i < span.end - span.begin; i++) {
        cache->counts.shield_hits += own.outcomes[i] == OUTCOME_HIT;
        span.outcomes[i] = own.outcomes[i] == OUTCOME_HIT ? OUTCOME_HIT : span.outcomes[i];
    }
    take_counts(cache, &fleet->shield.run->cache, NULL);
}

/* A node stores what the shield gives it only for the time that the shield's copy has left. */
static void replay_aged_row(FleetRun *fleet, Cache *cache, Span row) {
    const Cache *shield = &fleet->shield.run->cache;
    const Request request = request_at(shield->trace, row.begin, shield->description->ttl);
    const uint32_t node = fleet->node_of[row.begin];
    double *expiry = &fleet->shield_expiries[request.id];
    const bool is_fresh =
        request.op == OP_GET && cache_holds(shield, request.id) && *expiry > request.time;
    if (is_fresh && isfinite(*expiry))
        fleet->nodes[node].trace.ttls[fleet->nodes[node].run->position] = *expiry - request.time;
    replay_node(fleet, cache, node, row);
    if (!is_fresh && *row.outcomes != OUTCOME_HIT && request.op != OP_PASS)
        *expiry = request.time + request.ttl;
    replay_shield(fleet, cache, row);
}

static void replay(void *state, Cache *cache, Span span) {
    FleetRun *fleet = state;
    if (!job_ok(fleet->job) || (!fleet->nodes && !start_tiers(fleet, cache, span.begin))) {
        memset(span.outcomes, OUTCOME_WRITE, span.end - span.begin);
    } else if (fleet->shield_expiries) {
        for (uint32_t i = span.begin; i < span.end; i++)
            replay_aged_row(fleet, cache, (Span){i, i + 1, span.outcomes + (i - span.begin)});
    } else {
        for (uint32_t node = 0; node < fleet->partition->count; node++)
            replay_node(fleet, cache, node, span);
        if (fleet->shield.run)
            replay_shield(fleet, cache, span);
    }
}

const Replayer fleet_replayer = {.start = start, .replay = replay};
