#include "cache/policy.h"

#include <inttypes.h>

extern const Policy lru_policy, fifo_policy, clock_policy, sieve_policy, s3fifo_policy, arc_policy,
    two_queue_policy, lfu_policy, lirs_policy, tinylfu_policy, gdsf_policy, lhd_policy,
    optimal_policy;

/* The first five are also the live cache's, in the order of LivePolicy. */
const Policy *const policies[] = {
    &lru_policy,  &fifo_policy,      &clock_policy,   &sieve_policy, &s3fifo_policy,
    &arc_policy,  &two_queue_policy, &lfu_policy,     &lirs_policy,  &tinylfu_policy,
    &gdsf_policy, &lhd_policy,       &optimal_policy,
};

const size_t policy_count = COUNT_OF(policies);

const Policy *policy_of_complexity(unsigned complexity) {
    for (size_t i = 0; i < policy_count; i++)
        if (policies[i]->complexity == complexity)
            return policies[i];
    return NULL;
}

CacheDescription cache_description_of(const Policy *policy) {
    return (CacheDescription){.policy = policy,
                              .name = policy->name,
                              .ttl = NO_TTL,
                              .lazy_ttl = NO_TTL,
                              .idle = NO_TTL,
                              .min_uses = 1,
                              .max_object = UINT64_MAX};
}

bool cache_description_named(Job *job, Bytes name, CacheDescription *description) {
    for (size_t i = 0; i < policy_count; i++) {
        if (bytes_match(name, policies[i]->name)) {
            *description = cache_description_of(policies[i]);
            return true;
        }
    }
    Buffer known = {.job = job};
    for (size_t i = 0; i < policy_count; i++)
        buffer_printf(&known, "%s, ", policies[i]->name);
    return job_fail(job,
                    "unknown policy %s; choose from %sor describe a cache in a JSON object such as "
                    "{\"server\": \"redis\"}",
                    bytes_quote(name).text, buffer_text(&known));
}

/* Such as "s3fifo ttl=60 min_uses=2". */
static const char *default_name(Job *job, const CacheDescription *description) {
    Buffer name = {.job = job};
    buffer_append_text(&name, description->policy->name);
    if (description->ttl != NO_TTL)
        buffer_printf(&name, " ttl=%s", number_format(description->ttl).text);
    if (description->idle != NO_TTL)
        buffer_printf(&name, " idle=%s", number_format(description->idle).text);
    if (description->min_uses > 1)
        buffer_printf(&name, " min_uses=%" PRIu64, description->min_uses);
    if (description->doorkeeper > 0)
        buffer_printf(&name, " doorkeeper=%" PRIu64, description->doorkeeper);
    if (description->max_object != UINT64_MAX)
        buffer_printf(&name, " max_object=%" PRIu64, description->max_object);
    if (description->invalidates)
        buffer_append_text(&name, " writes=invalidate");
    if (description->has_lazy_rows)
        buffer_append_text(&name, " expiry=lazy");
    if (description->counts_any_block)
        buffer_append_text(&name, " prefixes=ignored");
    return buffer_text(&name);
}

bool cache_description_of_object(Job *job, const json_t *object, CacheDescription *description) {
    static const char *const members[] = {
        "policy", "ttl",      "min_uses", "doorkeeper", "max_object", "writes", "expiry",
        "idle",   "prefixes", "nodes",    "routing",    "shield",     "server", "name"};
    static const char *const write_rules[] = {"store", "invalidate"};
    static const char *const expiry_rules[] = {"prompt", "lazy"};
    static const char *const prefix_rules[] = {"whole", "ignored"};
    const char *policy = policies[0]->name;
    int64_t min_uses = 1;
    int write_rule = 0, expiry_rule = 0, prefix_rule = 0;
    if (!members_check(job, "the cache", object, members, COUNT_OF(members)) ||
        !member_text(job, object, "policy", &policy) ||
        !cache_description_named(job, bytes_of_text(policy), description) ||
        !member_seconds(job, object, "ttl", &description->ttl) ||
        !member_seconds(job, object, "idle", &description->idle) ||
        !member_choice(job, object, "prefixes", prefix_rules, COUNT_OF(prefix_rules),
                       &prefix_rule) ||
        !member_integer(job, object, "min_uses", 1, INT64_MAX, &min_uses) ||
        !member_bytes(job, object, "doorkeeper", &description->doorkeeper) ||
        !member_bytes(job, object, "max_object", &description->max_object) ||
        !member_choice(job, object, "writes", write_rules, COUNT_OF(write_rules), &write_rule) ||
        !member_choice(job, object, "expiry", expiry_rules, COUNT_OF(expiry_rules), &expiry_rule))
        return false;
    description->min_uses = (uint64_t)min_uses;
    description->invalidates = write_rule == 1;
    description->has_lazy_rows = expiry_rule == 1;
    description->counts_any_block = prefix_rule == 1;
    description->name = default_name(job, description);
    if (description->has_lazy_rows) {
        description->lazy_ttl = description->ttl;
        description->ttl = NO_TTL;
    }
    return job_ok(job) && member_text(job, object, "name", &description->name);
}
