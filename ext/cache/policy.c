#include "cache/policy.h"

extern const Policy lru_policy, fifo_policy, clock_policy, sieve_policy, s3fifo_policy, arc_policy,
    two_queue_policy, lfu_policy, lirs_policy, tinylfu_policy, gdsf_policy, lhd_policy,
    optimal_policy;

const Policy *const policies[] = {
    &lru_policy,  &fifo_policy,      &clock_policy,   &sieve_policy, &s3fifo_policy,
    &arc_policy,  &two_queue_policy, &lfu_policy,     &lirs_policy,  &tinylfu_policy,
    &gdsf_policy, &lhd_policy,       &optimal_policy,
};

const size_t policy_count = COUNT_OF(policies);

CacheDescription cache_description_of(const Policy *policy) {
    return (CacheDescription){.policy = policy,
                              .name = policy->name,
                              .ttl = NO_TTL,
                              .min_uses = 1,
                              .max_object = UINT64_MAX};
}
