/* The steps that make a trace of MONITOR, watch or a capture fit to replay. load.c gives their
 * order. */
#ifndef LRUBLOOM_SOURCE_KEYSPACE_KEYSPACE_H
#define LRUBLOOM_SOURCE_KEYSPACE_KEYSPACE_H

#include "trace/trace.h"

/* Sorts the keys into families, and tells cache from durable and absent. Reads that nothing ever
 * stores become passes, and a key with no size or TTL gets its family's. It takes the evidence. */
bool key_families_learn(Job *job, Trace *trace);

/* For a capture without requests: makes up reads that agree with its idle times and its counters.
 */
bool census_make_up_reads(Job *job, Trace *trace);

/* Gives a finished capture the server's own hit rate and, unless it has every key, a `sample`. */
bool census_finish(Job *job, Trace *trace);

/* Lengthens or shortens each row's TTL to the time for which the touches would let its key stay. */
bool touches_apply(Job *job, Trace *trace);

#endif
