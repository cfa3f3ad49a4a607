/* A live cache's residents in the order that its policy visits them, and scans of that order.
 *
 * One circular list holds two queues, each from its oldest entry to its newest:
 *
 *     head -> first queue -> divider -> second queue -> head
 *
 * A scan sees the list as it was when the scan began, yet neither it nor a change copies anything.
 * While scans are open the list has a snapshot: a link saves its `newer` before it first changes,
 * and removed entries wait among the retired. A link has room for one old value, so a scan that
 * begins after a change first has the older scans copy what they have yet to visit. */
#ifndef LRUBLOOM_LIVE_ORDER_H
#define LRUBLOOM_LIVE_ORDER_H

#include "live/entry.h"

typedef struct LiveOrder {
    LiveLink head, divider;
    struct LiveScan *readers; /* of the snapshot, which lasts as long as there are any */
    uint64_t snapshot;        /* its number, from 1 */
    bool differs_from_snapshot;
    Arrivals retired;
} LiveOrder;

/* It starts as zeros and must not move. */
typedef struct LiveScan {
    LiveEntry *current; /* NULL after the last */
    LiveOrder *reading; /* while it reads this order's snapshot */
    struct LiveScan *next_reader;
    LiveEntry **copied; /* otherwise the entries still to come, and then NULL */
    size_t position;    /* in `copied` */
} LiveScan;

/* The order starts as zeros and must not move. */
void order_start(LiveOrder *order);

/* There must be an entry. */
static inline LiveEntry *order_first(const LiveOrder *order) {
    return entry_of(order->head.newer == &order->divider ? order->divider.newer
                                                         : order->head.newer);
}

/* `link` must be zeros for the first, and in this one for the second. */
void order_insert_before(LiveOrder *order, LiveLink *link, LiveLink *newer);
void order_move_before(LiveOrder *order, LiveLink *link, LiveLink *newer);

/* Takes over the caller's reference to the entry, which must be in no list of arrivals. */
void order_remove(LiveOrder *order, LiveEntry *entry);

/* Each of these two first ends the scan's previous pass. The second gives one entry or none. */
bool live_scan_order(Job *job, LiveScan *scan, LiveOrder *order);
void live_scan_entry(LiveScan *scan, LiveEntry *entry);

void live_scan_next(LiveScan *scan);
void live_scan_end(LiveScan *scan);

#endif
