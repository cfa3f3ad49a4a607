/* nginx's proxy_cache, empty but past its first minute, in which it ignores min_uses.
 *
 * The keys zone has a node for each key that was lately requested, in LRU order, and a node may
 * have a file. Workers store without regard to max_size. The cache manager, a process that wakes
 * now and then, removes nodes that are inactive, and then the oldest until the files fit.
 *
 * A stale file is a miss even if the origin only revalidates it, as nginx counts that apart from
 * its hits. With background updates it is a hit, and is stored afresh.
 *
 * A set is a request with proxy_cache_bypass. A delete removes the file behind nginx's back, as a
 * purge script does, so its blocks still count. Constants are from nginx's manual and source unless
 * they say otherwise. */
#include "base/memory.h"
#include "cache/containers/bitmap.h"
#include "servers/clock.h"
#include "servers/nginx/nginx.h"

enum {
    /* Before the body a file has 343 bytes of nginx's own, the key, and the origin's header, which
     * no log has. 241 bytes is what nginx sends as an origin. Both were measured in a file. */
    FILE_OVERHEAD = 343 + 241,

    MANAGER_FILES = 100,    /* nodes that the manager removes before it pauses */
    LONGEST_SLEEP = 10,     /* seconds */
    WATERMARK_FRACTION = 8, /* it keeps this part of a zone free, once that has been full */
};

/* Seconds. The second was measured from the manager's debug log, on ext4. */
#define MANAGER_PAUSE 0.05
#define REMOVAL_TIME 30e-6

/* No log says when the manager next wakes, which can be from 0 to 10 seconds after its first row.
 * A replay from empty assumes the delay that the recorded runs of scripts/fidelity had, so their
 * errors leave out the effect of another one. It fades within a few minutes of log. */
#define FIRST_WAKING 7.89

typedef struct Node {
    uint32_t last_use;    /* a position of the trace */
    uint32_t valid_until; /* the last second in which its file is fresh */
    uint32_t blocks;      /* of its file, or 0 */
    uint16_t uses;        /* up to min_uses; 0 if the zone has no node for the key */
    uint16_t key_length;
} Node;

/* The rows of one second, where a log's times are whole. They are taken to be evenly spread. */
typedef struct Spread {
    uint32_t begin, end;
    double step;
} Spread;

typedef struct Nginx {
    Job *job;
    Cache *cache;
    NginxSettings settings;
    uint16_t min_uses;
    uint64_t manager_files; /* MANAGER_FILES, at the cache's scale */

    Node *nodes;         /* by id */
    uint64_t *last_uses; /* a bit at each node's last_use, from `oldest` on: the LRU order */
    uint32_t oldest, fetched_word;
    uint64_t node_count, watermark;
    uint64_t blocks, block_limit, peak_blocks;

    Clock clock;
    bool has_whole_times;
    Spread spread;
    double next_waking; /* in seconds from the clock's origin */
    bool is_pausing;    /* between two batches of removals */
} Nginx;

static bool has_whole_times(const Trace *trace) {
    uint32_t position = 0;
    while (position < trace->count && trace->times[position] == floor(trace->times[position]))
        position++;
    return position == trace->count;
}

/* The manager is put in the middle of a second, since on average that is where it would be. In a
 * running cache it also wakes within a log that is shorter than its sleep, at the same share of it.
 */
static double first_waking(const Nginx *nginx) {
    const Trace *trace = nginx->cache->trace;
    if (trace->count == 0)
        return 0;
    const double start = trace->times[0] - nginx->clock.origin;
    const double period = trace->times[trace->count - 1] - trace->times[0] + nginx->has_whole_times;
    if (nginx->cache->history && period > 0 && period < LONGEST_SLEEP)
        return start + period * FIRST_WAKING / LONGEST_SLEEP;
    return floor((nginx->has_whole_times ? 0.5 : start) + FIRST_WAKING) + 0.5;
}

static void *start(Job *job, Cache *cache) {
    const Trace *trace = cache->trace;
    const NginxSettings *settings = cache->description->settings;
    if (!settings->has_valid && !trace->ttls && !trace->rules && trace->count > 0)
        job_record_error(job,
                         "nginx needs \"valid\", since this source does not say how long an answer "
                         "stays fresh; give the time of proxy_cache_valid, such as \"10m\"");
    Nginx *nginx = job_ok(job) ? memory_allocate(job, 1, sizeof *nginx) : NULL;
    if (!nginx)
        return NULL;
    *nginx = (Nginx){.job = job,
                     .cache = cache,
                     .settings = *settings,
                     .min_uses = (uint16_t)cache->description->min_uses,
                     .manager_files = max_u64(cache_scale(cache, MANAGER_FILES), 1),
                     .nodes = memory_resize(job, NULL, trace->keys.count, sizeof(Node)),
                     .last_uses = bitmap_allocate(job, trace->count),
                     .watermark = UINT64_MAX,
                     .block_limit = cache_scale(cache, cache->capacity / BLOCK_BYTES),
                     .clock = clock_start(trace),
                     .has_whole_times = has_whole_times(trace)};
    if (nginx->settings.zone_keys != UINT64_MAX)
        nginx->settings.zone_keys = max_u64(cache_scale(cache, nginx->settings.zone_keys), 1);
    nginx->next_waking = first_waking(nginx);
    for (KeyId id = 0; id < trace->keys.count && job_ok(job) && job_step(job, id); id++) {
        const size_t length = dictionary_key(&trace->keys, id).size;
        nginx->nodes[id] = (Node){.key_length = (uint16_t)min_u64(length, UINT16_MAX)};
    }
    return job_ok(job) ? nginx : NULL;
}

/* The position of the oldest node's last use. There must be a node. */
static inline uint32_t find_oldest(Nginx *nginx) {
    return nginx->oldest = bitmap_find(nginx->last_uses, nginx->oldest);
}

/* Starts fetching the nodes that come after the oldest, a word of the bitmap at a time. */
static inline void fetch_victims_early(Nginx *nginx) {
    const Trace *trace = nginx->cache->trace;
    const uint32_t word = nginx->oldest / 64 + 1;
    if (word == nginx->fetched_word || word > trace->count / 64)
        return;
    nginx->fetched_word = word;
    for (uint64_t bits = nginx->last_uses[word]; bits; bits &= bits - 1) {
        const KeyId id = trace->ids[word * 64 + (uint32_t)__builtin_ctzll(bits)];
        fetch_early(&nginx->nodes[id]);
        fetch_early(&nginx->cache->keys[id]);
    }
}

/* A file that is stale by then counts as expired, since more room would not have saved it. */
static void remove_oldest(Nginx *nginx, double now, Outcome cause) {
    const KeyId id = nginx->cache->trace->ids[find_oldest(nginx)];
    Node *node = &nginx->nodes[id];
    fetch_victims_early(nginx);
    if (cache_holds(nginx->cache, id))
        cache_note_absent(nginx->cache, id,
                          now >= node->valid_until + 1.0 && !nginx->settings.updates_in_background
                              ? OUTCOME_EXPIRED
                              : cause);
    nginx->blocks -= node->blocks;
    node->blocks = node->uses = 0;
    nginx->node_count--;
    nginx->oldest++;
}

/* The whole seconds from `now` until a node becomes inactive. */
static double until_inactive(Nginx *nginx, double now) {
    if (nginx->node_count == 0)
        return INFINITY;
    const double used_at = nginx->cache->trace->times[find_oldest(nginx)] - nginx->clock.origin;
    return floor(used_at) + nginx->cache->description->idle - floor(now);
}

static bool is_over_limits(const Nginx *nginx) {
    return nginx->node_count > 0 &&
           (nginx->blocks >= nginx->block_limit || nginx->node_count >= nginx->watermark);
}

/* Wakes the manager once, and skips any later wakings before `time` that would find no work.
 *
 * The manager sleeps whole seconds, so only its pauses move it within the second. While it needs
 * none, it waits for inactive nodes at the middle of a second, which is the mean case. */
static void wake_manager(Nginx *nginx, double time) {
    const double now = nginx->next_waking;
    uint64_t removed = 0;
    for (; removed < nginx->manager_files && until_inactive(nginx, now) <= 0; removed++)
        remove_oldest(nginx, now, OUTCOME_EXPIRED);
    const double wait = until_inactive(nginx, now);
    for (; removed < nginx->manager_files && is_over_limits(nginx); removed++)
        remove_oldest(nginx, now, OUTCOME_EVICTED);
    const double files = (double)removed / nginx->cache->scale;
    const double done = now + files * REMOVAL_TIME;
    const double idle = floor(fmin(wait, time - now) / LONGEST_SLEEP) * LONGEST_SLEEP;
    if (removed == nginx->manager_files)
        nginx->next_waking = done + MANAGER_PAUSE * (files / MANAGER_FILES);
    else if (wait >= LONGEST_SLEEP)
        nginx->next_waking = done + fmax(LONGEST_SLEEP, idle);
    else
        nginx->next_waking = (nginx->is_pausing ? done : floor(now) + 0.5) + wait;
    nginx->is_pausing = removed == nginx->manager_files;
}

static Spread spread_from(const Trace *trace, uint32_t begin) {
    uint32_t end = begin + 1;
    while (end < trace->count && trace->times[end] == trace->times[begin])
        end++;
    return (Spread){begin, end, 1.0 / (end - begin)};
}

ALWAYS_INLINE void pass_time(Nginx *nginx, Request request) {
    if (request.time >= nginx->clock.next_tick &&
        !clock_advance(nginx->job, nginx->cache, &nginx->clock, request.time))
        return;
    double time = request.time - nginx->clock.origin;
    if (nginx->has_whole_times) {
        if (request.position >= nginx->spread.end)
            nginx->spread = spread_from(nginx->cache->trace, request.position);
        time += (request.position - nginx->spread.begin + 0.5) * nginx->spread.step;
    }
    while (nginx->next_waking <= time)
        wake_manager(nginx, time);
}

/* Makes the key's node the newest. In a full zone, the worker itself removes the oldest. */
ALWAYS_INLINE void use_node(Nginx *nginx, Node *node, uint32_t position) {
    if (node->uses > 0) {
        bitmap_clear(nginx->last_uses, node->last_use);
    } else {
        if (nginx->node_count == nginx->settings.zone_keys) {
            nginx->watermark = nginx->node_count - nginx->node_count / WATERMARK_FRACTION;
            remove_oldest(nginx, nginx->clock.now, OUTCOME_EVICTED);
        }
        nginx->node_count++;
    }
    node->uses = (uint16_t)min_u64(node->uses + 1U, nginx->min_uses);
    node->last_use = position;
    bitmap_set(nginx->last_uses, position);
}

ALWAYS_INLINE void store_file(Nginx *nginx, Node *node, Request request) {
    const uint64_t bytes = FILE_OVERHEAD + node->key_length + request.size;
    nginx->blocks -= node->blocks;
    node->blocks = (uint32_t)min_u64((bytes + BLOCK_BYTES - 1) / BLOCK_BYTES, UINT32_MAX);
    nginx->blocks += node->blocks;
    nginx->peak_blocks = max_u64(nginx->peak_blocks, nginx->blocks);
    node->valid_until = clock_after(&nginx->clock, request.ttl);
    cache_note_stored(nginx->cache, request.id, request.size);
}

ALWAYS_INLINE Outcome serve(void *state, Cache *cache, Request request) {
    Nginx *nginx = state;
    Node *node = &nginx->nodes[request.id];
    pass_time(nginx, request);
    if (request.op == OP_PASS)
        return OUTCOME_PASS;
    const bool is_stale = cache_holds(cache, request.id) && node->valid_until < nginx->clock.now;
    if (is_stale && !nginx->settings.updates_in_background)
        cache_note_absent(cache, request.id, OUTCOME_EXPIRED);
    const Outcome found = cache_look_up(cache, request.id);
    if (request.op == OP_DELETE) {
        if (found == OUTCOME_HIT)
            cache_note_absent(cache, request.id, OUTCOME_DELETED);
        return found;
    }
    use_node(nginx, node, request.position);
    if (request.op == OP_GET && found == OUTCOME_HIT && !is_stale)
        return found;
    const bool is_admitted =
        request.op == OP_SET || node->blocks > 0 || node->uses >= nginx->min_uses;
    if (is_admitted && request.ttl > 0)
        store_file(nginx, node, request);
    else if (found != OUTCOME_HIT)
        cache_note_absent(cache, request.id, OUTCOME_REFUSED);
    return found;
}

ALWAYS_INLINE void prefetch(const void *state, KeyId id) {
    fetch_early(&((const Nginx *)state)->nodes[id]);
}

static void replay(void *state, Cache *cache, Span span) {
    cache_serve_span(cache, state, span, serve, prefetch);
    const uint64_t blocks = cache_unscale(cache, ((const Nginx *)state)->peak_blocks);
    cache->peak_bytes = min_u64(blocks, INT64_MAX / BLOCK_BYTES) * BLOCK_BYTES;
}

const Replayer nginx_replayer = {.start = start, .replay = replay};
