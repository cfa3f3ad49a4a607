#include "hll/entries.h"

#include "base/memory.h"

#define EMPTY_SLOT UINT32_MAX

enum { HOMES_PER_ENTRY = 2, SUSPICIOUS_RUN = 1024 };

static size_t home_of(const EntrySet *set, uint32_t entry) {
    return (size_t)((uint64_t)entry * set->capacity * HOMES_PER_ENTRY / ENTRY_END);
}

static bool grow_table(Job *job, EntrySet *set, uint32_t count) {
    EntrySet grown = {.count = set->count};
    grown.capacity = (uint32_t)max_u64(count, 2 * max_u64(set->capacity, ENTRIES_FEW));
    /* Runs do not wrap around, so there is room for all entries after the last home. */
    grown.slot_count = grown.capacity * (HOMES_PER_ENTRY + 1);
    grown.slots = memory_resize(job, NULL, grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    memset(grown.slots, 0xff, grown.slot_count * sizeof *grown.slots);

    size_t first_free = 0;
    EntryCursor cursor;
    entries_begin(&cursor, set);
    for (uint32_t entry; entries_next(&cursor, &entry);) {
        first_free = max_size(first_free, home_of(&grown, entry));
        grown.slots[first_free++] = entry;
    }
    memory_free(job, set->slots);
    *set = grown;
    return true;
}

bool entries_reserve(Job *job, EntrySet *set, uint32_t count) {
    return count <= ENTRIES_FEW || count <= set->capacity || grow_table(job, set, count);
}

static void insert_among_few(EntrySet *set, uint32_t entry) {
    for (uint32_t i = 0; i < set->count; i++)
        if (set->few[i] == entry)
            return;
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t other = set->few[i];
        set->few[i] = other < entry ? other : entry;
        entry = other < entry ? entry : other;
    }
    set->few[set->count++] = entry;
}

bool entries_insert(Job *job, EntrySet *set, uint32_t entry) {
    if (!set->slots && set->count < ENTRIES_FEW) {
        insert_among_few(set, entry);
        return true;
    }
    if ((!set->slots || set->count == set->capacity) && !grow_table(job, set, set->count + 1))
        return false;
    size_t home = home_of(set, entry);
    size_t at = home;
    while (set->slots[at] < entry)
        at++;
    if (set->slots[at] != entry) {
        set->count++;
        for (uint32_t carried = entry; carried != EMPTY_SLOT; at++) {
            uint32_t displaced = set->slots[at];
            set->slots[at] = carried;
            carried = displaced;
        }
    }
    /* Only made-up hashes crowd together. They are slow, and must not outlast Ctrl-C. */
    return at - home < SUSPICIOUS_RUN || job_advance(job, 0);
}

bool entries_unite(Job *job, EntrySet *into, const EntrySet *from) {
    if (!entries_reserve(job, into, into->count + from->count))
        return false;
    EntryCursor cursor;
    entries_begin(&cursor, from);
    for (uint32_t entry; entries_next(&cursor, &entry);)
        if (!entries_insert(job, into, entry))
            return false;
    return true;
}

uint32_t entries_count_shared(const EntrySet *a, const EntrySet *b) {
    uint32_t shared = 0;
    EntryCursor in_a;
    EntryCursor in_b;
    entries_begin(&in_a, a);
    entries_begin(&in_b, b);
    uint32_t other = 0; /* less than any entry */
    for (uint32_t entry; entries_next(&in_a, &entry);) {
        while (other < entry)
            if (!entries_next(&in_b, &other))
                return shared;
        shared += other == entry;
    }
    return shared;
}

void entries_free(Job *job, EntrySet *set) {
    memory_free(job, set->slots);
    *set = (EntrySet){0};
}

bool entries_gather(EntryCursor *cursor) {
    const uint32_t *slots = cursor->set->slots;
    size_t slot_count = cursor->set->slot_count;
    size_t at = cursor->next_slot;
    size_t gathered = 0;
    for (; at < slot_count && gathered < ENTRY_BATCH; at++) {
        uint32_t slot = slots[at];
        cursor->batch[gathered] = slot;
        gathered += slot != EMPTY_SLOT;
    }
    cursor->next_slot = at;
    cursor->taken = 0;
    cursor->gathered = gathered;
    return gathered > 0;
}
