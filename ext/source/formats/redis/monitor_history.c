#include "source/formats/redis/monitor_history.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

enum { KEYS_PER_GENERATION = 1 << 15, RECENT_READS = 1 << 15, FILL_SECONDS = 1 };

typedef struct RecentRead {
    uint64_t hash; /* of the client and the key */
    double time;
} RecentRead;

/* In a client's list of reads, the low bit of a key's hash says whether it has since been written.
 */
enum { IS_WRITTEN = 1 };

struct Client {
    uint64_t hash;
    uint64_t *reads;
    size_t count, capacity;
    bool is_sorted;
};

/* The slot that has the hash, or else the free one where it belongs. */
static uint64_t *find_slot(const Records *records, size_t record_size, uint64_t hash) {
    for (size_t at = (size_t)(hash >> 1);; at++) {
        uint64_t *slot =
            (uint64_t *)(records->slots + (at & (records->capacity - 1)) * record_size);
        if (*slot == hash || *slot == 0)
            return slot;
    }
}

static bool enlarge(Job *job, Records *records, size_t record_size) {
    Records larger = {NULL, records->count, max_size(2 * records->capacity, 16)};
    larger.slots = memory_allocate(job, larger.capacity, record_size);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < records->capacity; i++) {
        const uint64_t *record = (const uint64_t *)(records->slots + i * record_size);
        if (*record != 0)
            memcpy(find_slot(&larger, record_size, *record), record, record_size);
    }
    memory_free(job, records->slots);
    *records = larger;
    return true;
}

static void *find_or_add(Job *job, Records *records, size_t record_size, uint64_t hash) {
    if (2 * records->count >= records->capacity && !enlarge(job, records, record_size))
        return NULL;
    uint64_t *slot = find_slot(records, record_size, hash | 1);
    records->count += *slot == 0;
    *slot = hash | 1;
    return slot;
}

Client *history_client(History *history, Bytes address) {
    return find_or_add(history->job, &history->clients, sizeof(Client), hash_xxh3(address));
}

static WrittenKey *find_recent_key(History *history, uint64_t hash, bool *is_new) {
    Records *older = &history->older_keys;
    if (history->keys.count == KEYS_PER_GENERATION) {
        Records emptied = {older->slots, 0, older->capacity};
        if (emptied.capacity > 0)
            memset(emptied.slots, 0, emptied.capacity * sizeof(WrittenKey));
        *older = history->keys;
        history->keys = emptied;
    }
    size_t count = history->keys.count;
    WrittenKey *key = find_or_add(history->job, &history->keys, sizeof *key, hash);
    *is_new = history->keys.count > count;
    return key;
}

WrittenKey *history_reset_key(History *history, uint64_t hash) {
    bool is_new;
    WrittenKey *key = find_recent_key(history, hash, &is_new);
    if (key)
        *key = (WrittenKey){key->hash};
    return key;
}

WrittenKey *history_key(History *history, uint64_t hash) {
    bool is_new;
    WrittenKey *key = find_recent_key(history, hash, &is_new);
    if (key && is_new && history->older_keys.slots) {
        const uint64_t *known = find_slot(&history->older_keys, sizeof *key, key->hash);
        if (*known != 0)
            memcpy(key, known, sizeof *key);
    }
    return key;
}

void client_begin_read(Client *client) {
    client->count = 0;
    client->is_sorted = false;
}

bool client_add_read(History *history, Client *client, uint64_t key_hash, double time) {
    if (!history->recent_reads &&
        !(history->recent_reads = memory_allocate(history->job, RECENT_READS, sizeof(RecentRead))))
        return false;
    const uint64_t hash = key_hash ^ client->hash;
    history->recent_reads[hash % RECENT_READS] = (RecentRead){hash, time};
    uint64_t *reads = memory_reserve(history->job, client->reads, &client->capacity,
                                     client->count + 1, sizeof *reads);
    if (!reads)
        return false;
    client->reads = reads;
    reads[client->count++] = key_hash & ~(uint64_t)IS_WRITTEN;
    return true;
}

static int compare_reads(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a | IS_WRITTEN;
    uint64_t right = *(const uint64_t *)b | IS_WRITTEN;
    return (left > right) - (left < right);
}

/* A key that was asked for twice is answered once, since the search finds the same entry each time.
 */
bool client_answers_read(History *history, Client *client, uint64_t key_hash, double time) {
    if (client->count == 0)
        return false;
    const uint64_t hash = key_hash ^ client->hash;
    RecentRead *recent = &history->recent_reads[hash % RECENT_READS];
    const bool was_recent = recent->hash == hash && time - recent->time <= FILL_SECONDS;
    recent->hash = recent->hash == hash ? 0 : recent->hash;
    if (!client->is_sorted && client->count > 1)
        qsort(client->reads, client->count, sizeof *client->reads, compare_reads);
    client->is_sorted = true;
    uint64_t *read = bsearch(&key_hash, client->reads, client->count, sizeof *read, compare_reads);
    if (!read || *read & IS_WRITTEN)
        return was_recent;
    *read |= IS_WRITTEN;
    return true;
}
