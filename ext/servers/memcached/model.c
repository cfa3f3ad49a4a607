/* memcached 1.6, newly started, under a cache-aside client: a get that misses is followed by a set.
 * The capacity is -m, and peak_bytes is the statistic total_malloced. */
#include "base/memory.h"
#include "servers/memcached/items.h"

/* The LRU crawler's constants, from the source. Times are in seconds. */
enum {
    WAIT_STEP = 60,
    WAIT_MAX = 3600, /* also how far ahead a crawl looks */
    PAUSE = 6,       /* added to every wait */
    WORTHWHILE_PERCENT = 1,
};

typedef struct Memcached {
    Items items;
    Mover mover;
    uint32_t next_crawls[CLASSES_MAX], crawl_waits[CLASSES_MAX];
} Memcached;

/* The crawler frees the expired items that are not at the end of a segment. It comes back to a
 * class sooner if it saw many items that are about to expire, and later if not. The server keeps a
 * schedule for each segment, and the model one for the three together. */
static void crawl(Memcached *memcached, uint8_t class_id) {
    Items *items = &memcached->items;
    const Slabs *slabs = &items->slabs;
    const uint32_t now = items->clock.now;
    uint32_t *wait = &memcached->crawl_waits[class_id];
    const uint32_t soon = now + (uint32_t)min_u64(*wait + WAIT_STEP, WAIT_MAX);
    uint64_t expiring_soon = 0, expiring_later = 0;
    /* An item in parts is counted in the largest class, but its head lies in another's page. */
    const bool has_ttls =
        items->lrus[class_id].expiring > 0 || items->lrus[slabs->class_count - 1].expiring > 0;
    for (ChunkId page = list_oldest(slabs, class_id, LIST_PAGES); has_ttls && !is_anchor(page);
         page = slabs->chunks[page].newer) {
        const Chunk *end = &slabs->chunks[page_end(slabs, page)];
        for (const Chunk *chunk = &slabs->chunks[page + 1]; chunk < end; chunk++) {
            if (item_is_reclaimable(items, chunk))
                items_remove(items, chunk->key, OUTCOME_EXPIRED);
            expiring_soon += chunk->expires_at < soon;
            expiring_later += chunk->expires_at < now + WAIT_MAX;
        }
    }
    const uint64_t worthwhile =
        (uint64_t)items->lrus[class_id].expiring * WORTHWHILE_PERCENT / 100 + 1;
    if (expiring_soon > worthwhile)
        *wait -= *wait > 0 ? WAIT_STEP : 0;
    else if (expiring_later > worthwhile || expiring_later == 0)
        *wait = (uint32_t)min_u64(*wait + WAIT_STEP, WAIT_MAX);
    memcached->next_crawls[class_id] = now + *wait + PAUSE;
}

/* What the server's background threads do in one second. */
static void run_background(Memcached *memcached) {
    Items *items = &memcached->items;
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++)
        if (items->slabs.classes[class_id].pages > 0)
            items_maintain(items, class_id);
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++)
        if (items->clock.now >= memcached->next_crawls[class_id])
            crawl(memcached, class_id);
    mover_run(&memcached->mover, items);
}

static void *start(Job *job, Cache *cache) {
    const MemcachedSettings *settings = cache->description->settings;
    const Dictionary *dictionary = &cache->trace->keys;
    const uint64_t pages = cache->capacity / PAGE_BYTES,
                   max_object = cache->description->max_object;
    Memcached *memcached = memory_allocate(job, 1, sizeof *memcached);
    Key *keys = memory_resize(job, NULL, dictionary->count, sizeof *keys);
    uint32_t *lengths = trace_key_sizes(job, cache->trace);
    if (!memcached || !keys || !lengths ||
        !slabs_start(job, &memcached->items.slabs, pages, settings->growth_factor, max_object,
                     cache->scale))
        return NULL;
    for (KeyId id = 0; id < dictionary->count && job_step(job, id); id++)
        keys[id] = (Key){NO_CHUNK, lengths[id]};
    memory_free(job, lengths);
    Items *items = &memcached->items;
    memcached->mover.window = settings->mover_window;
    items->cache = cache;
    items->keys = keys;
    items->clock = clock_start(cache->trace);
    /* With -m under twice -I the server does not start, so nothing is ever stored. */
    items->item_bytes_max = pages * PAGE_BYTES >= 2 * max_object ? max_object : 0;
    run_background(memcached);
    return job_ok(job) ? memcached : NULL;
}

/* After a long pause only the last seconds are run, since the mover remembers no more. */
static void pass_time(Memcached *memcached, double time) {
    Items *items = &memcached->items;
    Clock later = items->clock;
    if (!clock_advance(items->slabs.job, items->cache, &later, time))
        return;
    if (later.now - items->clock.now > memcached->mover.window + 1)
        items->clock.now = later.now - (memcached->mover.window + 1);
    while (items->clock.now < later.now) {
        items->clock.now++;
        run_background(memcached);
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
