/* The arguments that describe a cache: capacities, policies and the TTL. */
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

/* Gives NULL for 'all', where that is allowed. */
bool value_policy(Job *job, sqlite3_value *value, bool allows_all, const Policy **policy);

/* Fails if the capacity is in bytes and the policy counts only entries. */
bool check_unit(Job *job, const Policy *policy, Capacity capacity);

bool argument_ttl(Call *call, int index, double *ttl);

/* One cache without a TTL, from a capacity argument and the optional policy after it. */
bool argument_setup(Call *call, int capacity_index, Setup *setup);

#endif
