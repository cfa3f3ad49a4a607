/* memcached's LRU crawler, which frees the expired items that are not at the end of a segment.
 *
 * It comes back to a class after a few seconds while many items are about to expire, and otherwise
 * a minute later each time. The server keeps a schedule for each segment, and the model one for the
 * three together. */
#ifndef LRUBLOOM_SERVERS_MEMCACHED_CRAWLER_H
#define LRUBLOOM_SERVERS_MEMCACHED_CRAWLER_H

#include "servers/memcached/items.h"

typedef struct Schedule {
    uint32_t next_crawl; /* a second of the Clock */
    uint32_t wait;       /* seconds, in whole minutes */
} Schedule;

/* Start with zeros. */
typedef struct Crawler {
    Schedule schedules[CLASSES_MAX];
} Crawler;

/* Crawls the classes that are due. Call it once a second, and first on the empty cache. */
void crawler_run(Crawler *crawler, Items *items);

#endif
