#include "cache/setup.h"

void setup_add_needs(const Setup *setup, Needs *needs) {
    const CacheDescription *cache = &setup->cache;
    if (setup->capacity.in_bytes || cache->max_object != UINT64_MAX)
        needs->size = NEED_REQUIRED;
    if (cache->policy->is_server || cache->ttl != NO_TTL || cache->lazy_ttl != NO_TTL)
        needs->time = NEED_REQUIRED;
}

bool setup_check(Job *job, const Setup *setup) {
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
    return !setup->cache.policy->needs_future || setup_is_bound(setup) ||
           trace_link_future(job, trace);
}

bool setup_is_exact(const Setup *setup, const Trace *trace) {
    const CacheDescription *cache = &setup->cache;
    if (trace->sample)
        return false;
    if (!cache->policy->needs_future)
        return !cache->policy->is_server;
    return !setup->capacity.in_bytes && !description_goes_stale(cache, trace) &&
           !description_expires(cache, trace) && !description_filters(cache);
}
