#include "hll/entries.h"

#include "base/memory.h"

enum { CAPACITY_MIN = 4, HOMES_PER_ENTRY = 4, SUSPICIOUS_RUN = 1024 };

static size_t home_of(const EntrySet *set, uint32_t entry) {
    return (size_t)((uint64_t)entry * set->capacity * HOMES_PER_ENTRY / ENTRY_END);
}

bool entries_reserve(Job *job, EntrySet *set, uint32_t count) {
    if (count <= set->capacity)
        return true;
    EntrySet grown = {.count = set->count};
    grown.capacity = (uint32_t)max_u64(count, max_u64(2 * set->capacity, CAPACITY_MIN));
    /* Runs do not wrap around, so there is room for all entries after the last home. */
    grown.slot_count = grown.capacity * (HOMES_PER_ENTRY + 1);
    grown.slots = memory_resize(job, NULL, grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    memset(grown.slots, 0xff, grown.slot_count * sizeof *grown.slots);

    size_t first_free = 0;
    for (size_t i = 0; i < set->slot_count; i++) {
        if (set->slots[i] != ENTRY_NONE) {
            first_free = max_u64(first_free, home_of(&grown, set->slots[i]));
            grown.slots[first_free++] = set->slots[i];
        }
    }
    memory_free(job, set->slots);
    *set = grown;
    return true;
}

bool entries_insert(Job *job, EntrySet *set, uint32_t entry) {
    if (set->count == set->capacity && !entries_reserve(job, set, set->count + 1))
        return false;
    size_t home = home_of(set, entry);
    size_t at = home;
    while (set->slots[at] < entry)
        at++;
    if (set->slots[at] != entry) {
        set->count++;
        for (uint32_t carried = entry; carried != ENTRY_NONE; at++) {
            uint32_t displaced = set->slots[at];
            set->slots[at] = carried;
            carried = displaced;
        }
    }
    /* Only made-up hashes crowd together. They are slow, and must not outlast Ctrl-C. */
    return at - home < SUSPICIOUS_RUN || job_advance(job, 0);
}

uint32_t entries_count_shared(const EntrySet *a, const EntrySet *b) {
    uint32_t shared = 0;
    size_t in_b = 0;
    for (size_t in_a = 0; in_a < a->slot_count; in_a++) {
        uint32_t entry = a->slots[in_a];
        if (entry == ENTRY_NONE)
            continue;
        for (; in_b < b->slot_count && (b->slots[in_b] <= entry || b->slots[in_b] == ENTRY_NONE);
             in_b++)
            shared += b->slots[in_b] == entry;
    }
    return shared;
}

void entries_free(Job *job, EntrySet *set) {
    memory_free(job, set->slots);
    *set = (EntrySet){0};
}
