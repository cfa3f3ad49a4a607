/*   SELECT policy, capacity, hit_rate
 *   FROM lru_replay('requests', '[1000, "10%", "64MiB"]', '["lru", "sieve"]');
 *
 *   SELECT byte_hit_rate FROM lru_replay('file:access.log', '1GB', '{"min_uses": 2, "ttl": 600}');
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/source.h"
#include "base/memory.h"
#include "cache/running.h"
#include "cache/sweep.h"

enum { SOURCE, CAPACITIES, POLICIES, WARMUP, TTL };
enum {
    POLICY,
    CAPACITY,
    UNIT,
    REQUESTED,
    ACCESSES,
    HITS,
    MISSES,
    HIT_RATE,
    EVICTIONS,
    BYTES,
    MISSED_BYTES,
    BYTE_HIT_RATE,
    BYTES_WRITTEN,
    EXPIRATIONS,
    MISSED_COST,
    IS_EXACT,
    HIT_RATE_ERROR,
    PEAK_BYTES,
    RUNNING_HIT_RATE,
    RUNNING_HIT_RATE_LOW,
    RUNNING_HIT_RATE_HIGH,
    SHIELD_HITS,
};

typedef struct Replay {
    const ValueList *capacities;
    bool has_costs, is_sample;

    /* One of each for every row. */
    Setup *setups;
    sqlite3_value **requested;
    Totals *totals, *running;
    size_t count, setups_capacity, requested_capacity;
} Replay;

static bool add_row(Job *job, Replay *replay, Setup setup, sqlite3_value *requested) {
    size_t row = replay->count++;
    if (row == SWEEP_RUNS_MAX)
        return job_fail(job, "policies times capacities is over the limit of %d runs; split them",
                        SWEEP_RUNS_MAX);
    replay->setups =
        memory_reserve(job, replay->setups, &replay->setups_capacity, row + 1, sizeof(Setup));
    replay->requested = memory_reserve(job, replay->requested, &replay->requested_capacity, row + 1,
                                       sizeof(void *));
    if (!replay->setups || !replay->requested)
        return false;
    replay->setups[row] = setup;
    replay->requested[row] = requested;
    return true;
}

static bool add_cache(Call *call, Replay *replay, CacheDescription cache) {
    Job *job = &call->job;
    if (!argument_ttl(call, TTL, &cache))
        return false;
    for (size_t i = 0; i < replay->capacities->count; i++) {
        sqlite3_value *requested = replay->capacities->values[i];
        Setup setup = {.cache = cache};
        if (!value_capacity(job, requested, &setup.capacity) || !setup_check(job, &setup) ||
            !add_row(job, replay, setup, requested))
            return false;
    }
    return true;
}

static bool add_caches(Call *call, Replay *replay, sqlite3_value *value) {
    Job *job = &call->job;
    CacheDescription cache;
    Bytes name = sqlite3_value_type(value) == SQLITE_TEXT ? value_bytes(value) : bytes_of_text("");
    if (!name.data)
        return job_out_of_memory(job);
    if (!bytes_match(name, "all"))
        return value_cache(job, value, &cache) && add_cache(call, replay, cache);
    for (size_t i = 0; i < policy_count && job_ok(job); i++)
        add_cache(call, replay, cache_description_of(policies[i]));
    return job_ok(job);
}

static bool plan_rows(Call *call, Replay *replay) {
    Job *job = &call->job;
    if (!argument_given(call, POLICIES))
        return add_cache(call, replay, cache_description_of(policies[0]));
    const ValueList *caches = argument_list(call, POLICIES);
    for (size_t i = 0; caches && i < caches->count && job_ok(job); i++)
        add_caches(call, replay, caches->values[i]);
    return job_ok(job);
}

static bool wants_running(Call *call) {
    return table_reads_column(call, RUNNING_HIT_RATE) ||
           table_reads_column(call, RUNNING_HIT_RATE_LOW) ||
           table_reads_column(call, RUNNING_HIT_RATE_HIGH);
}

static bool replay_running(Job *job, Replay *replay, Trace *trace) {
    const History *history = history_infer(job, trace, NULL, NULL);
    for (size_t i = 0; i < replay->count; i++) {
        replay->setups[i].history = history;
        replay->setups[i].wants_error = true;
    }
    replay->running = history ? sweep(job, trace, replay->setups, replay->count, 0) : NULL;
    return replay->running;
}

static bool start(Call *call, void *state, uint64_t *rows) {
    Replay *replay = state;
    int64_t warmup = 0;
    replay->capacities = argument_list(call, CAPACITIES);
    if (!replay->capacities || !argument_integer(call, WARMUP, 0, INT64_MAX, &warmup) ||
        !plan_rows(call, replay))
        return false;
    Needs needs = {.takes_sample = true};
    if (table_reads_column(call, BYTE_HIT_RATE) || table_reads_column(call, BYTES_WRITTEN))
        needs.size = NEED_OPTIONAL;
    for (size_t i = 0; i < replay->count; i++) {
        setup_add_needs(&replay->setups[i], &needs);
        replay->setups[i].wants_error = table_reads_column(call, HIT_RATE_ERROR);
    }
    Trace trace;
    if (!source_read(call, SOURCE, needs, &trace))
        return false;
    replay->totals = sweep(&call->job, &trace, replay->setups, replay->count, (uint64_t)warmup);
    replay->has_costs = trace.costs;
    replay->is_sample = trace.sample;
    *rows = replay->count;
    return replay->totals && (!wants_running(call) || replay_running(&call->job, replay, &trace));
}

/* The columns that only a cache that was really replayed has. */
static bool replayed_column(Call *call, const Replay *replay, uint64_t row, int index) {
    const Setup *setup = &replay->setups[row];
    const Totals *totals = &replay->totals[row];
    const Totals *running = replay->running ? &replay->running[row] : totals;
    switch (index) {
    case EVICTIONS: return result_count(call, totals->counts.evictions);
    case MISSED_BYTES: return !setup->capacity.in_bytes || result_count(call, totals->missed_bytes);
    case BYTE_HIT_RATE:
        return result_rate(call, totals->bytes - totals->missed_bytes, totals->bytes);
    case BYTES_WRITTEN:
        return !totals->has_bytes || result_count(call, totals->counts.bytes_written);
    case SHIELD_HITS:
        return !setup->cache.fleet || !setup->cache.fleet->has_shield ||
               result_count(call, totals->counts.shield_hits);
    case EXPIRATIONS: return result_count(call, totals->counts.expirations);
    case MISSED_COST: return !replay->has_costs || result_real(call, totals->missed_cost);
    case RUNNING_HIT_RATE: return result_rate(call, running->hits, running->accesses);
    case RUNNING_HIT_RATE_LOW: return result_rate(call, running->hits_low, running->accesses);
    case RUNNING_HIT_RATE_HIGH: return result_rate(call, running->hits_high, running->accesses);
    default: return !setup->cache.policy->is_server || result_count(call, totals->peak_bytes);
    }
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Replay *replay = state;
    const Setup *setup = &replay->setups[row];
    const Totals *totals = &replay->totals[row];
    bool in_bytes = setup->capacity.in_bytes;
    switch (index) {
    case POLICY: return result_text(call, bytes_of_text(setup->cache.name));
    case CAPACITY: return result_count(call, setup->capacity.amount);
    case UNIT: return result_text(call, bytes_of_text(in_bytes ? "bytes" : "entries"));
    case REQUESTED: return result_value(call, replay->requested[row]);
    case ACCESSES: return result_count(call, totals->accesses);
    case HITS: return result_count(call, totals->hits);
    case MISSES: return result_count(call, totals->accesses - totals->hits);
    case HIT_RATE: return result_rate(call, totals->hits, totals->accesses);
    case BYTES: return !in_bytes || result_count(call, totals->bytes);
    case IS_EXACT: return result_integer(call, totals->is_exact);
    case HIT_RATE_ERROR:
        return !(totals->is_exact || replay->is_sample) ||
               result_real(call, totals->hit_rate_error);
    default: return setup_is_bound(setup) || replayed_column(call, replay, row, index);
    }
}

static const TableFunction function = {
    {"lru_replay", {"source", "capacities", "policies", "warmup", "ttl"}, 2},
    {"policy TEXT", "capacity INTEGER", "unit TEXT", "requested", "accesses INTEGER",
     "hits INTEGER", "misses INTEGER", "hit_rate REAL", "evictions INTEGER", "bytes INTEGER",
     "missed_bytes INTEGER"},
    .hidden_columns = {"byte_hit_rate REAL", "bytes_written INTEGER", "expirations INTEGER",
                       "missed_cost REAL", "is_exact INTEGER", "hit_rate_error REAL",
                       "peak_bytes INTEGER", "running_hit_rate REAL", "running_hit_rate_low REAL",
                       "running_hit_rate_high REAL", "shield_hits INTEGER"},
    .implied_argument = POLICIES,
    .implied_default = "lru",
    .implying_column = POLICY,
    .state_size = sizeof(Replay),
    .start = start,
    .column = column,
};

int register_lru_replay(Connection *connection) {
    return table_register(connection, &function);
}
