/* What a sparse sketch keeps of each hash, and a sorted set of such entries.
 *
 * An entry is a register's index at precision 28. Its bits from 18 up nearly always hold a one,
 * and so imply the register's value at any precision that a sketch can have. One hash in 1,024
 * has only zeros there, and its entry spells out the pair at precision 18 instead:
 *
 *     2^28 + (value << 18) + index
 *
 * Entries do not depend on the sketch's own precision. That is why a folded sketch equals one
 * that was built at the lower precision. */
#ifndef LRUBLOOM_HLL_ENTRIES_H
#define LRUBLOOM_HLL_ENTRIES_H

#include "base/job.h"
#include "hll/registers.h"

enum {
    ENTRY_PRECISION = 28,
    ENTRY_WITH_VALUE = 1 << ENTRY_PRECISION,
    ENTRY_END = ENTRY_WITH_VALUE + (REGISTER_VALUES << HLL_PRECISION_MAX),
};

static inline uint32_t entry_of_hash(uint64_t hashed) {
    uint32_t index = register_index(hashed, ENTRY_PRECISION);
    if (index >> HLL_PRECISION_MAX)
        return index;
    uint32_t value = register_value(hashed, HLL_PRECISION_MAX);
    return ENTRY_WITH_VALUE + (value << HLL_PRECISION_MAX) + index;
}

/* A hash that has this entry, if any has. It raises the same registers as all the others. */
static inline uint64_t hash_of_entry(uint32_t entry) {
    if (entry < ENTRY_WITH_VALUE)
        return entry;
    uint32_t value = (entry - ENTRY_WITH_VALUE) >> HLL_PRECISION_MAX;
    uint64_t first_one = (UINT64_C(1) << value >> 1) << HLL_PRECISION_MAX;
    return first_one | register_index(entry, HLL_PRECISION_MAX);
}

/* Whether a number below ENTRY_END is the entry of some hash. */
static inline bool entry_is_valid(uint32_t entry) {
    return entry_of_hash(hash_of_entry(entry)) == entry;
}

enum { ENTRIES_FEW = 8 };

/* A hash table that is also in ascending order: entries are spread evenly, so each one's home is
 * in proportion to its size, and it moves larger neighbours up. All zeros is an empty set. */
typedef struct EntrySet {
    uint32_t few[ENTRIES_FEW]; /* the entries, until there is a table: most sets are tiny */
    uint32_t *slots;
    uint32_t slot_count;
    uint32_t capacity;
    uint32_t count;
} EntrySet;

/* Makes room for `count` entries in all. Do so before inserting many in ascending order, which
 * would crowd one end of a small table. */
bool entries_reserve(Job *job, EntrySet *set, uint32_t count);

bool entries_insert(Job *job, EntrySet *set, uint32_t entry);
bool entries_unite(Job *job, EntrySet *into, const EntrySet *from);
uint32_t entries_count_shared(const EntrySet *a, const EntrySet *b);
void entries_free(Job *job, EntrySet *set);

/* Walks a set in ascending order. It gathers entries in batches, without a branch for each slot,
 * since no processor can predict which are empty. */
enum { ENTRY_BATCH = 64 };

typedef struct EntryCursor {
    const EntrySet *set;
    size_t next_slot;
    size_t taken;
    size_t gathered;
    uint32_t batch[ENTRY_BATCH];
} EntryCursor;

static inline void entries_begin(EntryCursor *cursor, const EntrySet *set) {
    cursor->set = set;
    cursor->next_slot = cursor->taken = 0;
    cursor->gathered = set->slots ? 0 : set->count;
    memcpy(cursor->batch, set->few, sizeof set->few);
}

/* False if no entry is left. */
bool entries_gather(EntryCursor *cursor);

static inline bool entries_next(EntryCursor *cursor, uint32_t *entry) {
    if (cursor->taken == cursor->gathered && !entries_gather(cursor))
        return false;
    *entry = cursor->batch[cursor->taken++];
    return true;
}

#endif
