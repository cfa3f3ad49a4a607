/* Usage: bloom_against_libbloom KEYS
 * Times our schemes and Debian's libbloom, each with KEYS keys at a rate of about 1%. Prints a
 * line for each: its name, then CPU nanoseconds to add a key, find one and rule one out. */
#include "base/hash.h"
#include "base/memory.h"
#include "bloom/schemes.h"
#include "bloom/sizing.h"

#include <bloom.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OPERATIONS = 2000000, REPEATS = 5, KEY_ROOM = 15 };
#define RATE 0.01

typedef struct ShortKey {
    char text[KEY_ROOM];
    uint8_t size;
} ShortKey;

/* One of the two is set. */
typedef struct Subject {
    BloomFilter *ours;
    struct bloom *theirs;
} Subject;

typedef struct Workload {
    uint64_t keys;
    ShortKey *members; /* OPERATIONS of each, in random order */
    ShortKey *strangers;
} Workload;

static ShortKey key_of(uint64_t number) {
    ShortKey key;
    key.size = (uint8_t)snprintf(key.text, sizeof key.text, "key:%" PRIu32, (uint32_t)number);
    return key;
}

static Bytes bytes_of_key(const ShortKey *key) {
    return (Bytes){(const uint8_t *)key->text, key->size};
}

static bool add(Subject subject, const ShortKey *key) {
    if (subject.ours)
        bloom_filter_add(subject.ours, bytes_of_key(key));
    else
        bloom_add(subject.theirs, key->text, key->size);
    return true;
}

static bool contains(Subject subject, const ShortKey *key) {
    return subject.ours ? bloom_filter_contains(subject.ours, bytes_of_key(key))
                        : bloom_check(subject.theirs, key->text, key->size);
}

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Prints the best of several passes, and returns the share of keys that gave true. */
ALWAYS_INLINE double time_operation(Subject subject, const ShortKey *keys,
                                    bool (*operation)(Subject, const ShortKey *)) {
    double best = INFINITY;
    double passed = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = cpu_nanoseconds();
        for (size_t i = 0; i < OPERATIONS; i++)
            passed += operation(subject, &keys[i]);
        best = fmin(best, cpu_nanoseconds() - start);
    }
    printf(" %.1f", best / OPERATIONS);
    return passed / OPERATIONS / REPEATS;
}

/* Returns whether the answers were those of a sound filter. */
static bool time_subject(const char *name, Subject subject, const Workload *workload) {
    for (uint64_t i = 0; i < workload->keys; i++) {
        ShortKey key = key_of(i);
        add(subject, &key);
    }
    printf("%s", name);
    time_operation(subject, workload->members, add);
    double members_found = time_operation(subject, workload->members, contains);
    double strangers_found = time_operation(subject, workload->strangers, contains);
    printf("\n");
    return members_found == 1 && strangers_found < 2 * RATE;
}

static bool time_all(Job *job, uint64_t keys) {
    Workload workload = {keys, memory_allocate(job, OPERATIONS, sizeof(ShortKey)),
                         memory_allocate(job, OPERATIONS, sizeof(ShortKey))};
    BloomShape xxh3;
    if (!workload.members || !workload.strangers || !bloom_size_to_meet(job, keys, RATE, &xxh3))
        return false;
    uint64_t seed = 0;
    for (size_t i = 0; i < OPERATIONS; i++) {
        workload.members[i] = key_of(random_next(&seed) % keys);
        workload.strangers[i] = key_of(keys + i);
    }
    /* A split-block filter needs a tenth more bits for the same rate. */
    uint64_t blocks = xxh3.m * 11 / 10 / PARQUET_BLOCK_BITS + 1;
    BloomShape shapes[] = {xxh3, {blocks * PARQUET_BLOCK_BITS, PARQUET_WORDS, BLOOM_PARQUET}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        BloomFilter ours;
        if (!bloom_filter_create(job, shapes[i], &ours) ||
            !time_subject(bloom_scheme_names[shapes[i].scheme], (Subject){&ours}, &workload))
            return false;
    }
    struct bloom theirs;
    if (bloom_init(&theirs, (int)keys, RATE) != 0)
        return false;
    bool is_sound = time_subject("libbloom", (Subject){.theirs = &theirs}, &workload);
    bloom_free(&theirs);
    return is_sound;
}

int main(int argc, char **argv) {
    uint64_t keys = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    if (keys < 1000 || keys > 200000000) {
        fprintf(stderr, "Usage: %s KEYS, from 1000 to 200000000 as libbloom allows\n", argv[0]);
        return EXIT_FAILURE;
    }
    Host host = host_defaults();
    Job job;
    job_begin(&job, &host);
    bool is_sound = time_all(&job, keys);
    job_end(&job);
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
