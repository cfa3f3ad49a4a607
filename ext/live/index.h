/* A live cache's entries by key: a hash table with linear probing. It starts as zeros.
 *
 * A slot repeats its entry's hash, so that probing, removing and growing read no other entry. In a
 * large cache each of those reads would wait on main memory. */
#ifndef LRUBLOOM_LIVE_INDEX_H
#define LRUBLOOM_LIVE_INDEX_H

#include "live/entry.h"

typedef struct __attribute__((packed, aligned(4))) LiveSlot {
    LiveEntry *entry; /* NULL if the slot is free */
    uint32_t hash;
} LiveSlot;

typedef struct LiveIndex {
    LiveSlot *slots;
    size_t slot_count; /* a power of two */
    size_t count;
} LiveIndex;

/* Makes room for one more entry. It must have succeeded once before any other use. */
bool live_index_reserve(Job *job, LiveIndex *index);

/* Releases the entries too. */
void live_index_destroy(LiveIndex *index);

LiveEntry *live_index_find(const LiveIndex *index, Bytes key, uint32_t hash);
void live_index_add(LiveIndex *index, LiveEntry *entry);
void live_index_remove(LiveIndex *index, const LiveEntry *entry);

#endif
