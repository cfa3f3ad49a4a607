#include "cache/live/index.h"

enum { FIRST_BUCKET_COUNT = 16 };

static LiveEntry **bucket_of(const LiveIndex *index, uint32_t hash) {
    return &index->buckets[hash & (index->bucket_count - 1)];
}

/* Keeps the table at most half full: each step along a chain is a likely cache miss. */
bool live_index_reserve(Job *job, LiveIndex *index) {
    if (index->count < index->bucket_count / 2)
        return true;
    LiveIndex grown = {.bucket_count = max_u64(2 * index->bucket_count, FIRST_BUCKET_COUNT)};
    grown.buckets = allocate_lasting(job, grown.bucket_count, sizeof(LiveEntry *));
    if (!grown.buckets)
        return false;
    for (size_t i = 0; i < index->bucket_count; i++) {
        for (LiveEntry *entry = index->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            live_index_add(&grown, entry);
        }
    }
    if (index->buckets)
        memory_free_detached(index->buckets);
    *index = grown;
    return true;
}

void live_index_destroy(LiveIndex *index) {
    for (size_t i = 0; i < index->bucket_count; i++) {
        for (LiveEntry *entry = index->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry_release(entry);
        }
    }
    memory_free_detached(index->buckets);
}

LiveEntry *live_index_find(const LiveIndex *index, Bytes key, uint32_t hash) {
    LiveEntry *entry = *bucket_of(index, hash);
    while (entry && !(entry->hash == hash && bytes_equal(entry_key(entry), key)))
        entry = entry->next;
    return entry;
}

void live_index_add(LiveIndex *index, LiveEntry *entry) {
    LiveEntry **bucket = bucket_of(index, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
    index->count++;
}

void live_index_remove(LiveIndex *index, const LiveEntry *entry) {
    LiveEntry **link = bucket_of(index, entry->hash);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    index->count--;
}
