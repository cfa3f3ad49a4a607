/* The keys on the right of `key = …` or `key IN (…)`, sorted and each once. */
#ifndef LRUBLOOM_API_LIVE_KEY_SET_H
#define LRUBLOOM_API_LIVE_KEY_SET_H

#include "api/glue/call.h"

/* It starts as zeros, and its memory is the job's. */
typedef struct KeySet {
    Bytes *keys;
    size_t count, capacity;
} KeySet;

/* Appends a copy of the key. The set is out of order until key_set_sort(). */
bool key_set_add(Job *job, KeySet *set, Bytes key);

/* The same for an SQL value. NULL adds nothing. */
bool key_set_add_value(Job *job, KeySet *set, sqlite3_value *value);

void key_set_sort(KeySet *set);
bool key_set_contains(const KeySet *set, Bytes key);

#endif
