/* A trace's rows, dealt out among the nodes of a fleet. Each node numbers its own keys, so that its
 * memory follows the keys that it really sees. */
#ifndef LRUBLOOM_CACHE_FLEET_PARTITION_H
#define LRUBLOOM_CACHE_FLEET_PARTITION_H

#include "cache/history.h"

/* One node's part. */
typedef struct Share {
    uint32_t count;
    const uint32_t *positions; /* of its rows in the whole trace */
    KeyId *ids;                /* its own, for each of those rows */
    KeyId *whole_ids;          /* by its own id */
    Dictionary keys;           /* it borrows the whole trace's text */
    const History *history;    /* NULL until partition_prepare() is asked for it */
} Share;

typedef struct Partition {
    const struct Partition *next; /* of the same trace */
    const KeyId *source;          /* the ids that it was made from */
    Routing routing;
    bool has_slots;
    uint32_t count;

    /* By row. A log that names its nodes has a key for each node's copy of an object, and here
     * those are one key again. */
    const KeyId *object_ids;
    Share shares[];
} Partition;

/* Makes the fleet's partition unless the trace has it already. It belongs to the root job. */
bool partition_prepare(Job *job, const CacheDescription *cache, bool needs_history, Trace *trace);

/* NULL if it has not been prepared. */
const Partition *partition_find(const Trace *trace, const Fleet *fleet);

/* The share's rows as a trace, whose columns belong to the job. */
bool partition_gather(Job *job, const Trace *trace, const Partition *partition, const Share *share,
                      Trace *own);

/* Takes the "#e7" off a key that the rules made for one node's copy, and returns the 7; or else 0.
 */
unsigned key_take_edge(const Trace *trace, Bytes *key);

/* How many nodes the log shows to have caches of their own, or 0. */
uint32_t trace_logged_nodes(const Trace *trace);

#endif
