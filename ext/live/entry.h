/* What a live cache holds: a key and its value in one allocation, freed by its last holder. */
#ifndef LRUBLOOM_LIVE_ENTRY_H
#define LRUBLOOM_LIVE_ENTRY_H

#include "base/memory.h"

/* The cache keeps the last two fields for its user, and does not look at them. */
typedef struct LiveItem {
    Bytes key;
    Bytes value; /* under 2 GiB */
    bool is_blob_key;
    uint8_t value_type;
} LiveItem;

/* A place in the eviction order; see order.h. */
typedef struct LiveLink {
    uint64_t snapshot;          /* the last snapshot during which `newer` was changed */
    struct LiveLink *was_newer; /* `newer` in that snapshot, or NULL if this was not in it */
    struct LiveLink *older, *newer;
} LiveLink;

/* The fields that a get reads come last, next to the key, to share its cache line. */
typedef struct LiveEntry {
    struct LiveEntry *earlier, *later; /* among the ghosts, the expiring or the retired */
    double deadline;
    LiveLink link;
    uint32_t hash, references, key_size, value_size;
    uint8_t value_type;
    uint8_t counter; /* the policy's record of hits */
    bool is_blob_key : 1;
    bool is_in_small : 1; /* S3-FIFO's queue for newcomers */
    bool is_ghost : 1;    /* an evicted key that S3-FIFO remembers: it has a size but no value */
    uint8_t bytes[];      /* the key, then the value */
} LiveEntry;

static inline LiveEntry *entry_of(LiveLink *link) {
    return (LiveEntry *)(void *)((char *)link - offsetof(LiveEntry, link));
}

static inline Bytes entry_key(const LiveEntry *entry) {
    return (Bytes){entry->bytes, entry->key_size};
}

static inline LiveItem entry_item(const LiveEntry *entry) {
    Bytes value = {entry->bytes + entry->key_size, entry->value_size};
    return (LiveItem){entry_key(entry), value, entry->is_blob_key, entry->value_type};
}

static inline LiveEntry *entry_hold(LiveEntry *entry) {
    if (entry)
        entry->references++;
    return entry;
}

static inline void entry_release(LiveEntry *entry) {
    if (entry && --entry->references == 0)
        memory_free_detached(entry);
}

/* Entries in the order of their arrival, linked through `earlier` and `later`. */
typedef struct Arrivals {
    LiveEntry *first, *last;
} Arrivals;

static inline void arrivals_append(Arrivals *list, LiveEntry *entry) {
    entry->earlier = list->last;
    entry->later = NULL;
    *(list->last ? &list->last->later : &list->first) = entry;
    list->last = entry;
}

static inline void arrivals_remove(Arrivals *list, const LiveEntry *entry) {
    *(entry->earlier ? &entry->earlier->later : &list->first) = entry->later;
    *(entry->later ? &entry->later->earlier : &list->last) = entry->earlier;
}

/* A live cache's entries by key: a hash table with linear probing. It starts as zeros.
 *
 * A slot repeats its entry's hash, so that probing, removing and growing read no other entry. In a
 * large cache each of those reads would wait on main memory. */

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
