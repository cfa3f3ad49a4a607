/* The clock of a server that counts whole seconds, from the one in which the trace begins. */
#ifndef LRUBLOOM_SERVERS_CLOCK_H
#define LRUBLOOM_SERVERS_CLOCK_H

#include "cache/policy.h"

/* A second that never comes. */
#define NO_SECOND UINT32_MAX

typedef struct Clock {
    double origin;    /* the trace's time at second 0 */
    double next_tick; /* the trace's time at second `now` + 1 */
    uint32_t now;
} Clock;

static inline Clock clock_start(const Trace *trace) {
    const double origin = trace->count > 0 ? floor(trace->times[0]) : 0;
    return (Clock){.origin = origin, .next_tick = origin + 1};
}

/* Moves on to a time that has reached `next_tick`. Fails past 68 years, which no log spans. */
static inline bool clock_advance(Job *job, const Cache *cache, Clock *clock, double time) {
    if (time - clock->origin > INT32_MAX)
        return job_fail(job,
                        "%s cannot follow times from %s to %s seconds; if they are in a smaller "
                        "unit, give the source a time_unit",
                        cache->description->policy->name, number_format(clock->origin).text,
                        number_format(time).text);
    clock->now = (uint32_t)(time - clock->origin);
    clock->next_tick = clock->origin + clock->now + 1;
    return true;
}

/* The second that is `seconds` from now, rounded up. */
static inline uint32_t clock_after(const Clock *clock, double seconds) {
    if (seconds > INT32_MAX)
        return NO_SECOND;
    const uint32_t whole = (uint32_t)seconds;
    return clock->now + whole + (whole < seconds);
}

#endif
