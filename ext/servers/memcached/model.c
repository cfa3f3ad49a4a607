/* memcached 1.6, newly started, under a cache-aside client: a get that misses is followed by a set.
 * The capacity is -m, and peak_bytes is the statistic total_malloced. */
#include "base/memory.h"
#include "servers/memcached/crawler.h"
#include "servers/memcached/mover.h"

typedef struct Memcached {
    Items items;
    Crawler crawler;
    Mover mover;
} Memcached;

static void *start(Job *job, Cache *cache) {
    const double *growth_factor = cache->description->settings;
    const Dictionary *dictionary = &cache->trace->keys;
    const uint64_t pages = cache->capacity / PAGE_BYTES,
                   max_object = cache->description->max_object;
    Memcached *memcached = memory_allocate(job, 1, sizeof *memcached);
    Key *keys = memory_resize(job, NULL, dictionary->count, sizeof *keys);
    if (!memcached || !keys ||
        !slabs_start(job, &memcached->items.slabs, pages, *growth_factor, max_object, cache->scale))
        return NULL;
    for (KeyId id = 0; id < dictionary->count && job_step(job, id); id++)
        keys[id] = (Key){NO_CHUNK, (uint32_t)dictionary_key(dictionary, id).size};
    Items *items = &memcached->items;
    items->cache = cache;
    items->keys = keys;
    items->clock = clock_start(cache->trace);
    /* With -m under twice -I the server does not start, so nothing is ever stored. */
    items->item_bytes_max = pages * PAGE_BYTES >= 2 * max_object ? max_object : 0;
    crawler_run(&memcached->crawler, items);
    mover_run(&memcached->mover, items);
    return job_ok(job) ? memcached : NULL;
}

/* Does each second's background work. Of a long pause, only the mover's window need be followed. */
static void pass_time(Memcached *memcached, double time) {
    Items *items = &memcached->items;
    Clock later = items->clock;
    if (!clock_advance(items->slabs.job, items->cache, &later, time))
        return;
    if (later.now - items->clock.now > MOVER_WINDOW + 1)
        items->clock.now = later.now - (MOVER_WINDOW + 1);
    while (items->clock.now < later.now) {
        items->clock.now++;
        for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++)
            if (items->slabs.classes[class_id].pages > 0)
                items_maintain(items, class_id);
        crawler_run(&memcached->crawler, items);
        mover_run(&memcached->mover, items);
    }
    items->clock = later;
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Items *items = &((Memcached *)state)->items;
    if (request.time >= items->clock.next_tick)
        pass_time(state, request.time);
    if (request.op == OP_PASS)
        return OUTCOME_PASS;
    if (request.op != OP_SET && cache_holds(cache, request.id)) {
        const ChunkId item = items->keys[request.id].item;
        if (request.op == OP_GET && !item_has_expired(items, &items->slabs.chunks[item])) {
            items_fetch(items, item);
            return OUTCOME_HIT;
        }
        items_remove(items, request.id, OUTCOME_DELETED);
    }
    const Outcome found = cache_look_up(cache, request.id);
    if (request.op != OP_DELETE)
        items_store(items, request.id, request.size, request.ttl);
    return found;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    fetch_early(&((const Memcached *)state)->items.keys[id]);
}

static void replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch);
    cache->peak_bytes = ((const Memcached *)state)->items.slabs.peak_pages * PAGE_BYTES;
}

const Replayer memcached_replayer = {.start = start, .replay = replay};
