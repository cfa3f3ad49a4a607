#include "cache/servers/redis/expiry.h"

enum { KEYS_IN_ROUND = 20 };
#define LATEST_WEIGHT 0.05 /* of a search, in the moving average */
#define EXTRA_PAUSE 0.002  /* the least seconds before an extra search */

/* Checks keys from the cursor on, and returns how many had expired. */
static uint64_t run_round(Expiry *expiry, Keyspace *keyspace, uint64_t keys) {
    const Table *table = &keyspace->tables[EXPIRING_KEYS];
    uint64_t expired = 0;
    for (; keys > 0; keys--) {
        if (expiry->cursor >= table->count)
            expiry->cursor = 0;
        const Slot *slot = &table->slots[expiry->cursor];
        if (keyspace_has_expired(keyspace, slot)) {
            keyspace_remove(keyspace, slot->id, OUTCOME_EXPIRED); /* another key takes the slot */
            expired++;
        } else {
            expiry->cursor++;
        }
    }
    return expired;
}

void expiry_search(Expiry *expiry, Keyspace *keyspace) {
    uint64_t checked, expired, all_checked = 0, all_expired = 0;
    do {
        checked = min_u64(KEYS_IN_ROUND, keyspace->tables[EXPIRING_KEYS].count);
        expired = run_round(expiry, keyspace, checked);
        all_checked += checked;
        all_expired += expired;
    } while (expired * 100 > checked * EXPIRED_PERCENT_MAX);

    const double percent = 100 * (double)all_expired / (double)max_u64(all_checked, 1);
    expiry->expired_percent += LATEST_WEIGHT * (percent - expiry->expired_percent);
    expiry->next_extra_time = keyspace->now + EXTRA_PAUSE;
}
