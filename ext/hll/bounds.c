#include "hll/bounds.h"

#include "hll/estimate.h"

#include <math.h>

enum {
    POISSON_TERMS = 200,
    FEW_COLLISIONS = 30, /* above this mean, their number is as good as normal */
};

double normal_critical_value(double confidence) {
    double low = 0;
    double high = 10;
    while (high - low > 1e-9) {
        double z = (low + high) / 2;
        *(erfc(z * M_SQRT1_2) > 1 - confidence ? &low : &high) = z;
    }
    return high;
}

/* Fills in the probabilities of 0, 1, 2 and so on until they are negligible. Returns how many. */
static int poisson_probabilities(double mean, double probabilities[POISSON_TERMS]) {
    int count = 1;
    probabilities[0] = exp(-mean);
    for (; count < POISSON_TERMS && (count < mean || probabilities[count - 1] > 1e-20); count++)
        probabilities[count] = probabilities[count - 1] * mean / count;
    return count;
}

/* The least number that the difference of two Poisson numbers exceeds with at most this chance. */
static int upper_quantile(double mean_added, double mean_removed, double tail) {
    double added[POISSON_TERMS];
    double removed[POISSON_TERMS];
    int added_count = poisson_probabilities(mean_added, added);
    int removed_count = poisson_probabilities(mean_removed, removed);
    int difference = added_count;
    for (double chance = 0; chance <= tail && difference > -removed_count;) {
        difference--;
        for (int i = 0; i < removed_count; i++)
            if (i + difference >= 0 && i + difference < added_count)
                chance += removed[i] * added[i + difference];
    }
    return difference;
}

static Bounds around(double estimate, double low, double high) {
    return (Bounds){estimate, fmin(low, estimate), fmax(high, estimate)};
}

Bounds poisson_bounds(double seen, double mean_added, double mean_removed, double confidence) {
    double tail = (1 - confidence) / 2;
    return around(seen + mean_added - mean_removed,
                  seen - upper_quantile(mean_removed, mean_added, tail),
                  seen + upper_quantile(mean_added, mean_removed, tail));
}

/* The estimate is the true count over a mean of terms that are roughly exponential. Such a mean has
 * a gamma distribution, whose quantiles Wilson and Hilferty's cube gives. */
static double gamma_quantile(double relative_error, double z) {
    return pow(1 - relative_error * relative_error / 9 + z * relative_error / 3, 3);
}

Bounds hll_bounds(const Hll *sketch, double confidence) {
    double estimate = fmin(hll_estimate(sketch), 0x1p64);
    double cells = register_count(ENTRY_PRECISION);
    double occupied = sketch->entries.count;
    if (sketch->registers) {
        cells = register_count(sketch->precision);
        occupied = cells - registers_histogram(sketch->registers, sketch->precision).of[0];
    }
    /* While few cells are occupied, all that is unknown is how many keys fell in one that was. */
    double collisions = linear_counting(cells, occupied) - occupied;
    if (occupied <= cells / 4 && collisions < FEW_COLLISIONS) {
        Bounds bounds = poisson_bounds(occupied, collisions, 0, confidence);
        return around(estimate, bounds.low, bounds.high);
    }
    double error = hll_standard_error_at(sketch->precision, fmin(estimate, 0x1p56));
    double z = normal_critical_value(confidence);
    return around(estimate, fmax(estimate * gamma_quantile(error, -z), occupied),
                  estimate * gamma_quantile(error, z));
}
