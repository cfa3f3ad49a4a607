/* A guess at what happened before a trace began, so that it can be replayed as by a cache that was
 * already running.
 *
 * All that the past changes is whether a key is held, and how fresh it is, at its first request.
 * So for each key the history has the gap since the request before that one. A gap is drawn at
 * random, from what the key's popularity makes likely and the log's cache status allows. The same
 * gaps serve every cache, so a larger one holds all that a smaller one does.
 *
 * Gaps and horizons are in units of the trace's length: 0.5 is half as many rows as it has. */
#ifndef LRUBLOOM_CACHE_HISTORY_H
#define LRUBLOOM_CACHE_HISTORY_H

#include "cache/description.h"

/* What the log's cache status says of a key's first request. */
typedef enum Witness {
    WITNESS_NONE,
    WITNESS_ABSENT,
    WITNESS_HELD,
    WITNESS_FRESH, /* a hit that no draw could explain, which is then fresh under any TTL */
} Witness;

/* A key's first request, if it is a get. */
typedef struct Arrival {
    uint32_t position;
    float gap;
    uint16_t requests;     /* of the key in the trace, leaving out bursts */
    uint8_t phase;         /* a random number that decides how old the entry was a gap ago */
    uint8_t has_faded : 1; /* the gap is what steady requests would give, but the key is newer */
    uint8_t witness : 2;   /* a Witness */
    uint8_t luck : 5;      /* a random number that decides how many requests came before that */
} Arrival;

/* The arrivals in a replay that starts at `begin`, in order. Keys that are new have none. */
typedef struct Arrivals {
    const Arrival *each;
    uint32_t count;
    uint32_t begin;
} Arrivals;

typedef struct History {
    Arrivals from_start, from_middle;
    double present_horizon; /* of the cache that wrote the log; 0 without statuses */
    double longest_held;    /* the longest gap that a key held by that cache can have had */
    const struct Miniature *miniature; /* of a long trace, or NULL; see running.h */
} History;

/* A cache, as far as the history is concerned. */
typedef struct Retention {
    const CacheDescription *description;
    double horizon; /* how long it keeps a key that is not requested */
} Retention;

/* A duration in units of the trace's length, or infinity if the trace takes no time. */
double history_span(const Trace *trace, double seconds);

/* `present` is the cache that wrote the log. Its horizon is negative if it is unknown. */
History *history_draw(Job *job, const Trace *trace, Retention present);

/* The seconds for which the cache's entry was still fresh at this arrival, or 0 if it had none. */
double history_time_left(const Trace *trace, uint32_t begin, Arrival arrival, Retention cache);

/* Counts of the arrivals from the start at which the history may well be wrong for a cache. */
typedef struct Guesses {
    double hits, misses;             /* that follow from a status only by extrapolation */
    double blind_hits, blind_misses; /* without a status, each weighted by how far back it looks */
    double beyond_horizon; /* that only a policy with a longer memory than LRU could hit */
} Guesses;
Guesses history_guesses(const History *history, const Trace *trace, Retention cache);

#endif
