/* Measures how often HyperLogLog's intervals hold the truth, over sets of random hashes.
 *
 *     hll_coverage TRIALS CONFIDENCE PRECISION KEYS            hll_bounds
 *     hll_coverage TRIALS CONFIDENCE PRECISION KEYS B SHARED   hll_compare, with a set of B keys
 *
 * It prints the share of trials covered, the mean width, and the width of the central range that
 * holds that confidence's share of the estimates themselves.
 */
#include "base/memory.h"
#include "hll/intersection.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Experiment {
    uint64_t trials;
    double confidence;
    int precision;
    uint64_t a_keys, b_keys, shared_keys; /* no B for hll_bounds */
} Experiment;

static bool add_random(Job *job, Hll *sketch, uint64_t count, uint64_t *random) {
    for (uint64_t i = 0; i < count; i++)
        if (!hll_add_hash(job, sketch, random_next(random)))
            return false;
    return true;
}

static bool run_trial(Job *job, Experiment experiment, uint64_t *random, Bounds *bounds) {
    Hll a = {experiment.precision};
    Hll b = {experiment.precision};
    uint64_t shared = experiment.shared_keys;
    if (!add_random(job, &a, shared, random) || !hll_unite(job, &b, &a) ||
        !add_random(job, &a, experiment.a_keys - shared, random) ||
        !add_random(job, &b, experiment.b_keys - shared, random))
        return false;
    if (experiment.b_keys == 0)
        *bounds = hll_bounds(&a, experiment.confidence);
    else if (!hll_bound_intersection(job, &a, &b, experiment.confidence, bounds))
        return false;
    hll_free(job, &a);
    hll_free(job, &b);
    return true;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure(Job *job, Experiment experiment) {
    double *estimates = memory_allocate(job, experiment.trials, sizeof *estimates);
    if (!estimates)
        return false;
    double truth = (double)(experiment.b_keys > 0 ? experiment.shared_keys : experiment.a_keys);
    double covered = 0;
    double widths = 0;
    uint64_t random = hash_mix(experiment.a_keys + experiment.b_keys + experiment.shared_keys);
    for (uint64_t trial = 0; trial < experiment.trials; trial++) {
        Bounds bounds;
        if (!run_trial(job, experiment, &random, &bounds))
            return false;
        covered += round(bounds.low) <= truth && truth <= round(bounds.high);
        widths += round(bounds.high) - round(bounds.low);
        estimates[trial] = round(bounds.estimate);
    }
    qsort(estimates, experiment.trials, sizeof *estimates, compare_reals);
    double trials = (double)experiment.trials;
    uint64_t tail = (uint64_t)(trials * (1 - experiment.confidence) / 2);
    printf("%g %g %g\n", covered / trials, widths / trials,
           estimates[experiment.trials - 1 - tail] - estimates[tail]);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 5 && argc != 7) {
        fputs("Usage: hll_coverage TRIALS CONFIDENCE PRECISION KEYS [B SHARED]\n", stderr);
        return EXIT_FAILURE;
    }
    double numbers[7] = {0};
    for (int i = 1; i < argc; i++)
        numbers[i] = strtod(argv[i], NULL);
    Host host = host_defaults();
    Job job;
    job_begin(&job, &host);
    bool is_done = measure(&job, (Experiment){(uint64_t)numbers[1], numbers[2], (int)numbers[3],
                                              (uint64_t)numbers[4], (uint64_t)numbers[5],
                                              (uint64_t)numbers[6]});
    job_end(&job);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
