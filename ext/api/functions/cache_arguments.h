/* The arguments that describe a cache: capacities, policies or descriptions, and the TTL. */
#ifndef LRUBLOOM_API_FUNCTIONS_CACHE_ARGUMENTS_H
#define LRUBLOOM_API_FUNCTIONS_CACHE_ARGUMENTS_H

#include "api/glue/call.h"
#include "cache/run.h"

/* The elements of a JSON array, or else the one value given. They last as long as the call. */
typedef struct ValueList {
    sqlite3_value **values;
    size_t count, capacity;
} ValueList;

ValueList *argument_list(Call *call, int index);

/* A percentage borrows from the value. */
bool value_capacity(Job *job, sqlite3_value *value, Capacity *capacity);

/* A policy's name or a JSON description. */
bool value_cache(Job *job, sqlite3_value *value, CacheDescription *cache);

/* The optional `ttl` argument gives the cache a lazy TTL, and leaves its name as it is. */
bool argument_ttl(Call *call, int index, CacheDescription *cache);

/* One cache to follow row by row, from a capacity argument and the optional cache after it. */
bool argument_setup(Call *call, int capacity_index, Setup *setup);

#endif
