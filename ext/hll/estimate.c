#include "hll/estimate.h"

#include <math.h>

const char *const hll_estimator_names[HLL_ESTIMATOR_COUNT] = {"best", "hyperloglog", "linear",
                                                              "loglog"};

double linear_counting(double cells, double occupied) {
    return occupied < cells ? -cells * log1p(-occupied / cells) : NAN;
}

static double loglog(const Histogram *histogram, double m) {
    double sum = 0;
    for (int value = 0; value < REGISTER_VALUES; value++)
        sum += (double)histogram->of[value] * value;
    return 0.39701 * m * exp2(sum / m);
}

static double classic_hyperloglog(const Histogram *histogram, double m) {
    double sum = 0;
    for (int value = REGISTER_VALUES - 1; value >= 0; value--)
        sum = sum / 2 + histogram->of[value];
    double raw = 0.7213 / (1 + 1.079 / m) * m * m / sum;
    return raw <= 2.5 * m && histogram->of[0] > 0 ? linear_counting(m, m - histogram->of[0]) : raw;
}

/* x + the sum over k >= 1 of x^(2^k) * 2^(k-1), for x below 1. */
static double sigma(double x) {
    double sum = x;
    double weight = 1;
    double before;
    do {
        before = sum;
        x *= x;
        sum += x * weight;
        weight *= 2;
    } while (sum > before);
    return sum;
}

/* Its derivative. */
static double sigma_slope(double x) {
    double sum = 1;
    double power = 1; /* x^(2^k - 1) */
    double weight = 2;
    double before;
    do {
        before = sum;
        power *= power * x;
        sum += power * weight;
        weight *= 4;
    } while (sum > before);
    return sum;
}

/* (1 - x - the sum over k >= 1 of (1 - x^(2^-k))^2 * 2^-k) / 3. */
static double tau(double x) {
    if (x == 0)
        return 0;
    double sum = 1 - x;
    double weight = 1;
    double before;
    do {
        before = sum;
        x = sqrt(x);
        weight /= 2;
        sum -= (1 - x) * (1 - x) * weight;
    } while (sum < before);
    return sum / 3;
}

/* Ertl's improved estimator (arXiv:1702.01284): the harmonic mean, with the registers at either
 * end of their range replaced by what they would be expected to add if it had no ends. */
static double ertl(const Histogram *histogram, double m, int value_max) {
    if (histogram->of[0] == m)
        return 0;
    double sum = m * tau(1 - histogram->of[value_max] / m);
    for (int value = value_max - 1; value >= 1; value--)
        sum = (sum + histogram->of[value]) / 2;
    sum += m * sigma(histogram->of[0] / m);
    return sum > 0 ? m * m / (2 * M_LN2 * sum) : INFINITY;
}

double hll_estimate_registers(const uint8_t *registers, int precision, HllEstimator estimator) {
    Histogram histogram = registers_histogram(registers, precision);
    double m = register_count(precision);
    switch (estimator) {
    case HLL_HYPERLOGLOG: return classic_hyperloglog(&histogram, m);
    case HLL_LINEAR: return linear_counting(m, m - histogram.of[0]);
    case HLL_LOGLOG: return loglog(&histogram, m);
    default: return ertl(&histogram, m, register_value_max(precision));
    }
}

double hll_estimate(const Hll *sketch) {
    if (sketch->registers)
        return hll_estimate_registers(sketch->registers, sketch->precision, HLL_BEST);
    return linear_counting(register_count(ENTRY_PRECISION), sketch->entries.count);
}

/* The estimate is m over a mean of one term for each register, whose variance gives the estimate's
 * by the delta method. That treats the number of keys as Poisson; it is fixed, so its own variance
 * comes off. */
static double hll_standard_error_at(int precision, double keys) {
    double load = keys / register_count(precision);
    double zeros = exp(-load);
    double zero_weight = sigma_slope(zeros);
    double sum = 0;
    double sum_of_squares = 0;
    for (int value = 1; value <= REGISTER_VALUES; value++) {
        double term = ldexp(1, -value);
        double share = exp(-load * term) * -expm1(-load * term);
        sum += share * term;
        sum_of_squares += share * term * term;
    }
    double variance =
        sum_of_squares + zeros * pow(zero_weight, 2) - pow(sum + zeros * zero_weight, 2);
    double relative = variance / pow(sum + sigma(zeros), 2) - 1 / load;
    return sqrt(fmax(relative, 0) / register_count(precision));
}

double hll_standard_error(int precision) {
    return 1.04 / sqrt(register_count(precision));
}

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
