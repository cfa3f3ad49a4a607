#include "api/live/key_set.h"

#include "api/glue/arguments.h"
#include "base/memory.h"

#include <stdlib.h>

bool key_set_add(Job *job, KeySet *set, Bytes key) {
    Bytes *keys = memory_reserve(job, set->keys, &set->capacity, set->count + 1, sizeof *keys);
    if (!keys)
        return false;
    set->keys = keys;
    uint8_t *copy = memory_resize(job, NULL, key.size, 1);
    if (copy)
        keys[set->count++] = (Bytes){memcpy(copy, key.data, key.size), key.size};
    return copy;
}

bool key_set_add_value(Job *job, KeySet *set, sqlite3_value *value) {
    Key key;
    return value_key(job, value, &key) && (key.is_null || key_set_add(job, set, key.bytes));
}

static int compare_keys(const void *left, const void *right) {
    const Bytes *a = left;
    const Bytes *b = right;
    int order = memcmp(a->data, b->data, min_u64(a->size, b->size));
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

void key_set_sort(KeySet *set) {
    if (set->count == 0)
        return;
    qsort(set->keys, set->count, sizeof *set->keys, compare_keys);
    size_t distinct = 1;
    for (size_t i = 1; i < set->count; i++)
        if (!bytes_equal(set->keys[i], set->keys[distinct - 1]))
            set->keys[distinct++] = set->keys[i];
    set->count = distinct;
}

bool key_set_contains(const KeySet *set, Bytes key) {
    return set->count > 0 && bsearch(&key, set->keys, set->count, sizeof key, compare_keys);
}
