/* Varnish with its built-in VCL. The capacity is that of -s malloc.
 *
 * Objects are in LRU order, and a fetch evicts ("nukes") the oldest until its object fits. An
 * object is served for its TTL and then for a time of grace, in which a hit also fetches it afresh.
 * It is freed once `keep` has passed too.
 *
 * A pass, and an answer that may not be stored ("hit-for-miss"), use only the Transient storage,
 * which has no limit. So does an object that is short-lived. A set is a request with
 * req.hash_always_miss, and a delete is a purge. The constants are varnishd's defaults. */
#include "cache/containers/bitmap.h"
#include "cache/containers/timers.h"
#include "servers/varnish/varnish.h"

enum {
    /* The object's own record and a usual set of headers, which no log has. From SMA.s0.g_bytes. */
    STORED_OVERHEAD = 400,

    /* What an object takes outside its storage, according to Varnish's manual. */
    UNCOUNTED_OVERHEAD = 1024,

    LRU_INTERVAL =
        2, /* seconds; a hit sooner than this after the last move leaves an object in place */
    SHORTLIVED = 10, /* seconds of TTL, grace and keep together */
};

typedef struct Object {
    double stale_at;
    uint64_t bytes;     /* 0 if there is no object */
    uint32_t last_move; /* a position of the trace */
    bool is_transient;
} Object;

typedef struct Varnish {
    Cache *cache;
    VarnishSettings settings;
    Object *objects; /* by id */
    uint64_t
        *last_moves; /* a bit at each stored object's last_move, from `oldest` on: the LRU order */
    uint32_t oldest;
    Timers *timers;
    uint64_t room, used; /* of the storage, at the cache's scale */
    uint64_t memory, peak_memory;
} Varnish;

static void *start(Job *job, Cache *cache) {
    const Trace *trace = cache->trace;
    Varnish *varnish = memory_allocate(job, 1, sizeof *varnish);
    if (varnish)
        *varnish = (Varnish){.cache = cache,
                             .settings = *(const VarnishSettings *)cache->description->settings,
                             .objects = memory_allocate(job, trace->keys.count, sizeof(Object)),
                             .last_moves = bitmap_allocate(job, trace->count),
                             .timers = timers_start(job, trace->keys.count),
                             .room = cache_scale(cache, cache->capacity)};
    return job_ok(job) ? varnish : NULL;
}

static inline bool is_past_grace(const Varnish *varnish, const Object *object, double now) {
    return now >= object->stale_at + varnish->settings.grace;
}

static inline void free_object(Varnish *varnish, KeyId id) {
    Object *object = &varnish->objects[id];
    if (!object->is_transient) {
        bitmap_clear(varnish->last_moves, object->last_move);
        varnish->used -= object->bytes;
    }
    timers_cancel(varnish->timers, id);
    varnish->memory -= object->bytes + UNCOUNTED_OVERHEAD;
    object->bytes = 0;
}

/* An object past its grace counts as expired, since more room would not have saved it. */
static inline void remove_object(Varnish *varnish, KeyId id, double now, Outcome cause) {
    if (cache_holds(varnish->cache, id))
        cache_note_absent(varnish->cache, id,
                          is_past_grace(varnish, &varnish->objects[id], now) ? OUTCOME_EXPIRED
                                                                             : cause);
    free_object(varnish, id);
}

/* A fetch that still lacks room after nuke_limit evictions fails, and its victims stay evicted. */
static inline bool make_room(Varnish *varnish, uint64_t bytes, double now) {
    for (int64_t nuked = 0; bytes > varnish->room - varnish->used; nuked++) {
        if (varnish->used == 0 || nuked == varnish->settings.nuke_limit)
            return false;
        varnish->oldest = bitmap_find(varnish->last_moves, varnish->oldest);
        remove_object(varnish, varnish->cache->trace->ids[varnish->oldest], now, OUTCOME_EVICTED);
    }
    return true;
}

ALWAYS_INLINE void fetch(Varnish *varnish, Request request) {
    Object *object = &varnish->objects[request.id];
    const double life = request.ttl + varnish->settings.grace + varnish->settings.keep;
    const uint64_t bytes = request.size + STORED_OVERHEAD;
    const bool is_transient = life < SHORTLIVED;
    if (object->bytes > 0)
        free_object(varnish, request.id);
    if (request.ttl <= 0 || !(is_transient || make_room(varnish, bytes, request.time))) {
        cache_note_absent(varnish->cache, request.id, OUTCOME_REFUSED);
        return;
    }
    *object = (Object){request.time + request.ttl, bytes, request.position, is_transient};
    if (!is_transient) {
        bitmap_set(varnish->last_moves, request.position);
        varnish->used += bytes;
    }
    timers_set(varnish->timers, request.id, request.time, life);
    varnish->memory += bytes + UNCOUNTED_OVERHEAD;
    varnish->peak_memory = max_u64(varnish->peak_memory, varnish->memory);
    cache_note_stored(varnish->cache, request.id, request.size);
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Varnish *varnish = state;
    Object *object = &varnish->objects[request.id];
    while (varnish->timers->soonest <= request.time)
        remove_object(varnish, timers_first(varnish->timers), request.time, OUTCOME_EXPIRED);
    if (request.op == OP_PASS)
        return OUTCOME_PASS;
    if (cache_holds(cache, request.id) && is_past_grace(varnish, object, request.time))
        cache_note_absent(cache, request.id, OUTCOME_EXPIRED);
    const Outcome found = cache_look_up(cache, request.id);
    if (request.op == OP_DELETE) {
        if (object->bytes > 0)
            remove_object(varnish, request.id, request.time, OUTCOME_DELETED);
    } else if (request.op == OP_SET || found != OUTCOME_HIT || request.time >= object->stale_at) {
        fetch(varnish, request);
    } else if (!object->is_transient &&
               request.time - cache->trace->times[object->last_move] >= LRU_INTERVAL) {
        bitmap_clear(varnish->last_moves, object->last_move);
        bitmap_set(varnish->last_moves, object->last_move = request.position);
    }
    return found;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    fetch_early(&((const Varnish *)state)->objects[id]);
}

static void replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch);
    cache->peak_bytes =
        min_u64(cache_unscale(cache, ((const Varnish *)state)->peak_memory), INT64_MAX);
}

const Replayer varnish_replayer = {.start = start, .replay = replay};
