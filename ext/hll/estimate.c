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
double hll_standard_error_at(int precision, double keys) {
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
