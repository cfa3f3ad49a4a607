#include "cache/containers/ring.h"

#include "base/memory.h"

bool rings_start(Job *job, Ring *rings, size_t count, const Cache *cache) {
    uint64_t size = power_of_two_from(cache_most_keys(cache));
    uint32_t *places = NULL;
    if (cache_has_removals(cache)) {
        size = min_u64(2 * size, (uint64_t)UINT32_MAX + 1);
        places = memory_resize(job, NULL, cache->trace->keys.count, sizeof *places);
    }
    for (size_t i = 0; i < count; i++)
        rings[i] = (Ring){.slots = memory_resize(job, NULL, size, sizeof(KeyId)),
                          .mask = size - 1,
                          .places = places};
    return job_ok(job);
}

Ring ring_without_holes(Ring ring) {
    uint64_t end = ring.added;
    ring.added = ring.taken;
    for (uint64_t i = ring.taken; i < end; i++) {
        KeyId id = ring.slots[i & ring.mask];
        if (id != NO_KEY) {
            ring.places[id] = (uint32_t)(ring.added & ring.mask);
            ring.slots[ring.added++ & ring.mask] = id;
        }
    }
    return ring;
}
