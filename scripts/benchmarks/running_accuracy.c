/* Usage: running_accuracy FIRST_SEED SITES
 *
 * Makes up web sites, and replays several hours of each whole. The running estimate gets only the
 * last hour, with the statuses that a warm cache gave it or with none. Each line printed is a case:
 *
 *     cache evidence size truth estimate low high true_byte_rate estimated_byte_rate
 *
 * `size` is in multiples of the present cache's. */
#include "base/hash.h"
#include "base/memory.h"
#include "cache/running.h"
#include "cache/sweep.h"
#include "servers/server.h"
#include "trace/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { HOUR = 3600, KINDS = 6 };

/* One kind of content. If it fades, an item gives way to a new one after about `life` seconds. */
typedef struct Kind {
    double share, items, skew, bytes, ttl, life;
} Kind;

typedef struct Site {
    uint64_t random;
    Kind kinds[KINDS];
    uint32_t rows_an_hour, hours;
    double repeats; /* the share of requests that repeat one of the last few minutes */
    double swing;   /* of the rate over a day, as a share of its mean */
} Site;

static double uniform(uint64_t *random) {
    return ((double)(random_next(random) >> 11) + 0.5) * 0x1p-53;
}

/* Uniform in the logarithm. */
static double between(uint64_t *random, double least, double most) {
    return least * pow(most / least, uniform(random));
}

static Site make_site(uint64_t seed) {
    static const double ttls[] = {30, 120, 600, 1800, 3600, 86400, 86400, 3e7, 3e7};
    Site site = {.random = hash_mix(seed)};
    uint64_t *random = &site.random;
    site.rows_an_hour = (uint32_t)between(random, 20000, 100000);
    site.hours = (uint32_t[]){2, 4, 9}[seed % 3];
    site.repeats = seed % 2 ? between(random, 0.05, 0.3) : 0;
    site.swing = uniform(random) / 2;
    double shares = 0;
    for (Kind *kind = site.kinds; kind < site.kinds + KINDS; kind++) {
        kind->share = shares += between(random, 1, 10);
        kind->items = between(random, 100, 100000);
        kind->skew = between(random, 0.7, 1.25);
        kind->bytes = between(random, 4000, 200000);
        kind->ttl = ttls[random_next(random) % COUNT_OF(ttls)];
        kind->life = uniform(random) < 0.3 ? between(random, 0.5, 24) * HOUR : INFINITY;
    }
    for (Kind *kind = site.kinds; kind < site.kinds + KINDS; kind++)
        kind->share *= between(&(uint64_t){seed}, 0.9, 1) / shares; /* the rest never repeat */
    return site;
}

/* The key holds the kind in its low bits. */
static uint64_t draw_key(Site *site, double time) {
    const double choice = uniform(&site->random);
    for (uint64_t i = 0; i < KINDS; i++) {
        const Kind *kind = &site->kinds[i];
        if (choice > kind->share)
            continue;
        const double power = 1 - kind->skew, place = uniform(&site->random);
        const uint64_t rank =
            (uint64_t)pow(1 + place * (pow(kind->items + 1, power) - 1), 1 / power);
        const uint64_t edition = (uint64_t)(time / kind->life + uniform(&(uint64_t){rank}));
        return (edition << 32 | rank) << 3 | i;
    }
    return random_next(&site->random) << 3;
}

/* Gives the position at which the last hour begins. */
static bool make_trace(Job *job, Site *site, Trace *trace, uint32_t *begin) {
    const size_t recent_count = site->rows_an_hour / 20;
    uint64_t *recent = memory_allocate(job, recent_count, sizeof *recent);
    TraceBuilder *builder =
        recent ? trace_builder_start(job, (Needs){NEED_REQUIRED, NEED_REQUIRED}) : NULL;
    if (!builder)
        return false;
    trace_builder_keep_operations(builder);
    const double dawn = 24 * uniform(&site->random);
    double time = 0;
    for (uint32_t row = 0; time < site->hours * HOUR; row++) {
        const bool is_repeat = row > recent_count && uniform(&site->random) < site->repeats;
        const uint64_t key = recent[row % recent_count] =
            is_repeat ? recent[random_next(&site->random) % recent_count] : draw_key(site, time);
        const Kind *kind = &site->kinds[key % 8];
        Access access = access_blank();
        access.key = (Bytes){(const uint8_t *)&key, sizeof key};
        access.size = (int64_t)(kind->bytes * between(&(uint64_t){key}, 0.25, 4));
        access.time = time;
        access.ttl = kind->ttl;
        if (!trace_builder_add(builder, &access))
            return false;
        *begin = time < (site->hours - 1) * HOUR ? row + 1 : *begin;
        const double rate = 1 + site->swing * sin((dawn + time / HOUR) * M_PI / 12);
        time -= log(uniform(&site->random)) * HOUR / (site->rows_an_hour * rate);
    }
    return trace_builder_finish(builder, trace) && trace_survey(job, trace);
}

static bool take_window(Job *job, const Trace *trace, uint32_t begin, Trace *window) {
    uint32_t *positions = memory_allocate(job, trace->count - begin, sizeof *positions);
    for (uint32_t i = begin; positions && i < trace->count; i++)
        positions[i - begin] = i;
    return positions && trace_select(job, trace, positions, trace->count - begin, window);
}

/* Only a cache with lazy expiry knows that a miss was an expiry. */
static Observation *observe(Job *job, Trace *trace, uint32_t begin, Setup setup) {
    Observation *observed = memory_allocate(job, trace->count - begin, sizeof *observed);
    Run *run = observed && setup_prepare(job, &setup, trace) ? run_start(job, &setup, trace) : NULL;
    if (!run || !run_until(job, run, begin))
        return NULL;
    while (run->position < trace->count) {
        const Span span = run_span(run, trace->count);
        for (uint32_t i = span.begin; i < span.end; i++) {
            const Outcome outcome = span.outcomes[i - span.begin];
            const bool is_stale = outcome == OUTCOME_EXPIRED && setup.cache.has_lazy_rows;
            observed[i - begin].cache = outcome == OUTCOME_HIT ? CACHE_HIT
                                        : is_stale             ? CACHE_EXPIRED
                                                               : CACHE_MISS;
        }
    }
    return observed;
}

static double bytes_of_keys(Job *job, const Trace *trace) {
    double bytes = 0;
    for (uint32_t i = 0, keys = 0; i < trace->count && job_step(job, i); i++) {
        bytes += trace->ids[i] == keys ? (double)trace->sizes[i] : 0;
        keys += trace->ids[i] == keys;
    }
    return bytes;
}

static void print_case(const Totals *truth, const Totals *estimate) {
    const double reads = (double)truth->accesses, bytes = (double)truth->bytes;
    printf("%.5f %.5f %.5f %.5f %.5f %.5f\n", (double)truth->hits / reads,
           (double)estimate->hits / reads, (double)estimate->hits_low / reads,
           (double)estimate->hits_high / reads, 1 - (double)truth->missed_bytes / bytes,
           1 - (double)estimate->missed_bytes / bytes);
}

static bool measure_cache(Job *job, Trace *trace, uint32_t begin, Trace *window, Setup present) {
    static const char *const evidence[] = {"none", "status", "status+size"};
    static const double sizes[] = {0.25, 1, 4};
    Setup setups[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        setups[i] =
            setup_of(present.cache,
                     (Capacity){(uint64_t)(sizes[i] * (double)present.capacity.amount), true});
    /* The log is written by a plain cache, whichever one is to be estimated. */
    const char *name = present.cache.name;
    present.cache.policy = present.cache.policy->is_server ? present.cache.policy : policies[0];
    present.cache.min_uses = 1;
    const Totals *truths = sweep(job, trace, setups, COUNT_OF(setups), begin);
    Observation *observed = truths ? observe(job, trace, begin, present) : NULL;
    for (size_t level = 0; observed && level < COUNT_OF(evidence); level++) {
        window->observed = level > 0 ? observed : NULL;
        const History *history = history_infer(job, window, level == 2 ? &present : NULL);
        for (size_t i = 0; history && i < COUNT_OF(sizes); i++) {
            setups[i].history = history;
            const Totals *estimate = sweep(job, window, &setups[i], 1, 0);
            if (!estimate)
                return false;
            printf("%s %s %g ", name, evidence[level], sizes[i]);
            print_case(&truths[i], estimate);
        }
    }
    return job_ok(job);
}

static bool measure_site(Job *job, uint64_t seed) {
    static const char *const caches[] = {
        "{\"name\": \"lru\"}",
        "{\"name\": \"lazy\", \"expiry\": \"lazy\"}",
        "{\"name\": \"nginx\", \"server\": \"nginx\", \"valid\": 600, \"inactive\": \"1d\"}",
        ("{\"name\": \"min_uses\", \"server\": \"nginx\", \"valid\": 600, \"inactive\": \"1d\", "
         "\"min_uses\": 2}"),
        "{\"name\": \"s3fifo\", \"policy\": \"s3fifo\"}",
    };
    Site site = make_site(seed);
    Trace trace, window;
    uint32_t begin = 0;
    if (!make_trace(job, &site, &trace, &begin) || !take_window(job, &trace, begin, &window))
        return false;
    const double present = bytes_of_keys(job, &window) * between(&site.random, 0.1, 2);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        const json_t *json = document_parse(job, "the cache", bytes_of_text(caches[i]));
        CacheDescription cache;
        if (!json || !cache_description_read(job, json, &cache) ||
            !measure_cache(job, &trace, begin, &window,
                           setup_of(cache, (Capacity){(uint64_t)present, true})))
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    const uint64_t first = strtoull(argv[1], NULL, 10);
    Host host = host_defaults();
    for (uint64_t seed = first; seed < first + strtoull(argv[2], NULL, 10); seed++) {
        Job job;
        job_begin(&job, &host);
        if (!measure_site(&job, seed)) {
            fprintf(stderr, "site %" PRIu64 ": %s\n", seed,
                    job.message ? job.message : "no memory");
            return EXIT_FAILURE;
        }
        job_end(&job);
    }
    return EXIT_SUCCESS;
}
