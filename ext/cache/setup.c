#include "cache/setup.h"

#include "cache/fleet/partition.h"

static bool has_shield(const Setup *setup) {
    return setup->cache.fleet && setup->cache.fleet->has_shield;
}

static Setup shield_of(const Setup *setup) {
    const Fleet *fleet = setup->cache.fleet;
    return setup_of(fleet->shield ? *fleet->shield : setup->cache, fleet->shield_capacity);
}

static void add_own_needs(Setup setup, Needs *needs) {
    const CacheDescription *cache = &setup.cache;
    if (setup.capacity.in_bytes || cache->max_object != UINT64_MAX)
        needs->size = NEED_REQUIRED;
    if (cache->policy->is_server || cache->ttl != NO_TTL || cache->lazy_ttl != NO_TTL ||
        cache->idle != NO_TTL)
        needs->time = NEED_REQUIRED;
}

void setup_add_needs(const Setup *setup, Needs *needs) {
    add_own_needs(*setup, needs);
    if (has_shield(setup))
        add_own_needs(shield_of(setup), needs);
    needs->client |= setup->cache.fleet && setup->cache.fleet->routing == ROUTING_CLIENT;
}

static bool check_own(Job *job, const Setup *setup) {
    const Policy *policy = setup->cache.policy;
    if (policy->is_server && !setup->capacity.in_bytes)
        return job_fail(job, "%s takes its capacity in bytes; give a unit, as in '64MiB'",
                        policy->name);
    if (policy->is_server && setup->cache.lazy_ttl != NO_TTL)
        return job_fail(job,
                        "%s expires entries in its own way; leave out the ttl argument, and put "
                        "the TTL in its description",
                        policy->name);
    return true;
}

bool setup_check(Job *job, const Setup *setup) {
    const Setup shield = has_shield(setup) ? shield_of(setup) : *setup;
    if (setup->cache.fleet &&
        (setup_is_bound(setup) || (has_shield(setup) && shield.cache.policy->needs_future)))
        return job_fail(job,
                        "optimal cannot be a shield, or a node in bytes; choose another policy");
    return check_own(job, setup) && check_own(job, &shield);
}

bool setup_prepare(Job *job, Setup *setup, Trace *trace) {
    if (!setup_check(job, setup))
        return false;
    if (trace->ttls && !trace->times)
        return job_fail(
            job,
            "the source has TTLs but no times; name its time column, or leave the TTLs out with %s",
            job_remedy(job, "\"ttl\": null", "--describe '{\"ttl\": null}'"));
    if (trace->ttls && trace->reading.untimed_rows > 0 &&
        !trace_check_needs(job, trace, (Needs){.time = NEED_REQUIRED, .takes_sample = true}))
        return false;
    capacity_resolve(&setup->capacity, trace);
    if (setup->cache.fleet)
        return partition_prepare(job, &setup->cache, setup->history && !trace_census(trace), trace);
    return !setup->cache.policy->needs_future || setup_is_bound(setup) ||
           trace_link_future(job, trace);
}

bool setup_is_exact(const Setup *setup, const Trace *trace) {
    const CacheDescription *cache = &setup->cache;
    if (trace->sample || (has_shield(setup) && shield_of(setup).cache.policy->is_server))
        return false;
    if (!cache->policy->needs_future)
        return !cache->policy->is_server;
    return !setup->capacity.in_bytes && !trace->continues &&
           !description_goes_stale(cache, trace) && !description_expires(cache, trace) &&
           !description_filters(cache);
}
