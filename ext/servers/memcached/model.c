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

/* So that the model's time follows the requests, the background threads get a round only for so
 * many requests, after some to begin with. A server that is quieter than that has its rounds late.
 * Too little changes meanwhile for that to show in the hits. */
enum {
    FREE_ROUNDS = 4096,
    REQUESTS_PER_ROUND = 64,
    CHUNKS_PER_REQUEST = 2, /* that the crawler may then look at in each class */
};

typedef struct Memcached {
    Items items;
    Mover mover;
    uint32_t next_crawls[CLASSES_MAX], crawl_waits[CLASSES_MAX];
    uint64_t crawl_credits[CLASSES_MAX]; /* the chunks that the crawler may look at */
    uint64_t rounds;
    bool is_quiet;
    uint32_t census_count;     /* the first rows, if they are a census that tells of hits */
    uint32_t rounds_until;     /* the second up to which the background work has been done */
    uint32_t round_position;   /* of the row before which it was last done */
    uint64_t evictions;        /* as of the last tick */
    uint64_t evicting_seconds; /* a bit for each of the latest, the lowest for the last */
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
    const SlabClass *slab_class = &slabs->classes[class_id];
    const uint64_t chunks =
        has_ttls ? round_to_count(slab_class->pages * slab_class->chunks_per_page) : 0;
    if (memcached->is_quiet && chunks > memcached->crawl_credits[class_id])
        return;
    memcached->crawl_credits[class_id] = 0;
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

/* What the server's background threads do in the seconds since they last ran. */
static void run_background(Memcached *memcached, uint32_t position, uint32_t seconds) {
    Items *items = &memcached->items;
    memcached->rounds++;
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++)
        if (items->slabs.classes[class_id].pages > 0)
            items_maintain(items, class_id);
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++) {
        memcached->crawl_credits[class_id] +=
            CHUNKS_PER_REQUEST * (uint64_t)(position - memcached->round_position);
        if (items->clock.now >= memcached->next_crawls[class_id])
            crawl(memcached, class_id);
    }
    mover_run(&memcached->mover, items, seconds);
    memcached->rounds_until = items->clock.now;
    memcached->round_position = position;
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
    const Capture *census = trace_census(cache->trace);
    memcached->census_count = census && census->frequencies ? census->census_count : 0;
    items->cache = cache;
    items->keys = keys;
    items->clock = clock_start(cache->trace);
    /* With -m under twice -I the server does not start, so nothing is ever stored. */
    items->item_bytes_max = pages * PAGE_BYTES >= 2 * max_object ? max_object : 0;
    run_background(memcached, 0, 1);
    return job_ok(job) ? memcached : NULL;
}

/* After a long pause only the last seconds are run, since the mover remembers no more. It takes a
 * page only for a class that evicted in a quarter of those, and while that may be so it cannot
 * wait.
 */
static void pass_time(Memcached *memcached, Request request) {
    Items *items = &memcached->items;
    const uint32_t window = memcached->mover.window;
    Clock later = items->clock;
    if (!clock_advance(items->slabs.job, items->cache, &later, request.time))
        return;
    const uint32_t seconds = (uint32_t)min_u64(later.now - items->clock.now, window + 1);
    const uint64_t evicting =
        memcached->evicting_seconds << 1 | (items->cache->counts.evictions != memcached->evictions);
    memcached->evictions = items->cache->counts.evictions;
    memcached->evicting_seconds = evicting << (seconds - 1);
    const uint64_t allowed =
        FREE_ROUNDS + cache_unscale(items->cache, request.position) / REQUESTS_PER_ROUND;
    memcached->is_quiet = memcached->rounds + window + 1 > allowed;
    if (!memcached->is_quiet)
        for (items->clock.now = later.now - seconds; items->clock.now < later.now;) {
            items->clock.now++;
            run_background(memcached, request.position, 1);
        }
    items->clock = later;
    if (memcached->is_quiet &&
        (memcached->rounds < allowed ||
         4 * (uint32_t)__builtin_popcountll(evicting << (64 - window)) >= window)) {
        run_background(memcached, request.position, later.now - memcached->rounds_until);
        memcached->rounds = min_u64(memcached->rounds, allowed);
    }
}

/* A census tells only whether an item has had a hit. Most of those have had the two that count. */
static void restore_hits(Items *items, Request request) {
    if (trace_census(items->cache->trace)->frequencies[request.position] == 0)
        return;
    items_fetch(items, items->keys[request.id].item);
    items_fetch(items, items->keys[request.id].item);
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Items *items = &((Memcached *)state)->items;
    if (request.time >= items->clock.next_tick)
        pass_time(state, request);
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
    if (request.position < ((Memcached *)state)->census_count && cache_holds(cache, request.id))
        restore_hits(items, request);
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
