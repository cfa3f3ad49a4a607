/*   SELECT policy, capacity, hit_rate
 *   FROM lru_replay('requests', '[1000, "10%", "64MiB"]', '["lru", "sieve"]');
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/source.h"
#include "base/memory.h"
#include "cache/sweep.h"

enum { SOURCE, CAPACITIES, POLICIES, WARMUP, TTL };
enum { POLICY, CAPACITY, UNIT, REQUESTED, ACCESSES, HITS, MISSES, HIT_RATE, EVICTIONS, BYTES };

typedef struct Replay {
    const ValueList *capacities;
    double ttl;

    /* One of each for every row. */
    Setup *setups;
    sqlite3_value **requested;
    Totals *totals;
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

/* A policy that came from 'all' passes over the capacities that it cannot take. */
static bool add_policy(Job *job, Replay *replay, const Policy *policy, bool is_from_all) {
    for (size_t i = 0; i < replay->capacities->count; i++) {
        sqlite3_value *requested = replay->capacities->values[i];
        Setup setup = {.policy = policy, .ttl = replay->ttl};
        if (!value_capacity(job, requested, &setup.capacity))
            return false;
        if (is_from_all && setup.capacity.in_bytes && !policy->takes_bytes)
            continue;
        if (!check_unit(job, policy, setup.capacity) || !add_row(job, replay, setup, requested))
            return false;
    }
    return true;
}

static bool plan_rows(Call *call, Replay *replay) {
    Job *job = &call->job;
    if (!argument_given(call, POLICIES))
        return add_policy(job, replay, policies[0], false);
    const ValueList *names = argument_list(call, POLICIES);
    for (size_t i = 0; names && i < names->count && job_ok(job); i++) {
        const Policy *named;
        if (!value_policy(job, names->values[i], true, &named))
            return false;
        for (size_t p = 0; p < POLICY_COUNT && job_ok(job); p++)
            if (!named || named == policies[p])
                add_policy(job, replay, policies[p], !named);
    }
    return job_ok(job);
}

static bool start(Call *call, void *state, uint64_t *rows) {
    Replay *replay = state;
    int64_t warmup = 0;
    replay->capacities = argument_list(call, CAPACITIES);
    if (!replay->capacities || !argument_integer(call, WARMUP, 0, INT64_MAX, &warmup) ||
        !argument_ttl(call, TTL, &replay->ttl) || !plan_rows(call, replay))
        return false;
    Needs needs = {0};
    for (size_t i = 0; i < replay->count; i++)
        setup_add_needs(&replay->setups[i], &needs);
    Trace trace;
    if (!source_read(call, SOURCE, needs, &trace))
        return false;
    replay->totals = sweep(&call->job, &trace, replay->setups, replay->count, (uint64_t)warmup);
    *rows = replay->count;
    return replay->totals;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Replay *replay = state;
    const Setup *setup = &replay->setups[row];
    const Totals *totals = &replay->totals[row];
    bool in_bytes = setup->capacity.in_bytes;
    switch (index) {
    case POLICY: return result_text(call, bytes_of_text(setup->policy->name));
    case CAPACITY: return result_count(call, setup->capacity.amount);
    case UNIT: return result_text(call, bytes_of_text(in_bytes ? "bytes" : "entries"));
    case REQUESTED: return result_value(call, replay->requested[row]);
    case ACCESSES: return result_count(call, totals->accesses);
    case HITS: return result_count(call, totals->hits);
    case MISSES: return result_count(call, totals->accesses - totals->hits);
    case HIT_RATE: return result_rate(call, totals->hits, totals->accesses);
    case EVICTIONS: return result_count(call, totals->evictions);
    case BYTES: return !in_bytes || result_count(call, totals->bytes);
    default: return !in_bytes || result_count(call, totals->missed_bytes);
    }
}

static const TableFunction function = {
    {"lru_replay", {"source", "capacities", "policies", "warmup", "ttl"}, 2},
    {"policy TEXT", "capacity INTEGER", "unit TEXT", "requested", "accesses INTEGER",
     "hits INTEGER", "misses INTEGER", "hit_rate REAL", "evictions INTEGER", "bytes INTEGER",
     "missed_bytes INTEGER"},
    .implied_argument = POLICIES,
    .implying_column = POLICY,
    .state_size = sizeof(Replay),
    .start = start,
    .column = column,
};

int register_lru_replay(Connection *connection) {
    return table_register(connection, &function);
}
