#include "live/order.h"

void order_start(LiveOrder *order) {
    order->head.older = order->head.newer = &order->divider;
    order->divider.older = order->divider.newer = &order->head;
}

/* Changes. */

static void join(LiveOrder *order, LiveLink *older, LiveLink *newer) {
    if (order->readers && older->snapshot != order->snapshot) {
        older->snapshot = order->snapshot;
        older->was_newer = older->newer;
        order->differs_from_snapshot = true;
    }
    older->newer = newer;
    newer->older = older;
}

void order_insert_before(LiveOrder *order, LiveLink *link, LiveLink *newer) {
    join(order, newer->older, link);
    join(order, link, newer);
}

void order_move_before(LiveOrder *order, LiveLink *link, LiveLink *newer) {
    join(order, link->older, link->newer);
    order_insert_before(order, link, newer);
}

static LiveLink *newer_in_snapshot(const LiveOrder *order, const LiveLink *link) {
    return link->snapshot == order->snapshot ? link->was_newer : link->newer;
}

void order_remove(LiveOrder *order, LiveEntry *entry) {
    join(order, entry->link.older, entry->link.newer);
    if (order->readers && newer_in_snapshot(order, &entry->link))
        arrivals_append(&order->retired, entry);
    else
        entry_release(entry);
}

/* Scans. */

/* The snapshot's entry after `link`, or NULL. */
static LiveEntry *entry_after(const LiveOrder *order, const LiveLink *link) {
    LiveLink *newer = newer_in_snapshot(order, link);
    if (newer == &order->divider)
        newer = newer_in_snapshot(order, newer);
    return newer == &order->head ? NULL : entry_of(newer);
}

static void stop_reading(LiveOrder *order, LiveScan *scan) {
    LiveScan **link = &order->readers;
    while (*link != scan)
        link = &(*link)->next_reader;
    *link = scan->next_reader;
    scan->reading = NULL;
    while (!order->readers && order->retired.first) {
        LiveEntry *entry = order->retired.first;
        arrivals_remove(&order->retired, entry);
        entry_release(entry);
    }
}

static bool copy_the_rest(Job *job, LiveOrder *order, LiveScan *scan) {
    size_t count = 0;
    for (LiveEntry *entry = scan->current; entry; entry = entry_after(order, &entry->link))
        count++;
    scan->copied = memory_allocate_detached(job, count, sizeof(LiveEntry *));
    if (!scan->copied)
        return false;
    LiveEntry **out = scan->copied;
    for (LiveEntry *entry = scan->current; entry; out++)
        entry = *out = entry_hold(entry_after(order, &entry->link));
    stop_reading(order, scan);
    return true;
}

bool live_scan_order(Job *job, LiveScan *scan, LiveOrder *order) {
    live_scan_end(scan);
    while (order->readers && order->differs_from_snapshot)
        if (!copy_the_rest(job, order, order->readers))
            return false;
    if (!order->readers) {
        order->snapshot++;
        order->differs_from_snapshot = false;
    }
    scan->current = entry_hold(entry_after(order, &order->head));
    if (scan->current) {
        scan->reading = order;
        scan->next_reader = order->readers;
        order->readers = scan;
    }
    return true;
}

void live_scan_entry(LiveScan *scan, LiveEntry *entry) {
    live_scan_end(scan);
    scan->current = entry_hold(entry);
}

void live_scan_next(LiveScan *scan) {
    LiveEntry *next = NULL;
    if (scan->reading)
        next = entry_hold(entry_after(scan->reading, &scan->current->link));
    else if (scan->copied && scan->copied[scan->position])
        next = scan->copied[scan->position++];
    entry_release(scan->current);
    scan->current = next;
    if (!next)
        live_scan_end(scan);
}

void live_scan_end(LiveScan *scan) {
    entry_release(scan->current);
    if (scan->reading)
        stop_reading(scan->reading, scan);
    if (scan->copied) {
        while (scan->copied[scan->position])
            entry_release(scan->copied[scan->position++]);
        memory_free_detached(scan->copied);
    }
    *scan = (LiveScan){0};
}
