#include "source/rules/rules.h"

#include "base/memory.h"
#include "source/rules/learner.h"
#include "trace/rearrange.h"

#include <math.h>

/* Finds what kind of log it is. */
static bool take_stock(Learner *learner) {
    const Trace *trace = learner->trace;
    uint32_t seen = 0; /* a bit for each CacheStatus */
    bool is_varnish = learner->hints.is_varnish;
    bool has_edges = false;
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        const LineEvidence line = trace->evidence[i];
        seen |= 1U << line.cache;
        learner->has_headers |= line.has_headers;
        is_varnish |= line.is_varnish;
        has_edges |= line.edge != 0;
    }
    learner->has_statuses = seen & ~(1U << CACHE_NOT_LOGGED | 1U << CACHE_NONE | 1U << CACHE_OTHER);
    learner->has_expiries = seen & (1U << CACHE_EXPIRED | 1U << CACHE_REVALIDATED);
    learner->grace = is_varnish && !learner->has_expiries && !has_edges ? VARNISH_GRACE : 0;
    return job_ok(learner->job);
}

/* A path goes by the HTTP status 200 if it ever had that, and otherwise by its first. */
static bool find_patterns(Learner *learner) {
    Job *job = learner->job;
    const Trace *trace = learner->trace;
    uint16_t *statuses = learner->http_statuses =
        memory_resize(job, NULL, learner->path_count, sizeof *statuses);
    if (!statuses)
        return false;
    memset(statuses, 0xff, learner->path_count * sizeof *statuses);
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        const uint16_t status = (uint16_t)line_http_status(trace->evidence[i]);
        if (status == 0 || statuses[trace->ids[i]] == UINT16_MAX)
            statuses[trace->ids[i]] = status;
    }
    learner->patterns = job_ok(job) ? patterns_find(job, trace, statuses) : NULL;
    learner->traits =
        learner->patterns ? memory_allocate(job, learner->patterns->count, sizeof(Traits)) : NULL;
    return learner->traits != NULL;
}

/* Whether a fetch came while the cache should have had a fresh copy. That happens where only some
 * answers set a cookie, where the variants or the edges are not in the log, and after a purge. The
 * best guess is that it would happen in a cache of any size. */
static bool is_unexplained(const Learner *learner, Object *object, CacheStatus status,
                           uint32_t position) {
    const uint32_t now = learner_seconds(learner, position);
    const double ttl = object->ttl > 0 ? object->ttl : learner->hints.ttl;
    const bool is_held = status != CACHE_MISS || learner_is_quick(learner, object->last, position);
    if (is_held && object->uses >= learner->rules->min_uses && object->stored_at != NEVER &&
        seconds_since(object->stored_at, now) + 1.0 < ttl)
        return true;
    object->uses = status != CACHE_MISS ? UINT8_MAX : is_held ? plus_one(object->uses) : 1;
    object->stored_at = now;
    return false;
}

static bool write_operations(Learner *learner) {
    Job *job = learner->job;
    Trace *trace = learner->trace;
    if (!trace->ops && !(trace->ops = memory_resize(job, NULL, trace->count, sizeof *trace->ops)))
        return false;
    for (KeyId id = 0; id < trace->keys.count; id++) {
        Object *object = &learner->objects[id];
        object->last = object->stored_at = object->renewed_at = NEVER;
        object->uses = 0;
    }
    for (uint32_t i = 0; i < trace->count && job_step(job, i); i++) {
        learner_look_ahead(trace, i, learner->objects, sizeof(Object));
        Object *object = &learner->objects[trace->ids[i]];
        Observation *observed = &trace->observed[i];
        if (observed->cause == PASS_NONE && object->refusal != PASS_NONE) {
            observed->cause = object->refusal;
        } else if (observed->cause == PASS_NONE) {
            if (cache_status_is_hit(observed->cache))
                object->uses = UINT8_MAX;
            else if (status_is_fetch(observed->cache) &&
                     is_unexplained(learner, object, observed->cache, i))
                observed->cause = PASS_UNEXPLAINED;
            learner->rules->reads_without_ttl += object->ttl == 0 && object->last != NEVER;
            object->last = i;
        }
        trace->ops[i] = observed->cause == PASS_NONE ? OP_GET : OP_PASS;
    }
    return job_ok(job);
}

/* Few distinct TTLs keep a replay's timers cheap, so these are rounded up to four bits. */
static uint32_t round_up(uint32_t seconds) {
    const unsigned shift = seconds < 16 ? 0 : 28 - (unsigned)__builtin_clz(seconds);
    return ((seconds >> shift) + 1) << shift;
}

/* A row's TTL is its object's. But a cache that serves stale answers, or stores what a bypass
 * fetched, renews a copy without a miss. So a TTL reaches at least to the last hit before the next
 * fetch, and that is why this pass runs backwards. The TTLs take the place of the evidence. */
static bool write_ttls(Learner *learner) {
    Trace *trace = learner->trace;
    void *column = trace->evidence;
    _Static_assert(sizeof(LineEvidence) == sizeof(double), "a TTL fits where the evidence was");
    for (uint32_t i = trace->count; i-- > 0 && job_step(learner->job, i);) {
        __builtin_prefetch(&learner->objects[trace->ids[i < 16 ? 0 : i - 16]]);
        const LineEvidence line = trace->evidence[i];
        Object *object = &learner->objects[trace->ids[i]];
        double ttl = 0;
        if (trace->ops[i] == OP_GET) {
            const uint32_t now = learner_seconds(learner, i);
            const bool is_hit = cache_status_is_hit(line.cache);
            const uint32_t reach = object->renewed_at == NEVER
                                       ? 0
                                       : seconds_since(now + learner->grace, object->renewed_at);
            const uint32_t own = object->lifetime && line.lifetime && !is_hit
                                     ? lifetime_seconds(line.lifetime)
                                     : object->ttl;
            ttl = own > 0 && reach > own ? round_up(reach) : own;
            if (!is_hit || object->renewed_at == NEVER)
                object->renewed_at = is_hit ? now : NEVER;
        }
        ttl = trace->ttls && trace->ttls[i] > 0 ? trace->ttls[i] : ttl;
        memcpy(&trace->evidence[i], &ttl, sizeof ttl);
    }
    memory_free(learner->job, trace->ttls);
    trace->evidence = NULL;
    trace->ttls = trace->times ? column : NULL;
    if (!trace->times)
        memory_free(learner->job, column);
    return job_ok(learner->job);
}

/* Lists each object's family, and the partial objects, by the ids that trace_renumber() will give.
 */
static bool list_key_families(Learner *learner) {
    const Trace *trace = learner->trace;
    uint16_t *families = memory_resize(learner->job, NULL, trace->keys.count, sizeof *families);
    uint8_t *is_listed = memory_allocate(learner->job, trace->keys.count, sizeof *is_listed);
    KeyId *partial = learner->rules->partial_objects =
        memory_resize(learner->job, NULL, learner->rules->partial_count, sizeof *partial);
    for (uint32_t i = 0, count = 0; job_ok(learner->job) && i < trace->count; i++) {
        const KeyId id = trace->ids[i];
        if (is_listed[id])
            continue;
        is_listed[id] = true;
        if (learner->objects[id].is_partial)
            *partial++ = count;
        families[count++] = learner->traits[learner_pattern_of(learner, id)].family;
    }
    memory_free(learner->job, is_listed);
    learner->rules->family_of = families;
    return job_ok(learner->job);
}

/* A sample's passes, with their bytes, and its gets that the log shows to have missed. */
typedef struct Passes {
    double count, bytes, missed_gets;
} Passes;

static Passes count_passes(const Trace *trace) {
    Passes passes = {0};
    for (uint32_t i = 0; trace->sample && i < trace->count; i++) {
        const bool is_pass = trace_op_at(trace, i) == OP_PASS;
        passes.count += is_pass;
        passes.bytes += is_pass ? fmax((double)trace_size_at(trace, i), 0) : 0;
        passes.missed_gets += !is_pass && !cache_status_is_hit(trace_status_at(trace, i));
    }
    return passes;
}

/* Brings the whole source's totals into line with the rules. One busy path that is never stored can
 * be most of the passes, and a sample seldom has it. But the statuses give all the misses, and
 * those of gets are spread over many keys, so a sample estimates them well. The passes are the
 * rest. */
static void correct_sample(const Learner *learner, Passes before) {
    const Trace *trace = learner->trace;
    Sample *sample = (Sample *)trace->sample;
    const Passes after = count_passes(trace);
    const Milestone end = *sample_end(sample);
    const double reads = end.totals[TOTAL_READS];
    const double passes =
        learner->has_statuses
            ? reads - (double)trace->reading.tally.server_hits - after.missed_gets / sample->scale
            : end.totals[TOTAL_PASSES] + (after.count - before.count) / sample->scale;
    const double added = fmin(fmax(passes, after.count), reads) - end.totals[TOTAL_PASSES];
    const double bytes =
        end.totals[TOTAL_PASS_BYTES] + (after.bytes - before.bytes) / sample->scale;
    const double added_bytes =
        fmin(fmax(bytes, 0), end.totals[TOTAL_READ_BYTES]) - end.totals[TOTAL_PASS_BYTES];
    for (size_t i = 0; i < sample->milestone_count; i++) {
        double *totals = sample->milestones[i].totals;
        totals[TOTAL_PASSES] += added * totals[TOTAL_READS] / reads;
        totals[TOTAL_PASS_BYTES] += added_bytes * totals[TOTAL_READS] / reads;
    }
    for (uint32_t i = 0; trace->ttls && i < trace->count; i++)
        if (trace->ttls[i] > 0 &&
            (sample->shortest_ttl == 0 || trace->ttls[i] < sample->shortest_ttl))
            sample->shortest_ttl = trace->ttls[i];
}

static bool learn(Learner *learner) {
    Job *job = learner->job;
    Trace *trace = learner->trace;
    const Passes before = count_passes(trace);
    trace->rules = learner->rules = memory_allocate(job, 1, sizeof(Rules));
    if (!learner->rules)
        return false;
    learner->rules->level = learner->has_headers ? EVIDENCE_HEADERS : EVIDENCE_STATUS;
    learner->rules->gives_all_ttls = !trace->ttls;
    job_stage(job, "learning the cache's rules", 0);
    if (!find_patterns(learner) || !survey_paths(learner) || !variants_split(learner))
        return false;
    memory_free(job, learner->paths);
    memory_free(job, learner->repeats);
    if (!objects_learn(learner) || !write_operations(learner) || !families_gather(learner) ||
        !sizes_complete(learner) || !write_ttls(learner) || !list_key_families(learner))
        return false;
    if (trace->sample)
        correct_sample(learner, before);
    void *const blocks[] = {learner->objects, learner->variant_paths, learner->http_statuses,
                            learner->traits,  learner->patterns->of,  learner->patterns};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        memory_free(job, blocks[i]);
    return true;
}

bool rules_apply(Job *job, RuleHints hints, Trace *trace) {
    Learner *learner = memory_allocate(job, 1, sizeof *learner);
    if (!learner)
        return false;
    *learner = (Learner){job, trace, hints, .path_count = trace->keys.count};
    const bool has_only_reads =
        trace->reading.writes + trace->reading.deletes + trace->reading.fills == 0;
    if (!take_stock(learner) || !((learner->has_statuses || learner->has_headers) && has_only_reads
                                      ? learn(learner)
                                      : sizes_complete(learner)))
        return false;
    const bool has_variants = trace->keys.count > learner->path_count;
    memory_free(job, learner);
    memory_free(job, trace->evidence);
    trace->evidence = NULL;
    return !has_variants || trace_renumber(job, trace);
}
