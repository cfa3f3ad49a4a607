/* The engine: residency, sizes, operations, expiry, admission and counts, for every policy.
 *
 * A policy's file includes this after its `ordering` (see order.h), and names `engine_replayer` in
 * its Policy. It thus gets loops of its own, with no hashing, allocation or indirect call. */
#ifndef LRUBLOOM_CACHE_ENGINE_H
#define LRUBLOOM_CACHE_ENGINE_H

#include "cache/admission.h"
#include "cache/containers/timers.h"
#include "cache/order.h"
#include "cache/policy.h"

typedef struct Engine {
    Order *order;
    const uint64_t *sizes; /* the cache's, for prefetching */
    Timers *timers;        /* NULL if nothing expires */
    Timers *idle_timers;   /* one for each resident; NULL if none leaves for being idle */
    Admission *admission;  /* NULL if no get is turned away for being rare */
    uint64_t max_object;
    bool invalidates;
} Engine;

static void *engine_start(Job *job, Cache *cache) {
    const CacheDescription *description = cache->description;
    Engine *engine = memory_allocate(job, 1, sizeof *engine);
    if (!engine)
        return NULL;
    if (cache->in_bytes)
        cache->sizes = memory_resize(job, NULL, cache->trace->keys.count, sizeof *cache->sizes);
    if (description_expires(description, cache->trace))
        engine->timers = timers_start(job, cache->trace->keys.count);
    if (description->idle != NO_TTL)
        engine->idle_timers = timers_start(job, cache->trace->keys.count);
    if (description->min_uses > 1 || description->doorkeeper > 0)
        engine->admission = admission_start(job, description, cache->trace->keys.count);
    engine->sizes = cache->sizes;
    engine->max_object = description->max_object;
    engine->invalidates = description->invalidates;
    engine->order = memory_allocate(job, 1, sizeof *engine->order);
    return job_ok(job) && ordering.start(job, engine->order, cache) ? engine : NULL;
}

/* What storing or removing a key writes to. */
ALWAYS_INLINE void engine_prefetch_entry(const Engine *engine, KeyId id) {
    if (engine->sizes)
        fetch_early(&engine->sizes[id]);
    if (engine->timers)
        fetch_early(&engine->timers->of[id]);
}

/* A row's memory is fetched in two steps, since the first tells what else will be needed. */
ALWAYS_INLINE void engine_look_ahead(const Engine *engine, const Cache *cache, const KeyId *ids) {
    const KeyId far = ids[2 * LOOKAHEAD], near = ids[LOOKAHEAD];
    fetch_early(&cache->keys[far]);
    if (ordering.prefetch)
        ordering.prefetch(engine->order, far);
    if (ordering.prefetch_further)
        ordering.prefetch_further(engine->order, near);
    /* A hit needs no entry. Fetching that of key 0 instead saves a branch. */
    engine_prefetch_entry(engine, near * !cache_holds(cache, near));
}

/* For a key that will soon be removed, or NO_KEY. Looking ahead in the rows would not find it. */
ALWAYS_INLINE void engine_prefetch_leaver(const Engine *engine, const Cache *cache, KeyId id) {
    if (id != NO_KEY) {
        fetch_early(&cache->keys[id]);
        engine_prefetch_entry(engine, id);
        if (ordering.prefetch)
            ordering.prefetch(engine->order, id);
    }
}

ALWAYS_INLINE void engine_stop_timer(const Engine *engine, Cache *cache, KeyId id) {
    if (engine->timers && cache->keys[id].expires) {
        cache->keys[id].expires = false;
        timers_cancel(engine->timers, id);
    }
    if (engine->idle_timers)
        timers_cancel(engine->idle_timers, id);
}

ALWAYS_INLINE void engine_start_timer(const Engine *engine, Cache *cache, Request request) {
    if (engine->timers && request.ttl != NO_TTL) {
        cache->keys[request.id].expires = true;
        timers_set(engine->timers, request.id, request.time, request.ttl);
        engine_prefetch_leaver(engine, cache, timers_scout(engine->timers));
    }
    if (engine->idle_timers)
        timers_set(engine->idle_timers, request.id, request.time, cache->description->idle);
}

/* For a key that has just left the order. */
ALWAYS_INLINE void engine_release(const Engine *engine, Cache *cache, KeyId id, Outcome cause) {
    cache->used -= cache_size_of(cache, id);
    engine_stop_timer(engine, cache, id);
    cache_note_absent(cache, id, cause);
}

ALWAYS_INLINE void engine_remove(const Engine *engine, Cache *cache, KeyId id, Outcome cause) {
    ordering.remove(engine->order, (Use){.cache = cache, .id = id});
    engine_release(engine, cache, id, cause);
}

ALWAYS_INLINE void engine_make_room(const Engine *engine, Use use) {
    Cache *cache = use.cache;
    while (cache->used + use.size > cache->capacity) {
        engine_release(engine, cache, ordering.evict(engine->order, use), OUTCOME_EVICTED);
        if (ordering.guess_victim && (engine->sizes || engine->timers))
            engine_prefetch_leaver(engine, cache, ordering.guess_victim(engine->order, cache));
        if (!cache->sizes)
            break; /* one entry makes room for another */
    }
}

/* The request as the policy sees it, if its key is stored. */
ALWAYS_INLINE Use engine_use(Cache *cache, Request request) {
    return (Use){.cache = cache,
                 .position = request.position,
                 .id = request.id,
                 .size = cache->sizes ? request.size : 1,
                 .expires_at = request.time + request.ttl};
}

ALWAYS_INLINE bool engine_can_store(const Engine *engine, Cache *cache, Request request) {
    return cache->capacity > 0 && engine_use(cache, request).size <= cache->capacity &&
           request.size <= engine->max_object;
}

ALWAYS_INLINE void engine_store(const Engine *engine, Cache *cache, Request request) {
    if (cache->sizes)
        cache->sizes[request.id] = request.size;
    cache->used += engine_use(cache, request).size;
    cache_note_stored(cache, request.id, request.size);
    engine_start_timer(engine, cache, request);
}

ALWAYS_INLINE void engine_miss(const Engine *engine, Cache *cache, Request request,
                               bool is_admitted) {
    Use use = engine_use(cache, request);
    if (ordering.miss)
        ordering.miss(engine->order, use);
    if (!is_admitted || !engine_can_store(engine, cache, request)) {
        cache_note_absent(cache, request.id, OUTCOME_REFUSED);
        return;
    }
    engine_make_room(engine, use);
    engine_store(engine, cache, request);
    ordering.insert(engine->order, use);
}

ALWAYS_INLINE Outcome engine_get(const Engine *engine, Cache *cache, Request request) {
    KeyId id = request.id;
    bool is_admitted = !engine->admission || admission_count(engine->admission, id);
    Outcome found = cache_look_up(cache, id);
    if (found != OUTCOME_HIT) {
        engine_miss(engine, cache, request, is_admitted);
        return found;
    }
    Use use = {cache, request.position, id, cache_size_of(cache, id), .expires_at = NO_TTL};
    if (engine->timers && cache->keys[id].expires)
        use.expires_at = timers_deadline(engine->timers, id);
    if (engine->idle_timers) {
        timers_cancel(engine->idle_timers, id);
        timers_set(engine->idle_timers, id, request.time, cache->description->idle);
    }
    if (ordering.hit)
        ordering.hit(engine->order, use);
    return OUTCOME_HIT;
}

/* A set of a resident key. If it has grown, the policy may evict that very key. */
ALWAYS_INLINE void engine_overwrite(const Engine *engine, Cache *cache, Request request) {
    Use use = engine_use(cache, request);
    use.growth = use.size - cache_size_of(cache, request.id);
    cache->used -= cache_size_of(cache, request.id);
    engine_stop_timer(engine, cache, request.id);
    engine_store(engine, cache, request);
    if (ordering.hit)
        ordering.hit(engine->order, use);
    use.size = 0;
    engine_make_room(engine, use);
}

ALWAYS_INLINE void engine_write(const Engine *engine, Cache *cache, Request request) {
    bool deletes = request.op == OP_DELETE || engine->invalidates;
    if (!cache_holds(cache, request.id)) {
        if (!deletes)
            engine_miss(engine, cache, request, true);
    } else if (deletes || !engine_can_store(engine, cache, request)) {
        engine_remove(engine, cache, request.id, deletes ? OUTCOME_DELETED : OUTCOME_REFUSED);
    } else {
        engine_overwrite(engine, cache, request);
    }
}

ALWAYS_INLINE Outcome engine_serve(void *state, Cache *cache, Request request) {
    const Engine *engine = state;
    if (request.position + 2 * LOOKAHEAD < cache->trace->count)
        engine_look_ahead(engine, cache, cache->trace->ids + request.position);
    while (engine->timers && engine->timers->soonest <= request.time)
        engine_remove(engine, cache, timers_first(engine->timers), OUTCOME_EXPIRED);
    while (engine->idle_timers && engine->idle_timers->soonest <= request.time)
        engine_remove(engine, cache, timers_first(engine->idle_timers), OUTCOME_EXPIRED);
    if (request.op == OP_GET)
        return engine_get(engine, cache, request);
    if (request.op != OP_PASS)
        engine_write(engine, cache, request);
    return OUTCOME_WRITE;
}

/* A faster loop for a trace of gets alone. The engine has no timers or admission here, so the
 * compiler removes their code. */
ALWAYS_INLINE void engine_serve_gets(Order *order, Cache *cache, Span span) {
    const Engine engine = {.order = order, .sizes = cache->sizes, .max_object = UINT64_MAX};
    const KeyId *ids = cache->trace->ids;
    const int64_t *sizes = cache->trace->sizes;
    const size_t count = cache->trace->count;
    for (size_t i = span.begin; i < span.end; i++) {
        if (__builtin_expect(i + 2 * LOOKAHEAD < count, true))
            engine_look_ahead(&engine, cache, ids + i);
        uint64_t size = cache->sizes ? (uint64_t)sizes[i] : 0;
        Request request = {(uint32_t)i, ids[i], OP_GET, size, 0, NO_TTL};
        span.outcomes[i - span.begin] = (uint8_t)engine_get(&engine, cache, request);
    }
}

/* Each loop works on copies of the cache and the order, which can then live in registers. */
__attribute__((noinline)) static void engine_replay_gets(const Engine *engine, Cache *cache,
                                                         Span span) {
    Cache local = *cache;
    Order order = *engine->order;
    if (local.sizes) /* NOLINT(bugprone-branch-clone): a loop is compiled for each unit */
        engine_serve_gets(&order, &local, span);
    else
        engine_serve_gets(&order, &local, span);
    *cache = local;
    *engine->order = order;
}

__attribute__((noinline)) static void engine_replay_rows(const Engine *engine, Cache *cache,
                                                         Span span) {
    Cache local = *cache;
    Order order = *engine->order;
    Engine copy = *engine;
    copy.order = &order;
    cache_serve_span(&local, &copy, span, engine_serve, NULL);
    *cache = local;
    *engine->order = order;
}

static void engine_replay(void *engine, Cache *cache, Span span) {
    if (span.time_left || cache_has_removals(cache) || description_filters(cache->description)) {
        engine_replay_rows(engine, cache, span);
        return;
    }
    engine_replay_gets(engine, cache, span);
    /* In entries that loop reads no sizes, and stores every miss. */
    const int64_t *sizes = cache->in_bytes || cache->capacity == 0 ? NULL : cache->trace->sizes;
    uint64_t written = 0;
    for (uint32_t i = span.begin; sizes && i < span.end; i++)
        written += (uint64_t)sizes[i] * (span.outcomes[i - span.begin] != OUTCOME_HIT);
    cache->counts.bytes_written += written;
}

static KeyId engine_evict(void *state, Cache *cache) {
    const Engine *engine = state;
    KeyId victim = ordering.evict(engine->order, (Use){.cache = cache, .size = 1});
    engine_release(engine, cache, victim, OUTCOME_EVICTED);
    return victim;
}

static const Replayer engine_replayer = {engine_start, engine_replay, engine_evict};

#endif
