/* Reads a cache as a user gives it: a policy's name, or a JSON object such as
 *
 *   {"policy": "s3fifo", "ttl": 60, "min_uses": 2, "max_object": "1MB"}
 */
#ifndef LRUBLOOM_SERVERS_DESCRIPTION_JSON_H
#define LRUBLOOM_SERVERS_DESCRIPTION_JSON_H

#include "cache/policy.h"

/* The policy of this name, in any letter case. */
bool cache_description_named(Job *job, Bytes name, CacheDescription *description);

/* From a string, which is a policy's name, or from an object. */
bool cache_description_read(Job *job, const json_t *value, CacheDescription *description);

#endif
