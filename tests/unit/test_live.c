/* What SQL cannot easily do to a live cache: set its clock, and change it under many scans. */
#include "base/hash.h"
#include "live/cache.h"

#include "check.h"

static bool put(Job *job, LiveCache *cache, const char *key) {
    return live_put(job, cache, &(LiveItem){bytes_of_text(key), bytes_of_text(key)});
}

static LiveCache *cache_of_abc(Job *job, LiveOptions options) {
    LiveCache *cache = live_create(job, options);
    CHECK(cache && put(job, cache, "a") && put(job, cache, "b") && put(job, cache, "c"));
    return cache;
}

static char letter_at(const LiveScan *scan) {
    return (char)(scan->current ? entry_item(scan->current).value.data[0] : 0);
}

/* Whether the values left in the scan are these letters. */
static bool scan_gives(LiveScan *scan, const char *letters) {
    for (; scan->current; live_scan_next(scan))
        if (letter_at(scan) != *letters++)
            return false;
    return *letters == '\0';
}

static bool holds(Job *job, LiveCache *cache, const char *letters) {
    LiveScan scan = {0};
    return live_scan_all(job, &scan, cache) && scan_gives(&scan, letters);
}

static void scans_outlast_the_entries_that_they_began_with(Job *job) {
    LiveCache *cache = cache_of_abc(job, (LiveOptions){.capacity = 3});
    LiveScan first = {0};
    LiveScan second = {0};
    LiveScan single = {0};
    CHECK(live_scan_all(job, &first, cache) && live_scan_all(job, &second, cache));
    live_scan_entry(&single, live_peek(cache, bytes_of_text("b")));
    live_scan_next(&first);
    CHECK(live_remove(cache, bytes_of_text("c")));
    CHECK(put(job, cache, "x") && put(job, cache, "y") && put(job, cache, "z"));
    CHECK(scan_gives(&first, "bc") && holds(job, cache, "xyz"));
    CHECK(scan_gives(&second, "abc") && scan_gives(&single, "b"));
    live_destroy(cache);
}

static void change_at_random(Job *job, LiveCache *cache, uint64_t random) {
    uint8_t letters[] = {(uint8_t)('a' + random % 13), (uint8_t)('A' + random / 13 % 26)};
    LiveItem item = {{&letters[0], 1}, {&letters[1], 1}};
    switch (random >> 62) {
    case 0: live_get(cache, item.key); break;
    case 1: live_remove(cache, item.key); break;
    default: CHECK(live_put(job, cache, &item));
    }
}

typedef struct Reader {
    LiveScan scan;
    char due[16];
    size_t position;
} Reader;

/* `twin` has had the same changes as `cache`, but never under a scan. */
static void read_or_restart(Job *job, Reader *reader, LiveCache *cache, LiveCache *twin) {
    CHECK(letter_at(&reader->scan) == reader->due[reader->position]);
    if (reader->scan.current) {
        live_scan_next(&reader->scan);
        reader->position++;
        return;
    }
    *reader = (Reader){0};
    CHECK(live_scan_all(job, &reader->scan, twin));
    for (char *out = reader->due; reader->scan.current; live_scan_next(&reader->scan))
        *out++ = letter_at(&reader->scan);
    CHECK(live_scan_all(job, &reader->scan, cache));
}

static void overlapping_scans_each_see_their_own_moment(Job *job) {
    uint64_t state = 1;
    for (LivePolicy policy = LIVE_LRU; policy <= LIVE_S3FIFO; policy++) {
        LiveOptions options = {.capacity = 8, .policy = policy};
        LiveCache *cache = cache_of_abc(job, options);
        LiveCache *twin = cache_of_abc(job, options);
        Reader readers[3] = {0};
        for (int step = 0; step < 20000; step++) {
            uint64_t random = random_next(&state);
            change_at_random(job, cache, random);
            change_at_random(job, twin, random);
            read_or_restart(job, &readers[random_next(&state) % COUNT_OF(readers)], cache, twin);
        }
        for (size_t i = 0; i < COUNT_OF(readers); i++)
            live_scan_end(&readers[i].scan);
        live_destroy(cache);
        live_destroy(twin);
    }
}

/* With no memory to be had, a change under a scan cannot have copied the rows. */
static void a_change_under_a_scan_copies_nothing(Job *job) {
    LiveCache *cache = cache_of_abc(job, (LiveOptions){.capacity = 3});
    LiveScan scan = {0};
    LiveScan later = {0};
    job->host->memory = 1;
    CHECK(live_scan_all(job, &scan, cache));
    CHECK(live_get(cache, bytes_of_text("a")) && live_remove(cache, bytes_of_text("b")));
    CHECK(!live_scan_all(job, &later, cache) && failed_with(job, "memory budget"));
    CHECK(!put(job, cache, "d") && !live_create(job, (LiveOptions){0}));
    CHECK(scan_gives(&scan, "abc") && holds(job, cache, "ca"));
    live_destroy(cache);
}

static void an_entry_leaves_when_its_ttl_since_the_last_put_is_up(Job *job) {
    for (LivePolicy policy = LIVE_LRU; policy <= LIVE_S3FIFO; policy++) {
        LiveCache *cache = cache_of_abc(job, (LiveOptions){3, .policy = policy, .ttl = 10});
        live_set_time(cache, 4);
        CHECK(put(job, cache, "a"));
        live_set_time(cache, 5);
        CHECK(live_put(job, cache, &(LiveItem){bytes_of_text("b"), bytes_of_text("bigger")}));
        live_set_time(cache, 9.5);
        CHECK(live_get(cache, bytes_of_text("c")));
        live_set_time(cache, 10);
        CHECK(!live_get(cache, bytes_of_text("c")) && put(job, cache, "d"));
        CHECK(live_stats(cache).entries == 3);
        live_set_time(cache, 14);
        CHECK(!live_peek(cache, bytes_of_text("a")) && live_peek(cache, bytes_of_text("b")));
        live_set_time(cache, 15);
        CHECK(holds(job, cache, "d"));
        LiveStats stats = live_stats(cache);
        CHECK(stats.expirations == 3 && stats.evictions == 0 && stats.bytes == 2);
        live_destroy(cache);
    }
}

int main(void) {
    RUN(scans_outlast_the_entries_that_they_began_with);
    RUN(overlapping_scans_each_see_their_own_moment);
    RUN(a_change_under_a_scan_copies_nothing);
    RUN(an_entry_leaves_when_its_ttl_since_the_last_put_is_up);
}
