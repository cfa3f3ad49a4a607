/* What the steps of learning share. rules.c gives their order.
 *
 * A path is a key as it was read. An object is what the cache stores: a path, or one of its
 * variants, slices or copies at an edge. Rules are learned for each pattern from all the paths
 * beneath it. A pattern with too little evidence of its own follows its parent. */
#ifndef LRUBLOOM_SOURCE_RULES_LEARNER_H
#define LRUBLOOM_SOURCE_RULES_LEARNER_H

#include "source/description.h"
#include "source/rules/line.h"
#include "source/rules/patterns.h"

enum {
    /* Seconds. A miss this soon after another may have come before the first was stored. */
    FETCH_TIME = 2,
    VARNISH_GRACE = 10,     /* its default_grace, in which it serves and renews an expired copy */
    LONG_TTL = 365 * 86400, /* for objects that were never seen to expire */

    HORIZON_COUNT = 1024,
};

/* A read, and the fetch of its path that came just before it and should still be in the cache. */
typedef struct Repeat {
    uint32_t fetch, read; /* positions */
    uint32_t uses;        /* the misses in a row up to and including that fetch */
} Repeat;

typedef struct Path {
    uint32_t last;  /* the position of its latest request, or NEVER */
    uint32_t fetch; /* the same, if that one was a fetch and no pass; otherwise NEVER */
    uint8_t uses, repeats;
    bool was_held : 1; /* the cache had a copy at some request */
    bool is_new : 1;   /* it has only missed so far, each time soon after the last */
    bool is_late : 1;  /* it first came in the second half of the log */
    unsigned vary : 2; /* the greatest Vary of its rows */
} Path;

typedef struct Object {
    uint32_t last; /* the position of its latest request, or NEVER */

    /* Times are whole seconds from the log's start, or NEVER. The copy's age lies between these. */
    uint32_t stored_at, renewed_at;
    uint32_t oldest_hit, youngest_expiry; /* ages, between which its TTL lies */
    uint32_t ttl;                         /* the outcome; 0 if unknown */
    uint16_t lifetime;                    /* the longest that its headers gave */
    uint8_t uses;
    uint8_t failures, successes; /* quick repeats that missed, and that did not; up to 255 */
    bool was_held : 1;
    bool was_stale : 1;   /* it was served after it had expired */
    bool is_erratic : 1;  /* it expired at an age at which it also hit */
    bool is_partial : 1;  /* the log shows only ranges of it */
    unsigned basis : 2;   /* the TtlBasis of `ttl` */
    unsigned refusal : 4; /* the outcome: the PassCause if it is never stored */
} Object;

typedef struct Ttl {
    uint32_t seconds;
    TtlBasis basis;
} Ttl;

/* What is known of the paths that match one pattern. */
typedef struct Traits {
    uint32_t longest_repeat;            /* in seconds, from a fetch to the hit that came next */
    uint32_t forbidden, forbidden_hits; /* rows whose headers forbid storing them */
    bool varies, is_sliced;
    bool ignores_vary;      /* the statuses show one copy for all, whatever the headers say */
    bool ignores_lifetimes; /* they contradict the TTLs that the headers give */
    bool is_erratic;        /* its objects often expire at ages at which they also hit */
    bool loses_copies;      /* that, or they often go missing too soon to have been evicted */
    bool serves_stale;      /* expired copies are answered from, so their TTL is no limit on hits */
    uint16_t family;
    Ttl ttl, shorter, longer; /* the usual one, and those of the objects that it does not fit */
    double refused_share;     /* of the objects that were put to the test, or ABSENT */
} Traits;

typedef struct Learner {
    Job *job;
    Trace *trace;
    RuleHints hints;
    Rules *rules;

    bool has_statuses, has_headers;
    bool has_expiries; /* the statuses tell an expired copy from a missing one */
    uint32_t grace;    /* seconds for which an expired copy is logged as a hit */

    Patterns *patterns;
    Traits *traits;          /* by pattern */
    uint16_t *http_statuses; /* by path */
    Path *paths;             /* until they are split into objects */
    Repeat *repeats;
    size_t repeat_count;

    /* For each stretch of the trace, the rows for which a copy is sure to escape eviction. */
    uint32_t horizons[HORIZON_COUNT];
    unsigned stretch_bits;
    uint32_t safe_seconds; /* the same in time, for a log that shows no early eviction at all */

    uint32_t path_count; /* objects' ids from here on are variants */
    KeyId *variant_paths;
    Object *objects;
} Learner;

static inline uint32_t learner_seconds(const Learner *learner, uint32_t position) {
    const Trace *trace = learner->trace;
    const double time = trace->times ? trace->times[position] - trace->reading.first_time : 0;
    return time <= 0 ? 0 : time < INT32_MAX ? (uint32_t)time : INT32_MAX;
}

/* A source that is kept in its own order may run backwards. */
static inline uint32_t seconds_since(uint32_t then, uint32_t now) {
    return now > then ? now - then : 0;
}

static inline uint32_t learner_gap(const Learner *learner, uint32_t earlier, uint32_t later) {
    return seconds_since(learner_seconds(learner, earlier), learner_seconds(learner, later));
}

/* Whether a copy that was used at `last`, which may be NEVER, cannot have been evicted by now. */
static inline bool learner_is_quick(const Learner *learner, uint32_t last, uint32_t position) {
    return last != NEVER &&
           (position - last <= learner->horizons[position >> learner->stretch_bits] ||
            (learner->safe_seconds > 0 &&
             learner_gap(learner, last, position) <= learner->safe_seconds));
}

static inline KeyId learner_path_of(const Learner *learner, KeyId object) {
    return object < learner->path_count ? object
                                        : learner->variant_paths[object - learner->path_count];
}

static inline uint16_t learner_pattern_of(const Learner *learner, KeyId object) {
    return learner->patterns->of[learner_path_of(learner, object)];
}

/* The traits that a pattern follows where its own paths do not tell. */
static inline const Traits *learner_inherited(const Learner *learner, uint16_t pattern) {
    static const Traits plain = {.refused_share = ABSENT};
    const uint16_t parent = learner->patterns->each[pattern].parent;
    return learner->patterns->each[parent].is_top ? &plain : &learner->traits[parent];
}

/* Starts to fetch the item that a row a little further on will need. */
ALWAYS_INLINE void learner_look_ahead(const Trace *trace, uint32_t position, const void *items,
                                      size_t item_size) {
    if (position + 16 < trace->count)
        __builtin_prefetch((const uint8_t *)items + trace->ids[position + 16] * item_size);
}

/* Whether caches keep answers of this status unless told otherwise. */
static inline bool http_status_is_stored(unsigned status) {
    return status == 0 || status == 301 || status == 302 || status == 308;
}

static inline uint8_t plus_one(uint8_t count) {
    return (uint8_t)(count + (count < UINT8_MAX));
}

static inline bool status_is_fetch(CacheStatus status) {
    return status >= CACHE_MISS && status <= CACHE_REVALIDATED;
}

/* Finds the horizons and min_uses, gives each row that is a pass by its own line a cause, and
 * gathers the repeats. */
bool survey_paths(Learner *learner);

/* Gives each variant, slice and edge's copy a key of its own. */
bool variants_split(Learner *learner);

/* For a log that shows an expiry as a plain miss: lengthens the TTLs that evictions gave rise to.
 * It overwrites the objects' `last` and `stored_at`. */
bool ttls_verify(Learner *learner);

/* Decides for each object whether it is stored, and for how long. */
bool objects_learn(Learner *learner);

/* Gives a size to the gets whose object the log shows only in part, or never. Without evidence
 * other than sizes, the learner has only its job and its trace. */
bool sizes_complete(Learner *learner);

/* Joins the patterns that follow one rule into families, once the rows have their operations. */
bool families_gather(Learner *learner);

#endif
