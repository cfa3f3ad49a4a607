#include "live/policy.h"

static bool first_queue_is_empty(const LiveOrder *order) {
    return order->head.newer == &order->divider;
}

/* Past the newest entry, SIEVE's hand returns to the oldest: the second queue becomes the first. */
static void wrap_hand(LiveOrder *order) {
    if (first_queue_is_empty(order))
        order_move_before(order, &order->divider, &order->head);
}

LiveOrder *residents_order(Residents *residents) {
    LiveOrder *order = &residents->order;
    if (residents->last_hit)
        order_move_before(order, &residents->last_hit->link, &order->divider);
    residents->last_hit = NULL;
    return order;
}

/* A move writes to both neighbours, which in a large cache are far from the processor. So they are
 * only fetched now, and the entry moves when the order is next needed. */
static void lru_hit(Residents *residents, LiveEntry *entry) {
    residents_order(residents);
    __builtin_prefetch(&entry->link.older->newer, 1);
    __builtin_prefetch(&entry->link.newer->older, 1);
    residents->last_hit = entry;
}

void residents_hit(Residents *residents, LiveEntry *entry) {
    switch (residents->policy) {
    case LIVE_LRU: lru_hit(residents, entry); break;
    case LIVE_FIFO: break;
    case LIVE_CLOCK:
    case LIVE_SIEVE: entry->counter = 1; break;
    case LIVE_S3FIFO:
        entry->counter = (uint8_t)min_u64(entry->counter + 1U, S3FIFO_COUNTER_MAX);
        break;
    }
}

static void insert_before(Residents *residents, LiveEntry *entry, LiveLink *newer) {
    uint64_t size = residents_size_of(residents, entry);
    residents->used += size;
    residents->small_used += entry->is_in_small ? size : 0;
    order_insert_before(residents_order(residents), &entry->link, newer);
}

void residents_insert(Residents *residents, LiveEntry *entry, bool is_returning) {
    LiveLink *queue_end = &residents->order.divider;
    if (residents->policy == LIVE_S3FIFO) {
        if (s3fifo_enters_main(&residents->shares, is_returning, residents->small_used))
            queue_end = &residents->order.head;
        else
            entry->is_in_small = true;
    }
    insert_before(residents, entry, queue_end);
}

void residents_insert_like(Residents *residents, LiveEntry *entry, LiveEntry *old) {
    entry->counter = old->counter;
    entry->is_in_small = old->is_in_small;
    insert_before(residents, entry, &old->link);
}

void residents_remove(Residents *residents, LiveEntry *entry) {
    uint64_t size = residents_size_of(residents, entry);
    residents->used -= size;
    residents->small_used -= entry->is_in_small ? size : 0;
    order_remove(residents_order(residents), entry);
    if (residents->policy == LIVE_SIEVE)
        wrap_hand(&residents->order);
}

/* The oldest entry without hits in the queue between two links. Each older one pays a hit to go
 * round again. Under LRU and FIFO none has any. */
static LiveEntry *clock_victim(LiveOrder *order, const LiveLink *start, LiveLink *end) {
    LiveEntry *oldest;
    while ((oldest = entry_of(start->newer))->counter > 0) {
        oldest->counter--;
        order_move_before(order, &oldest->link, end);
    }
    return oldest;
}

static LiveEntry *sieve_victim(LiveOrder *order) {
    LiveEntry *at_hand;
    while ((at_hand = entry_of(order->head.newer))->counter > 0) {
        at_hand->counter = 0;
        order_move_before(order, &at_hand->link, &order->head);
        wrap_hand(order);
    }
    return at_hand;
}

/* NULL if every entry of the small queue is promoted. */
static LiveEntry *small_queue_victim(Residents *residents) {
    LiveOrder *order = &residents->order;
    while (!first_queue_is_empty(order)) {
        LiveEntry *oldest = entry_of(order->head.newer);
        if (oldest->counter < S3FIFO_PROMOTED_FROM)
            return oldest;
        oldest->counter = 0;
        oldest->is_in_small = false;
        residents->small_used -= residents_size_of(residents, oldest);
        order_move_before(order, &oldest->link, &order->head);
    }
    return NULL;
}

static LiveEntry *s3fifo_victim(Residents *residents) {
    LiveOrder *order = &residents->order;
    uint64_t main_used = residents->used - residents->small_used;
    LiveEntry *victim = NULL;
    if (!s3fifo_evicts_from_main(&residents->shares, main_used, first_queue_is_empty(order)))
        victim = small_queue_victim(residents);
    return victim ? victim : clock_victim(order, &order->divider, &order->head);
}

LiveEntry *residents_victim(Residents *residents) {
    LiveOrder *order = residents_order(residents);
    switch (residents->policy) {
    case LIVE_SIEVE: return sieve_victim(order);
    case LIVE_S3FIFO: return s3fifo_victim(residents);
    default: return clock_victim(order, &order->head, &order->divider);
    }
}
