/* Where an expiry is logged as a miss, a few evictions that came sooner than usual can pass for a
 * TTL. So each learned TTL is followed through the log, beside some longer ones, and gives way to
 * one that gets far fewer of the statuses wrong. */
#include "source/rules/learner.h"

#include "base/memory.h"

#include <math.h>

static const double factors[] = {1, 1.25, 1.5, 2, 3, 4, 6, INFINITY};
enum { TRIAL_COUNT = COUNT_OF(factors), CHANCE_ERRORS = 2 };

typedef struct Trials {
    uint32_t errors[TRIAL_COUNT];
    size_t chosen;
} Trials;

/* Counts the hits on copies that should have expired, and the quick misses of those that should
 * not. */
static bool count_errors(Learner *learner, size_t trial, Trials *by_pattern) {
    const Trace *trace = learner->trace;
    for (KeyId id = 0; id < trace->keys.count; id++)
        learner->objects[id].last = learner->objects[id].stored_at = NEVER;
    for (uint32_t i = 0; i < trace->count && job_step(learner->job, i); i++) {
        learner_look_ahead(trace, i, learner->objects, sizeof(Object));
        Object *object = &learner->objects[trace->ids[i]];
        const uint16_t pattern = learner_pattern_of(learner, trace->ids[i]);
        const Ttl learned = learner->traits[pattern].ttl;
        if (learned.basis != TTL_LEARNED || object->lifetime || !object->was_held ||
            trace->observed[i].cause != PASS_NONE)
            continue;
        const uint32_t now = learner_seconds(learner, i);
        const bool is_hit = cache_status_is_hit(trace->evidence[i].cache);
        const bool is_known = object->stored_at != NEVER;
        const double overdue =
            seconds_since(object->stored_at, now) - factors[trial] * learned.seconds;
        const bool is_wrong =
            is_hit ? overdue > learner->grace + 1.0
                   : overdue < learner->grace - 1.0 && learner_is_quick(learner, object->last, i);
        by_pattern[pattern].errors[trial] += is_known && is_wrong;
        if (!is_hit || (is_known && overdue >= 0))
            object->stored_at = now;
        object->last = i;
    }
    return job_ok(learner->job);
}

static bool follows_parent(const Learner *learner, size_t pattern) {
    const Ttl own = learner->traits[pattern].ttl;
    const Ttl parent = learner->traits[learner->patterns->each[pattern].parent].ttl;
    return own.basis == parent.basis && own.seconds == parent.seconds;
}

/* `usual` stands unless another has under half its errors, or it errs and no TTL at all does as
 * well as any. Of equals, the longest is taken. */
static size_t choose_trial(const uint32_t *errors, size_t usual) {
    size_t best = 0;
    for (size_t trial = 1; trial < TRIAL_COUNT; trial++)
        best = errors[trial] <= errors[best] ? trial : best;
    if (errors[usual] > 0 && errors[TRIAL_COUNT - 1] <= errors[best])
        return TRIAL_COUNT - 1;
    return 2ULL * errors[best] + CHANCE_ERRORS < errors[usual] ? best : usual;
}

bool ttls_verify(Learner *learner) {
    const Patterns *patterns = learner->patterns;
    bool has_learned = false;
    for (size_t at = 0; at < patterns->count; at++)
        has_learned |= learner->traits[at].ttl.basis == TTL_LEARNED;
    Trials *trials =
        has_learned ? memory_allocate(learner->job, patterns->count, sizeof *trials) : NULL;
    for (size_t trial = 0; trials && trial < TRIAL_COUNT; trial++) {
        if (!count_errors(learner, trial, trials))
            return false;
        for (size_t at = patterns->count; at-- > 1;)
            if (follows_parent(learner, at))
                trials[patterns->each[at].parent].errors[trial] += trials[at].errors[trial];
    }
    for (size_t at = 0; trials && at < patterns->count; at++)
        trials[at].chosen = choose_trial(
            trials[at].errors,
            follows_parent(learner, at) ? trials[patterns->each[at].parent].chosen : 0);
    for (size_t at = 0; trials && at < patterns->count; at++) {
        Ttl *ttl = &learner->traits[at].ttl;
        const double factor = factors[trials[at].chosen];
        if (ttl->basis == TTL_LEARNED && isinf(factor))
            ttl->basis = TTL_AT_LEAST;
        else if (ttl->basis == TTL_LEARNED)
            ttl->seconds = (uint32_t)fmin(factor * ttl->seconds, INT32_MAX);
    }
    memory_free(learner->job, trials);
    return job_ok(learner->job);
}
