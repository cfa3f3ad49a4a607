#include "live/entry.h"

enum { FIRST_SLOT_COUNT = 16 };

static size_t wrap(const LiveIndex *index, size_t position) {
    return position & (index->slot_count - 1);
}

static void place(LiveIndex *index, LiveSlot slot) {
    size_t at = wrap(index, slot.hash);
    while (index->slots[at].entry)
        at = wrap(index, at + 1);
    index->slots[at] = slot;
    index->count++;
}

/* Keeps the table at most five eighths full, and so its runs of slots short. */
bool live_index_reserve(Job *job, LiveIndex *index) {
    if (index->count < index->slot_count / 8 * 5)
        return true;
    LiveIndex grown = {.slot_count = max_u64(2 * index->slot_count, FIRST_SLOT_COUNT)};
    grown.slots = memory_allocate_detached(job, grown.slot_count, sizeof(LiveSlot));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < index->slot_count; i++)
        if (index->slots[i].entry)
            place(&grown, index->slots[i]);
    memory_free_detached(index->slots);
    *index = grown;
    return true;
}

void live_index_destroy(LiveIndex *index) {
    for (size_t i = 0; i < index->slot_count; i++)
        entry_release(index->slots[i].entry);
    memory_free_detached(index->slots);
}

LiveEntry *live_index_find(const LiveIndex *index, Bytes key, uint32_t hash) {
    for (size_t at = wrap(index, hash); index->slots[at].entry; at = wrap(index, at + 1)) {
        LiveEntry *entry = index->slots[at].entry;
        if (index->slots[at].hash != hash)
            continue;
        /* What a hit reads may span three cache lines, which are best fetched together. */
        __builtin_prefetch(&entry->link.older);
        __builtin_prefetch(entry->bytes + key.size);
        if (bytes_equal(entry_key(entry), key))
            return entry;
    }
    return NULL;
}

void live_index_add(LiveIndex *index, LiveEntry *entry) {
    place(index, (LiveSlot){entry, entry->hash});
}

/* Later slots of the run move back into the gap, unless that would put them before their home. */
void live_index_remove(LiveIndex *index, const LiveEntry *entry) {
    LiveSlot *slots = index->slots;
    size_t gap = wrap(index, entry->hash);
    while (slots[gap].entry != entry)
        gap = wrap(index, gap + 1);
    for (size_t at = wrap(index, gap + 1); slots[at].entry; at = wrap(index, at + 1)) {
        if (wrap(index, at - slots[at].hash) >= wrap(index, at - gap)) {
            slots[gap] = slots[at];
            gap = at;
        }
    }
    slots[gap].entry = NULL;
    index->count--;
}
