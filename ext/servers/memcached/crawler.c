#include "servers/memcached/crawler.h"

/* From the source. Times are in seconds. */
enum {
    WAIT_STEP = 60,
    WAIT_MAX = 3600, /* also how far ahead a crawl looks */
    PAUSE = 6,       /* added to every wait */
    WORTHWHILE_PERCENT = 1,
};

/* The items that a crawl left, by when they expire. */
typedef struct Outlook {
    uint32_t within_wait, within_hour;
} Outlook;

static Outlook crawl(Items *items, uint8_t class_id, uint32_t wait) {
    const Slabs *slabs = &items->slabs;
    const uint32_t soon = items->clock.now + (uint32_t)min_u64(wait + WAIT_STEP, WAIT_MAX);
    const uint32_t later = items->clock.now + WAIT_MAX;
    Outlook outlook = {0};
    for (ChunkId page = list_oldest(slabs, class_id, LIST_PAGES); !is_anchor(page);
         page = slabs->chunks[page].newer) {
        const Chunk *end = &slabs->chunks[page_end(slabs, page)];
        for (const Chunk *chunk = &slabs->chunks[page + 1]; chunk < end; chunk++) {
            if (item_is_reclaimable(items, chunk))
                items_remove(items, chunk->key, OUTCOME_EXPIRED);
            outlook.within_wait += chunk->expires_at < soon;
            outlook.within_hour += chunk->expires_at < later;
        }
    }
    return outlook;
}

static uint32_t next_wait(uint32_t wait, Outlook outlook, uint32_t expiring) {
    const uint64_t worthwhile = (uint64_t)expiring * WORTHWHILE_PERCENT / 100 + 1;
    if (outlook.within_wait > worthwhile)
        return wait > 0 ? wait - WAIT_STEP : 0;
    if (outlook.within_hour > worthwhile || outlook.within_hour == 0)
        return (uint32_t)min_u64(wait + WAIT_STEP, WAIT_MAX);
    return wait;
}

void crawler_run(Crawler *crawler, Items *items) {
    /* The largest class lists the items in parts, whose heads lie in the pages of others. */
    const Lru *largest = &items->lrus[items->slabs.class_count - 1];
    for (uint8_t class_id = 0; class_id < items->slabs.class_count; class_id++) {
        Schedule *schedule = &crawler->schedules[class_id];
        if (items->clock.now < schedule->next_crawl)
            continue;
        const Lru *lru = &items->lrus[class_id];
        Outlook outlook = {0};
        if (lru->expiring > 0 || largest->expiring > 0)
            outlook = crawl(items, class_id, schedule->wait);
        schedule->wait = next_wait(schedule->wait, outlook, lru->expiring);
        schedule->next_crawl = items->clock.now + schedule->wait + PAUSE;
    }
}
