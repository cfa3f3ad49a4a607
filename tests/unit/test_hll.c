/* The parts of HyperLogLog that SQL cannot reach at will: rare hashes, failures, Ctrl-C. */
#include "check.h"
#include "hll/foreign.h"
#include "hll/format.h"
#include "hll/intersection.h"
#include "hll/rolling.h"

static void an_entry_raises_the_same_register_as_its_hash(Job *job) {
    (void)job;
    uint64_t random = 1;
    for (int trial = 0; trial < 100000; trial++) {
        uint64_t run_of_zeros = (UINT64_MAX >> random_next(&random) % 64) << trial % 32;
        uint64_t hashed = random_next(&random) & ~run_of_zeros;
        uint32_t entry = entry_of_hash(hashed);
        CHECK(entry < ENTRY_END && entry_is_valid(entry));
        for (int p = HLL_PRECISION_MIN; p <= HLL_PRECISION_MAX; p++) {
            CHECK(register_index(hash_of_entry(entry), p) == register_index(hashed, p));
            CHECK(register_value(hash_of_entry(entry), p) == register_value(hashed, p));
        }
    }
}

static void the_entry_limit_rises_with_the_precision(Job *job) {
    (void)job;
    for (int p = HLL_PRECISION_MIN; p < HLL_PRECISION_MAX; p++)
        CHECK(hll_entry_limit(p) < hll_entry_limit(p + 1));
}

/* Entries are `first + i * spacing`, for i drawn at random with repeats. */
static void check_set_against_flags(Job *job, uint32_t first, uint32_t spacing, uint32_t draws) {
    enum { CHOICES = 500 };
    bool is_in[CHOICES] = {0};
    EntrySet set = {0};
    uint64_t random = draws;
    for (uint32_t draw = 0; draw < draws; draw++) {
        uint32_t i = (uint32_t)(random_next(&random) % CHOICES);
        is_in[i] = true;
        CHECK(entries_insert(job, &set, first + i * spacing));
    }
    EntryCursor cursor;
    entries_begin(&cursor, &set);
    uint32_t entry = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < CHOICES; i++) {
        CHECK(!is_in[i] || (entries_next(&cursor, &entry) && entry == first + i * spacing));
        count += is_in[i];
    }
    CHECK(!entries_next(&cursor, &entry) && set.count == count);
    CHECK(entries_count_shared(&set, &set) == count);
    entries_free(job, &set);
}

static void a_set_is_sorted_even_when_crowded_at_either_end(Job *job) {
    for (uint32_t draws = 0; draws < 600; draws++) {
        check_set_against_flags(job, 1, ENTRY_END / 500, draws);
        check_set_against_flags(job, 1, 1, draws);
        check_set_against_flags(job, ENTRY_END - 500, 1, draws);
    }
}

static Status always(Host *host) {
    (void)host;
    return STATUS_INTERRUPTED;
}

static void crowded_hashes_heed_an_interruption(Job *job) {
    job->host->poll = always;
    Hll sketch = {HLL_PRECISION_MAX};
    uint64_t added = 0;
    while (added < 50000 && hll_add_hash(job, &sketch, (1 << 20) + added))
        added++;
    CHECK(job->status == STATUS_INTERRUPTED && added < 2000);
}

static bool fill(Job *job, Hll *sketch, uint64_t seed, int count) {
    for (int i = 0; i < count; i++)
        if (!hll_add_hash(job, sketch, random_next(&seed)))
            return false;
    return true;
}

static bool roll(Job *job, Hll *last_frame) {
    HllRolling queue = {0};
    for (int row = 0; row < 12; row++) {
        Hll sketch = {8 - row % 2, HLL_POSTGRES};
        Buffer blob = {.job = job};
        if (!fill(job, &sketch, (uint64_t)row, 4 * row) || !hll_write(&sketch, &blob) ||
            !hll_rolling_push(job, &queue, buffer_bytes(&blob)))
            return false;
        if (row >= 3)
            hll_rolling_pop(job, &queue);
        *last_frame = (Hll){0};
        if (!hll_rolling_unite(job, &queue, last_frame))
            return false;
    }
    return true;
}

static bool travel_through_postgres(Job *job, double *shared) {
    Hll frame;
    Hll returned;
    Hll small = {9, HLL_POSTGRES};
    Buffer value = {.job = job};
    return roll(job, &frame) && hll_export_postgres(&frame, &value) &&
           hll_import_postgres(job, buffer_bytes(&value), HLL_POSTGRES, &returned) &&
           fill(job, &small, 11, 20) && hll_estimate_intersection(job, &small, &returned, shared);
}

static void a_budget_that_ends_anywhere_gives_its_error(Job *job) {
    double shared = 0;
    for (job->host->memory = 0; !travel_through_postgres(job, &shared); job->host->memory += 16) {
        CHECK(failed_with(job, "memory budget"));
        job_end(job);
        job_begin(job, job->host);
    }
    CHECK(job_ok(job) && shared > 19 && shared < 21);
}

static void the_redis_importer_checks_the_magic_itself(Job *job) {
    Hll sketch;
    CHECK(!hll_import_redis(job, bytes_of_text("sixteen bytes or more"), &sketch));
    CHECK(failed_with(job, "HYLL"));
}

int main(void) {
    RUN(an_entry_raises_the_same_register_as_its_hash);
    RUN(the_entry_limit_rises_with_the_precision);
    RUN(a_set_is_sorted_even_when_crowded_at_either_end);
    RUN(crowded_hashes_heed_an_interruption);
    RUN(a_budget_that_ends_anywhere_gives_its_error);
    RUN(the_redis_importer_checks_the_magic_itself);
    return 0;
}
