/* A miss tells of a rule only if eviction cannot explain it, so the first thing to learn is how
 * long the cache keeps what nobody asks for. Web caches evict in about the order of last use. A
 * copy that is still there after n rows therefore shows that everything used since is there too. */
#include "source/rules/learner.h"

#include "base/memory.h"

enum {
    HORIZON_MARGIN = 2,     /* a horizon is cut by this factor, since few caches are exactly LRU */
    SAFE_SECONDS_MAX = 300, /* half of nginx's default for `inactive` */

    REPEATS_MAX = 1 << 18,
    PATH_REPEATS_MAX = 64, /* so that a few busy paths do not decide for all */
    UNHELD_REPEATS_MAX = 4,
    SLICE_SECONDS = 60, /* the least TTL that a file read in ranges is taken to have */

    MIN_USES_MAX = 5,
    FEWEST_TRIES = 10,
};

/* Of some reads, how many found a copy. */
typedef struct Tries {
    uint32_t count, held;
} Tries;

static void tries_add(Tries *tries, bool is_held) {
    tries->count++;
    tries->held += is_held;
}

static void forget_requests(Learner *learner) {
    for (KeyId id = 0; id < learner->path_count; id++)
        learner->paths[id].last = learner->paths[id].fetch = NEVER;
}

/* A key that differs from the cache's own can seem to outlast any horizon. So a horizon counts
 * only up to the gap at which a tenth of the copies survive. `by_gap` goes by powers of two. */
static uint32_t longest_credible_gap(const Tries by_gap[32]) {
    for (unsigned bits = 32; bits-- > 0;)
        if (by_gap[bits].held > 0 && by_gap[bits].held >= by_gap[bits].count / 10)
            return (uint32_t)(((uint64_t)2 << bits) - 1);
    return UINT32_MAX;
}

/* On entry each stretch has the earliest last use of a copy that was found in it, or NEVER. */
static void settle_horizons(Learner *learner, uint32_t longest) {
    uint32_t *horizons = learner->horizons;
    for (size_t i = HORIZON_COUNT - 1; i-- > 0;)
        horizons[i] = (uint32_t)min_u64(horizons[i], horizons[i + 1]);
    uint64_t gap = UINT32_MAX;
    for (uint64_t i = 0; i < HORIZON_COUNT; i++) {
        const uint64_t end = (i + 1) << learner->stretch_bits;
        if (horizons[i] != NEVER) /* towards the log's end, few later reads are left to vouch */
            gap = max_u64(end - min_u64(horizons[i], end),
                          i > 0 && end + gap > learner->trace->count ? gap : 0);
        horizons[i] = (uint32_t)(min_u64(gap, longest) / HORIZON_MARGIN);
    }
}

static bool find_horizons(Learner *learner) {
    const Trace *trace = learner->trace;
    Tries by_gap[32] = {0};
    uint32_t soonest_loss = HORIZON_MARGIN * SAFE_SECONDS_MAX;
    while ((trace->count - 1) >> learner->stretch_bits >= HORIZON_COUNT)
        learner->stretch_bits++;
    memset(learner->horizons, 0xff, sizeof learner->horizons);
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        learner_look_ahead(trace, i, learner->paths, sizeof(Path));
        const LineEvidence line = trace->evidence[i];
        Path *path = &learner->paths[trace->ids[i]];
        const bool is_held = cache_status_had_copy(line.cache);
        const bool is_hit = cache_status_is_hit(line.cache);
        if (is_held && path->last < learner->horizons[i >> learner->stretch_bits])
            learner->horizons[i >> learner->stretch_bits] = path->last;
        if (path->was_held && (is_held || line.cache == CACHE_MISS)) {
            tries_add(&by_gap[31 - __builtin_clz(i - path->last)], is_held);
            if (!is_held && soonest_loss > 0)
                soonest_loss = (uint32_t)min_u64(soonest_loss, learner_gap(learner, path->last, i));
        }
        if (line.forbids || (is_hit && path->fetch != NEVER)) {
            Traits *traits = &learner->traits[learner->patterns->of[trace->ids[i]]];
            traits->forbidden += line.forbids != PASS_NONE;
            traits->forbidden_hits += line.forbids && is_hit;
            if (is_hit && path->fetch != NEVER)
                traits->longest_repeat =
                    (uint32_t)max_u64(traits->longest_repeat, learner_gap(learner, path->fetch, i));
        }
        path->last = i;
        path->fetch = status_is_fetch(line.cache) ? i : NEVER;
        path->was_held |= is_held;
        path->vary = line.vary > path->vary ? line.vary : path->vary;
    }
    settle_horizons(learner, longest_credible_gap(by_gap));
    learner->safe_seconds = trace->times ? soonest_loss / HORIZON_MARGIN : 0;
    return job_ok(learner->job);
}

/* The cause that a row's own line gives, if any. A hit is never a pass. */
static PassCause cause_of_line(const Learner *learner, uint32_t position) {
    const LineEvidence line = learner->trace->evidence[position];
    const KeyId id = learner->trace->ids[position];
    if (cache_status_is_hit(line.cache))
        return PASS_NONE;
    if (line.cache == CACHE_BYPASS || line.cache == CACHE_GENERATED ||
        (line.cache == CACHE_NONE && learner->has_statuses))
        return PASS_BYPASS;
    if (line.forbids) {
        /* A server that serves such answers from its cache was told to ignore the header. */
        const Traits *traits = &learner->traits[learner->patterns->of[id]];
        if (traits->forbidden_hits <= traits->forbidden / 50)
            return line.forbids;
    }
    if (line.cache == CACHE_HIT_FOR_MISS)
        return PASS_NEVER_STORED;
    if (trace_op_at(learner->trace, position) == OP_GET)
        return PASS_NONE;
    /* The reader made it a pass. If that was for the path's usual status, the evidence decides. */
    const unsigned status = line_http_status(line);
    return http_status_is_stored(status)          ? PASS_BYPASS
           : status != learner->http_statuses[id] ? PASS_STATUS
                                                  : PASS_NONE;
}

/* With min_uses, the share of new paths that are held jumps at some request. */
static uint64_t find_jump(const Tries by_uses[MIN_USES_MAX + 1]) {
    uint64_t jump = 1;
    for (size_t uses = 2; uses <= MIN_USES_MAX; uses++) {
        const Tries before = by_uses[uses - 1];
        const Tries after = by_uses[uses];
        if (after.count >= FEWEST_TRIES && after.held >= 0.4 * after.count &&
            before.held < 0.4 * before.count * after.held / after.count)
            jump = uses;
    }
    return jump;
}

static void note_repeat(Learner *learner, Path *path, uint32_t position) {
    const Traits *traits = &learner->traits[learner->patterns->of[learner->trace->ids[position]]];
    const bool is_slice = learner->trace->evidence[position].is_slice;
    if (learner->repeat_count < REPEATS_MAX &&
        path->repeats < (path->was_held ? PATH_REPEATS_MAX : UNHELD_REPEATS_MAX) &&
        learner_gap(learner, path->fetch, position) <=
            max_u64(traits->longest_repeat, is_slice ? SLICE_SECONDS : 1)) {
        learner->repeats[learner->repeat_count++] = (Repeat){path->fetch, position, path->uses};
        path->repeats++;
    }
}

static bool find_repeats(Learner *learner) {
    const Trace *trace = learner->trace;
    Tries by_uses[2][MIN_USES_MAX + 1] = {0}; /* of all new paths, and of the late ones */
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        learner_look_ahead(trace, i, learner->paths, sizeof(Path));
        const CacheStatus status = trace->evidence[i].cache;
        const PassCause cause = cause_of_line(learner, i);
        trace->observed[i] = (Observation){status & 15, cause & 15};
        const bool is_held = cache_status_had_copy(status);
        if (cause != PASS_NONE || (!is_held && status != CACHE_MISS))
            continue;
        Path *path = &learner->paths[trace->ids[i]];
        const bool is_quick = path->fetch != NEVER && learner_is_quick(learner, path->fetch, i);
        if (is_quick)
            note_repeat(learner, path, i);
        if (is_quick && path->is_new && path->was_held && path->uses <= MIN_USES_MAX)
            for (size_t late = 0; late <= path->is_late; late++)
                tries_add(&by_uses[late][path->uses], is_held);
        if (path->last == NEVER)
            path->is_late = i >= trace->count / 2;
        path->is_new = !is_held && !trace->evidence[i].is_slice &&
                       (path->last == NEVER || (path->is_new && is_quick));
        path->uses = is_held ? UINT8_MAX : is_quick ? plus_one(path->uses) : 1;
        path->last = i;
        path->fetch = status_is_fetch(status) ? i : NEVER;
    }
    /* An early path may have been counted before the log began, which blurs the jump. */
    learner->rules->min_uses = max_u64(find_jump(by_uses[0]), find_jump(by_uses[1]));
    return job_ok(learner->job);
}

bool survey_paths(Learner *learner) {
    Job *job = learner->job;
    Trace *trace = learner->trace;
    learner->paths = memory_allocate(job, learner->path_count, sizeof(Path));
    learner->repeats = memory_resize(job, NULL, min_u64(trace->count, REPEATS_MAX), sizeof(Repeat));
    trace->observed = memory_resize(job, NULL, trace->count, sizeof(Observation));
    if (!job_ok(job))
        return false;
    forget_requests(learner);
    if (!find_horizons(learner))
        return false;
    forget_requests(learner);
    return find_repeats(learner);
}
