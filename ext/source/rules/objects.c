/* Each object's statuses put bounds on its TTL: a hit at some age shows that it is no shorter, and
 * an expiry that it is no longer. A pattern's TTL is the one that breaks the fewest of its objects'
 * bounds. An object that is never found in the cache, however soon it is asked for again, is one
 * that the cache refuses. */
#include "source/rules/learner.h"

#include "base/hash.h"
#include "base/memory.h"

enum {
    BIN_BITS = 4, /* ages are counted in 16 bins to a doubling */
    BIN_COUNT = 32 << BIN_BITS,
    ERRATIC_MIN = 3,
    ERRATIC_FAILURES = 6, /* that it takes to show a refusal where copies often go missing */
};

static void note_hit(const Learner *learner, Object *object, CacheStatus status, uint32_t now) {
    const uint32_t age = seconds_since(object->renewed_at, now);
    if (age > object->oldest_hit + learner->grace)
        object->oldest_hit = age - learner->grace;
    if (object->youngest_expiry + 1ULL < object->oldest_hit) {
        object->is_erratic = true;
        object->youngest_expiry = NEVER;
    }
    object->was_stale |= status != CACHE_HIT;
    /* A stale answer starts a fetch in the background. In Varnish any hit may have been one. */
    if (object->renewed_at == NEVER || status != CACHE_HIT || learner->grace > 0)
        object->renewed_at = now;
}

static void note_expiry(const Learner *learner, Object *object, uint32_t age) {
    age = seconds_since(learner->grace, age);
    if (age + 1ULL < object->oldest_hit)
        object->is_erratic = true;
    else if (age < object->youngest_expiry)
        object->youngest_expiry = age;
}

static void note_fetch(const Learner *learner, Object *object, CacheStatus status,
                       uint32_t position) {
    const uint32_t now = learner_seconds(learner, position);
    const uint32_t age = seconds_since(object->stored_at, now);
    const bool is_known = object->stored_at != NEVER;
    if (status != CACHE_MISS) {
        if (is_known)
            note_expiry(learner, object, age);
    } else if (!learner_is_quick(learner, object->last, position)) {
        object->uses = 1;
    } else if (object->uses < learner->rules->min_uses) {
        object->uses++;
    } else if (is_known && age < FETCH_TIME && learner->trace->times) {
        return;
    } else {
        object->failures = plus_one(object->failures);
        if (is_known && !learner->has_expiries)
            note_expiry(learner, object, age);
    }
    object->stored_at = object->renewed_at = now;
}

static bool gather_bounds(Learner *learner) {
    const Trace *trace = learner->trace;
    for (KeyId id = 0; id < trace->keys.count; id++)
        learner->objects[id] = (Object){
            .last = NEVER, .stored_at = NEVER, .renewed_at = NEVER, .youngest_expiry = NEVER};
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        learner_look_ahead(trace, i, learner->objects, sizeof(Object));
        Object *object = &learner->objects[trace->ids[i]];
        const LineEvidence line = trace->evidence[i];
        if (line.cache == CACHE_BYPASS && object->renewed_at != NEVER)
            object->renewed_at = learner_seconds(learner, i); /* nginx may store what it fetched */
        if (trace->observed[i].cause != PASS_NONE)
            continue;
        if (line.lifetime != object->lifetime &&
            lifetime_seconds(line.lifetime) > lifetime_seconds(object->lifetime))
            object->lifetime = line.lifetime;
        if (cache_status_had_copy(line.cache)) {
            if (object->successes == 0)
                object->successes = learner_is_quick(learner, object->last, i);
            else
                object->successes = plus_one(object->successes);
            object->was_held = true;
            object->uses = UINT8_MAX;
        }
        if (cache_status_is_hit(line.cache))
            note_hit(learner, object, line.cache, learner_seconds(learner, i));
        else if (status_is_fetch(line.cache))
            note_fetch(learner, object, line.cache, i);
        object->last = i;
    }
    return job_ok(learner->job);
}

/* The objects that tell anything, sorted by pattern, so that a pattern's descendants' follow its
 * own. */
typedef struct Witnesses {
    KeyId *ids;
    uint32_t starts[PATTERNS_MAX + 2];
} Witnesses;

static bool is_witness(const Object *object) {
    return object->was_held || object->failures > 0;
}

static bool list_witnesses(const Learner *learner, Witnesses *witnesses) {
    const uint32_t count = learner->trace->keys.count;
    uint32_t *starts = witnesses->starts;
    for (KeyId id = 0; id < count; id++)
        starts[learner_pattern_of(learner, id) + 2] += is_witness(&learner->objects[id]);
    for (size_t i = 1; i < COUNT_OF(witnesses->starts); i++)
        starts[i] += starts[i - 1];
    witnesses->ids = memory_resize(learner->job, NULL, starts[PATTERNS_MAX + 1], sizeof(KeyId));
    for (KeyId id = 0; witnesses->ids && id < count; id++)
        if (is_witness(&learner->objects[id]))
            witnesses->ids[starts[learner_pattern_of(learner, id) + 1]++] = id;
    return witnesses->ids != NULL;
}

/* The witnesses of one pattern and its descendants. */
typedef struct Group {
    const Object *objects;
    const KeyId *begin, *end;
} Group;

/* These allow a second's error, since the times are whole. */
static bool outlives(const Object *object, uint32_t ttl) {
    return object->oldest_hit > ttl + 1ULL;
}

static bool expires_before(const Object *object, uint32_t ttl) {
    return object->youngest_expiry + 1ULL < ttl;
}

/* Decides whether the pattern's copies go missing, and whether its TTLs are those of the headers.
 */
static void judge_reliability(const Learner *learner, Group group, uint16_t pattern) {
    const Traits *parent = &learner->traits[learner->patterns->each[pattern].parent];
    const Traits *inherited = learner_inherited(learner, pattern);
    Traits *traits = &learner->traits[pattern];
    uint64_t bounded = 0, erratic = 0, failures = 0, successes = 0;
    uint64_t stale = 0, expired = 0, stated = 0, longer = 0, shorter = 0;
    for (const KeyId *id = group.begin; id < group.end; id++) {
        const Object *object = &group.objects[*id];
        if (!object->was_held)
            continue;
        bounded +=
            object->is_erratic || (object->oldest_hit > 0 && object->youngest_expiry != NEVER);
        stale += object->was_stale;
        expired += object->youngest_expiry != NEVER && !object->was_stale;
        erratic += object->is_erratic;
        failures += min_u64(object->failures, 4);
        successes += min_u64(object->successes, 4);
        if (object->lifetime) {
            stated++;
            longer += outlives(object, lifetime_seconds(object->lifetime));
            shorter += expires_before(object, lifetime_seconds(object->lifetime));
        }
    }
    traits->is_erratic = erratic >= ERRATIC_MIN && 3 * erratic > bounded;
    traits->loses_copies =
        traits->is_erratic ||
        (learner->has_expiries && failures >= ERRATIC_MIN && 5 * failures > successes);
    traits->serves_stale = stale + expired > 0 ? 4 * stale > expired : parent->serves_stale;
    traits->ignores_lifetimes =
        traits->serves_stale ||
        (stated > 0 ? 10 * (longer + (traits->is_erratic ? 0 : shorter)) > stated
                    : inherited->ignores_lifetimes);
}

/* The bounds of some objects, by the bin of their age. */
typedef struct Votes {
    struct {
        uint32_t hits, expiries;
        uint32_t oldest_hit, youngest_expiry;
    } bins[BIN_COUNT];
    uint32_t objects, expiries;
} Votes;

static size_t bin_of(uint32_t age) {
    if (age < 1U << BIN_BITS)
        return age;
    const unsigned shift = 31 - BIN_BITS - (unsigned)__builtin_clz(age);
    return (shift << BIN_BITS) + (age >> shift);
}

static void vote(Votes *votes, uint32_t oldest_hit, uint32_t youngest_expiry) {
    size_t bin = bin_of(oldest_hit);
    votes->objects++;
    votes->bins[bin].hits++;
    votes->bins[bin].oldest_hit = (uint32_t)max_u64(votes->bins[bin].oldest_hit, oldest_hit);
    if (youngest_expiry == NEVER)
        return;
    bin = bin_of(youngest_expiry);
    if (votes->bins[bin].expiries++ == 0 || youngest_expiry < votes->bins[bin].youngest_expiry)
        votes->bins[bin].youngest_expiry = youngest_expiry;
    votes->expiries++;
}

/* People choose round TTLs, so this is the roundest from `least` to `most`, nearest the middle. */
static uint32_t roundest(uint32_t least, uint32_t most) {
    static const uint32_t units[] = {86400, 3600, 600, 300, 60, 30, 10, 5};
    least = (uint32_t)max_u64(least, 1);
    const uint32_t middle = (uint32_t)(((uint64_t)least + max_u64(most, least)) / 2);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const uint32_t nearest = (middle + units[i] / 2) / units[i] * units[i];
        if (nearest >= least && nearest <= most)
            return nearest;
    }
    return middle;
}

/* `usual` is given back if it fits about as well as any. */
static Ttl count_votes(const Learner *learner, const Votes *votes, Ttl usual) {
    const size_t usual_bin = usual.basis == TTL_LEARNED ? bin_of(usual.seconds) : BIN_COUNT - 1;
    uint32_t broken = votes->objects, fewest = UINT32_MAX, by_usual = 0;
    uint32_t oldest_hit = 0, least = 0;
    size_t best = 0;
    for (size_t bin = 0; bin < BIN_COUNT; bin++) {
        broken -= votes->bins[bin].hits;
        oldest_hit = (uint32_t)max_u64(oldest_hit, votes->bins[bin].oldest_hit);
        if (broken < fewest) {
            fewest = broken;
            best = bin;
            least = oldest_hit;
        }
        by_usual = bin == usual_bin ? broken : by_usual;
        broken += votes->bins[bin].expiries;
    }
    if (usual.basis == TTL_LEARNED &&
        by_usual <= fewest + min_u64(votes->objects, votes->expiries) / 20)
        return usual;
    while (best < BIN_COUNT && votes->bins[best].expiries == 0)
        best++;
    if (best == BIN_COUNT)
        return votes->objects > 0 ? (Ttl){oldest_hit, TTL_AT_LEAST} : usual;
    const uint32_t most = votes->bins[best].youngest_expiry;
    /* Under a grace only the gaps between hits bound a TTL from below, and they fall far short. */
    if (learner->grace > 0 && votes->expiries >= ERRATIC_MIN)
        least = (uint32_t)max_u64(least, most - most / 5);
    return (Ttl){roundest((uint32_t)min_u64(least, most), most), TTL_LEARNED};
}

static bool breaks(const Object *object, Ttl ttl) {
    return ttl.basis == TTL_LEARNED
               ? outlives(object, ttl.seconds) || expires_before(object, ttl.seconds)
               : object->youngest_expiry != NEVER;
}

static void fit_ttl(const Learner *learner, Group group, Ttl usual, Votes votes[2],
                    Traits *traits) {
    memset(votes, 0, sizeof *votes);
    for (const KeyId *id = group.begin; id < group.end; id++) {
        const Object *object = &group.objects[*id];
        if (object->was_held && !object->lifetime)
            vote(votes, object->oldest_hit, traits->is_erratic ? NEVER : object->youngest_expiry);
    }
    Ttl ttl = count_votes(learner, votes, usual);
    /* Where an expiry is logged as a miss, it may be only objects that never hit that show one. */
    if (ttl.basis == TTL_AT_LEAST && votes->objects > 0 && !learner->has_expiries &&
        !traits->is_erratic) {
        for (const KeyId *id = group.begin; id < group.end; id++) {
            const Object *object = &group.objects[*id];
            if (!object->was_held && !object->lifetime && object->youngest_expiry > ttl.seconds)
                vote(votes, 0, object->youngest_expiry);
        }
        ttl = count_votes(learner, votes, usual);
    }
    traits->ttl = ttl;

    memset(votes, 0, 2 * sizeof *votes);
    for (const KeyId *id = group.begin; id < group.end && !traits->is_erratic; id++) {
        const Object *object = &group.objects[*id];
        if (object->was_held && !object->lifetime && breaks(object, ttl))
            vote(&votes[ttl.basis == TTL_LEARNED && outlives(object, ttl.seconds)],
                 object->oldest_hit, object->youngest_expiry);
    }
    traits->shorter = count_votes(learner, &votes[0], (Ttl){0});
    traits->longer = count_votes(learner, &votes[1], (Ttl){0});
}

static Ttl ttl_of(const Object *object, const Traits *traits) {
    if (object->lifetime)
        return (Ttl){lifetime_seconds(object->lifetime), TTL_STATED};
    if (!object->was_held || traits->is_erratic || !breaks(object, traits->ttl))
        return traits->ttl;
    const bool is_longer =
        traits->ttl.basis == TTL_LEARNED && outlives(object, traits->ttl.seconds);
    const Ttl other = is_longer ? traits->longer : traits->shorter;
    return other.basis != TTL_UNKNOWN && !breaks(object, other) ? other : traits->ttl;
}

/* Whether it missed when it could be neither evicted nor expired, and never did otherwise. */
static bool shows_refusal(const Learner *learner, const Object *object, const Traits *traits) {
    const Ttl ttl = ttl_of(object, traits);
    return !object->was_held && object->failures >= (traits->loses_copies ? ERRATIC_FAILURES : 1) &&
           (learner->has_expiries || ttl.basis == TTL_UNKNOWN || ttl.basis == TTL_AT_LEAST ||
            object->youngest_expiry < ttl.seconds);
}

static bool is_error(const Learner *learner, KeyId id) {
    return !http_status_is_stored(learner->http_statuses[learner_path_of(learner, id)]);
}

/* An error with a lifetime of its own is stored, and says nothing about other errors. */
static bool is_exception(const Learner *learner, KeyId id) {
    return learner->objects[id].lifetime && is_error(learner, id);
}

/* The share of the pattern's objects that are refused, or `usual` if none was put to the test. */
static double find_refused_share(const Learner *learner, Group group, double usual) {
    uint32_t refused = 0, stored = 0, held = 0;
    for (const KeyId *id = group.begin; id < group.end; id++) {
        const Object *object = &group.objects[*id];
        if (is_exception(learner, *id))
            continue;
        refused +=
            shows_refusal(learner, object, &learner->traits[learner_pattern_of(learner, *id)]);
        stored += object->successes > 0;
        held += object->was_held;
    }
    stored += stored == 0 ? held : 0;
    return refused + stored > 0 ? (double)refused / (refused + stored) : usual;
}

static Group group_of(const Learner *learner, const Witnesses *witnesses, uint16_t pattern) {
    return (Group){learner->objects, witnesses->ids + witnesses->starts[pattern],
                   witnesses->ids + witnesses->starts[learner->patterns->each[pattern].end]};
}

static bool judge_patterns(Learner *learner, const Witnesses *witnesses, Votes votes[2]) {
    const Patterns *patterns = learner->patterns;
    Traits *traits = learner->traits;
    for (uint16_t at = 0; at < patterns->count && job_advance(learner->job, 0); at++)
        judge_reliability(learner, group_of(learner, witnesses, at), at);
    for (KeyId id = 0; id < learner->trace->keys.count; id++)
        if (learner->objects[id].lifetime &&
            traits[learner_pattern_of(learner, id)].ignores_lifetimes)
            learner->objects[id].lifetime = 0;

    for (uint16_t at = 0; at < patterns->count && job_advance(learner->job, 0); at++) {
        /* Answers without a lifetime get the server's default, which is mostly one for the site. */
        const Traits *inherited = learner->has_headers && at > 0 && !traits[at].ignores_lifetimes
                                      ? &traits[patterns->each[at].parent]
                                      : learner_inherited(learner, at);
        fit_ttl(learner, group_of(learner, witnesses, at), inherited->ttl, votes, &traits[at]);
    }
    for (uint16_t at = 0; at < patterns->count && job_advance(learner->job, 0); at++) {
        const Traits *inherited = learner_inherited(learner, at);
        traits[at].refused_share =
            find_refused_share(learner, group_of(learner, witnesses, at), inherited->refused_share);
    }
    return job_ok(learner->job);
}

/* Objects that were never put to the test are refused in the same share as those that were. The
 * draw goes by the path's text, so that its variants agree, and so does a sample with the whole. */
static bool is_refused(const Learner *learner, KeyId id, const Traits *traits) {
    const Object *object = &learner->objects[id];
    if (object->was_held || shows_refusal(learner, object, traits))
        return !object->was_held;
    if (is_exception(learner, id) || traits->refused_share == 0)
        return false;
    if (traits->refused_share == ABSENT)
        return is_error(learner, id);
    const uint64_t draw =
        hash_xxh3(dictionary_key(&learner->trace->keys, learner_path_of(learner, id)));
    return (double)(draw >> 11) < traits->refused_share * 0x1p53;
}

bool objects_learn(Learner *learner) {
    Job *job = learner->job;
    const uint32_t count = learner->trace->keys.count;
    Witnesses *witnesses = memory_allocate(job, 1, sizeof *witnesses);
    Votes *votes = memory_allocate(job, 2, sizeof *votes);
    learner->objects = memory_resize(job, NULL, count, sizeof(Object));
    if (!job_ok(job) || !gather_bounds(learner) || !list_witnesses(learner, witnesses) ||
        !judge_patterns(learner, witnesses, votes) ||
        (!learner->has_expiries && !ttls_verify(learner)))
        return false;
    for (KeyId id = 0; id < count && job_step(job, id); id++) {
        Object *object = &learner->objects[id];
        const Traits *traits = &learner->traits[learner_pattern_of(learner, id)];
        const Ttl ttl = ttl_of(object, traits);
        const bool is_open = ttl.basis == TTL_AT_LEAST;
        object->refusal = !is_refused(learner, id, traits) ? PASS_NONE
                          : is_error(learner, id)          ? PASS_STATUS
                                                           : PASS_NEVER_STORED;
        object->basis = ttl.basis & 3;
        object->ttl = !is_open ? ttl.seconds
                      : learner->hints.ttl > 0 && learner->hints.ttl >= ttl.seconds
                          ? 0
                          : (uint32_t)max_u64(LONG_TTL, 2ULL * ttl.seconds);
    }
    memory_free(job, witnesses->ids);
    memory_free(job, witnesses);
    memory_free(job, votes);
    return job_ok(job);
}
