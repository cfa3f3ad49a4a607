/* What SQL cannot easily do to a live cache: evict under a scan, or run out of budget in one. */
#include "cache/live.h"

#include "check.h"

static bool put(Job *job, LiveCache *cache, const char *key) {
    return live_put(job, cache, &(LiveItem){bytes_of_text(key), bytes_of_text(key)});
}

static LiveCache *cache_of_abc(Job *job) {
    LiveCache *cache = live_create(job, (LiveOptions){3, LIVE_LRU});
    CHECK(cache && put(job, cache, "a") && put(job, cache, "b") && put(job, cache, "c"));
    return cache;
}

/* Whether the values left in the scan are these letters. */
static bool scan_gives(LiveScan *scan, const char *letters) {
    for (const LiveItem *item; (item = live_scan_item(scan)); live_scan_next(scan))
        if (item->value.data[0] != (uint8_t)*letters++)
            return false;
    return *letters == '\0';
}

static void scans_outlast_the_entries_that_they_began_with(Job *job) {
    LiveCache *cache = cache_of_abc(job);
    LiveScan first = {0};
    LiveScan second = {0};
    LiveScan single = {0};
    live_scan_all(&first, cache);
    live_scan_all(&second, cache);
    live_scan_key(&single, cache, bytes_of_text("b"));
    live_scan_next(&first);
    CHECK(live_remove(job, cache, bytes_of_text("c")));
    CHECK(put(job, cache, "x") && put(job, cache, "y") && put(job, cache, "z"));
    CHECK(scan_gives(&first, "bc") && scan_gives(&second, "abc") && scan_gives(&single, "b"));
    live_scan_all(&first, cache);
    CHECK(scan_gives(&first, "xyz"));
    live_destroy(cache);
}

static void a_change_that_cannot_save_a_scan_is_not_made(Job *job) {
    LiveCache *cache = cache_of_abc(job);
    LiveScan scan = {0};
    const LiveItem *item;
    live_scan_all(&scan, cache);
    job->host->memory = 1;
    CHECK(!put(job, cache, "d") && failed_with(job, "memory budget"));
    CHECK(!live_get(job, cache, bytes_of_text("a"), &item));
    CHECK(!live_remove(job, cache, bytes_of_text("b")));
    CHECK(scan_gives(&scan, "abc"));
    CHECK(!put(job, cache, "d") && !live_create(job, (LiveOptions){0}));
    live_scan_all(&scan, cache);
    CHECK(scan_gives(&scan, "abc"));
    live_destroy(cache);
}

int main(void) {
    RUN(scans_outlast_the_entries_that_they_began_with);
    RUN(a_change_that_cannot_save_a_scan_is_not_made);
}
