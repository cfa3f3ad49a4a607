/* Usage: bloom_rates KEYS P
 * Probes many filters of KEYS keys, sized for the rate P, with keys they were never given. Prints
 * a line for the self-sizing xxh3 filter and one for sha256 at the textbook's size: the
 * scheme, m, k, the share of probes that passed, and the mean of bloom_info's fpr. */
#include "base/memory.h"
#include "bloom/filter.h"
#include "bloom/sizing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough probes for this many to pass, within a limit that a SHA-256 lowers tenfold. */
#define PASSES_WANTED 40000.0
#define PROBES_MAX 4e8
enum { KEYS_IN_ALL_SETS = 200000 };

typedef struct Survey {
    uint64_t next_key;
    uint64_t passed;
    double fpr_sum;
} Survey;

/* Valid until the next call. */
static Bytes new_key(Survey *survey) {
    survey->next_key++;
    return (Bytes){(const uint8_t *)&survey->next_key, sizeof survey->next_key};
}

static bool probe_one_set(Job *job, BloomShape shape, uint64_t keys, uint64_t probes,
                          Survey *survey) {
    BloomFilter filter;
    if (!bloom_filter_create(job, shape, &filter))
        return false;
    for (uint64_t i = 0; i < keys; i++)
        bloom_filter_add(&filter, new_key(survey));
    for (uint64_t i = 0; i < probes; i++)
        survey->passed += bloom_filter_contains(&filter, new_key(survey));
    BloomStats stats;
    if (!bloom_filter_stats(job, &filter, &stats))
        return false;
    survey->fpr_sum += stats.fpr;
    memory_free(job, filter.stored);
    return true;
}

static bool survey_shape(Job *job, BloomShape shape, uint64_t keys, double p) {
    double sets = ceil(KEYS_IN_ALL_SETS / (double)keys);
    double limit = shape.scheme == BLOOM_SHA256 ? PROBES_MAX / 10 : PROBES_MAX;
    double probes = ceil(fmin(PASSES_WANTED / p, limit) / sets);
    Survey survey = {0};
    for (uint64_t set = 0; set < (uint64_t)sets; set++)
        if (!probe_one_set(job, shape, keys, (uint64_t)probes, &survey))
            return false;
    printf("%s %" PRIu64 " %" PRIu32 " %g %g\n", bloom_scheme_names[shape.scheme], shape.m, shape.k,
           (double)survey.passed / probes / sets, survey.fpr_sum / sets);
    return true;
}

int main(int argc, char **argv) {
    uint64_t keys = argc == 3 ? strtoull(argv[1], NULL, 10) : 0;
    double p = argc == 3 ? strtod(argv[2], NULL) : 0;
    if (keys == 0 || !(p > 0 && p < 1)) {
        fprintf(stderr, "Usage: %s KEYS P\n", argv[0]);
        return EXIT_FAILURE;
    }
    Host host = host_defaults();
    Job job;
    job_begin(&job, &host);
    BloomShape honest;
    BloomSizing textbook;
    bool is_done = bloom_size_to_meet(&job, keys, p, &honest) &&
                   survey_shape(&job, honest, keys, p) &&
                   bloom_size_by_textbook(&job, keys, p, &textbook) &&
                   survey_shape(&job, (BloomShape){textbook.m, textbook.k, BLOOM_SHA256}, keys, p);
    if (job.message)
        fprintf(stderr, "%s\n", job.message);
    job_end(&job);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
