/* Measures HyperLogLog's error at the default precision, over many disjoint sets of keys.
 *
 *     hll_accuracy count SIZE...             for each size, which must ascend, a line: the most
 *                                            bytes taken, then each estimator's RMS relative error
 *     hll_accuracy intersection SIZE SHARED  the RMS error of ours, then of inclusion-exclusion
 */
#include "base/memory.h"
#include "hll/estimate.h"
#include "hll/format.h"
#include "hll/intersection.h"
#include "text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 1000, KEYS_PER_TRIAL = 1000000000 };

typedef struct Tally {
    uint64_t bytes;
    double squared_error[HLL_ESTIMATOR_COUNT];
} Tally;

static uint64_t parse(const char *text) {
    return strtoull(text, NULL, 10);
}

/* A trial's keys are consecutive integers, in a range of its own. */
static bool add_keys(Job *job, Hll *sketch, uint64_t trial, uint64_t from, uint64_t to) {
    for (uint64_t i = from; i < to; i++) {
        char digits[20];
        char *end = digits + sizeof digits;
        char *first = number_write_digits(trial * KEYS_PER_TRIAL + i, end);
        if (!hll_add_key(job, sketch, (Bytes){(const uint8_t *)first, (size_t)(end - first)}))
            return false;
    }
    return true;
}

static bool tally_sketch(Job *job, const Hll *sketch, uint64_t keys, Tally *tally) {
    Buffer blob = {.job = job};
    Hll dense = {0};
    if (!hll_write(sketch, &blob) || !hll_unite(job, &dense, sketch) ||
        !hll_make_dense(job, &dense, dense.precision))
        return false;
    tally->bytes = max_u64(tally->bytes, blob.size);
    for (HllEstimator estimator = 0; (int)estimator < HLL_ESTIMATOR_COUNT; estimator++) {
        double estimate = estimator == HLL_BEST
                              ? hll_estimate(sketch)
                              : hll_estimate_registers(dense.registers, dense.precision, estimator);
        tally->squared_error[estimator] += pow(round(estimate) / (double)keys - 1, 2);
    }
    memory_free(job, blob.data);
    hll_free(job, &dense);
    return true;
}

static bool measure_counts(Job *job, char **sizes, size_t count) {
    Tally *tallies = memory_allocate(job, count, sizeof *tallies);
    if (!tallies)
        return false;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        Hll sketch = {HLL_PRECISION_DEFAULT};
        for (size_t i = 0; i < count; i++)
            if (!add_keys(job, &sketch, trial, i > 0 ? parse(sizes[i - 1]) : 0, parse(sizes[i])) ||
                !tally_sketch(job, &sketch, parse(sizes[i]), &tallies[i]))
                return false;
        hll_free(job, &sketch);
    }
    for (size_t i = 0; i < count; i++) {
        printf("%" PRIu64, tallies[i].bytes);
        for (int estimator = 0; estimator < HLL_ESTIMATOR_COUNT; estimator++)
            printf(" %g", sqrt(tallies[i].squared_error[estimator] / TRIALS));
        printf("\n");
    }
    return true;
}

static bool measure_intersection(Job *job, uint64_t size, uint64_t shared) {
    double ours = 0;
    double by_subtraction = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        Hll a = {HLL_PRECISION_DEFAULT};
        Hll b = {HLL_PRECISION_DEFAULT};
        double estimate;
        if (!add_keys(job, &a, trial, 0, size) ||
            !add_keys(job, &b, trial, size - shared, 2 * size - shared) ||
            !hll_estimate_intersection(job, &a, &b, &estimate))
            return false;
        double sum = hll_estimate(&a) + hll_estimate(&b);
        if (!hll_unite(job, &a, &b))
            return false;
        ours += pow(estimate - (double)shared, 2);
        by_subtraction += pow(sum - hll_estimate(&a) - (double)shared, 2);
        hll_free(job, &a);
        hll_free(job, &b);
    }
    printf("%g %g\n", sqrt(ours / TRIALS), sqrt(by_subtraction / TRIALS));
    return true;
}

int main(int argc, char **argv) {
    Host host = host_defaults();
    Job job;
    job_begin(&job, &host);
    bool is_done = false;
    if (argc > 2 && strcmp(argv[1], "count") == 0)
        is_done = measure_counts(&job, argv + 2, (size_t)argc - 2);
    else if (argc == 4 && strcmp(argv[1], "intersection") == 0)
        is_done = measure_intersection(&job, parse(argv[2]), parse(argv[3]));
    else
        fputs("Usage: hll_accuracy count SIZE... | intersection SIZE SHARED\n", stderr);
    job_end(&job);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
