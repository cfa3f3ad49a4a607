/* Two sparse sketches are compared entry by entry. Otherwise the registers give the share of the
 * smaller set that is in the larger, and that scales the smaller set's own count. The answer thus
 * stays within that count, and gains from its exactness if it is sparse. */
#include "hll/intersection.h"

#include "hll/estimate.h"
#include "hll/likelihood.h"

#include <math.h>

enum { BISECTIONS_MAX = 50 };

/* Keys in different parts may have the same entry by chance, and so may two shared keys. */
static Bounds shared_entries(const EntrySet *a, const EntrySet *b, double confidence) {
    double cells = register_count(ENTRY_PRECISION);
    double common = entries_count_shared(a, b);
    double by_chance = (a->count - common) * (b->count - common) / cells;
    return poisson_bounds(common, linear_counting(cells, common) - common, by_chance, confidence);
}

/* What the registers say of the share. A is the smaller set. */
typedef struct ShareFit {
    JointHistogram joint;
    Maximum best;
    double share;
    double a_count;
} ShareFit;

static ShareFit fit_share(const Hll *a, const Hll *b, double a_count, double b_count) {
    ShareFit fit = {joint_histogram(a->registers, b->registers, a->precision), .a_count = a_count};
    double m = register_count(a->precision);
    double half = a_count / 2;
    fit.best = likelihood_maximum(&fit.joint, (Rates){{half / m, (b_count - half) / m, half / m}});
    const double *rates = fit.best.rates.of;
    fit.share = rates[SHARED] / (rates[SHARED] + rates[ONLY_A]);
    return fit;
}

/* p log(p / q), which is 0 at p = 0. */
static double relative_entropy_term(double p, double q) {
    return p > 0 ? p * log(p / q) : 0;
}

/* The likelihood-ratio test, at z deviations.
 *
 * The likelihood treats each of A's keys as shared by the toss of a coin, and so is unsure of the
 * share even when it sees every key. We want the share of these very keys. Variances add and a
 * deviance is inversely proportional to one, so the coin's inverse deviance comes off. */
static bool is_plausible(const ShareFit *fit, double share, double z) {
    Maximum there = likelihood_maximum_at_share(&fit->joint, fit->best.rates, share);
    double deviance = 2 * (fit->best.log_likelihood - there.log_likelihood);
    double coin_deviance = 2 * fit->a_count *
                           (relative_entropy_term(fit->share, share) +
                            relative_entropy_term(1 - fit->share, 1 - share));
    return deviance * coin_deviance <= z * z * (coin_deviance - deviance) || deviance <= 0;
}

/* The last plausible share on the way to `limit`, to 1% of its distance or 1/50 of a key. */
static double share_bound(const ShareFit *fit, double limit, double z) {
    double inside = fit->share;
    double outside = limit;
    for (int i = 0; i < BISECTIONS_MAX; i++) {
        if (fabs(outside - inside) < fmax(fabs(inside - fit->share) / 100, 0.02 / fit->a_count))
            break;
        double middle = (inside + outside) / 2;
        *(is_plausible(fit, middle, z) ? &inside : &outside) = middle;
    }
    return outside;
}

/* A key that is not in B is noticed only if it exceeds B's register, and when B is large that is
 * rare. The test is too sure of so few events, so the interval allows for half of one more, or for
 * a whole one if there was none. This is the share of A that such events stand for. */
static double continuity_correction(const ShareFit *fit) {
    const JointHistogram *joint = &fit->joint;
    double registers = 0;
    double exceeding = 0; /* the chance of exceeding a register, summed over B's */
    double events = 0;
    for (int value = 0; value <= joint->value_max; value++) {
        double count = joint->b_below.of[value] + joint->equal.of[value] + joint->b_above.of[value];
        registers += count;
        exceeding += ldexp(count, -value);
        events += joint->a_above.of[value];
    }
    double unnoticed_per_event = registers / exceeding - 1;
    return (events == 0 ? 1 : 0.5) * unnoticed_per_event / fit->a_count;
}

/* The errors of the share and of the count are uncorrelated, and so add as squares. */
static Bounds scale_by_share(Bounds count, const ShareFit *fit, double confidence) {
    double z = normal_critical_value(confidence);
    double low = fmax(share_bound(fit, 0, z) - continuity_correction(fit), 0);
    double high = share_bound(fit, 1, z);
    double n = count.estimate;
    double shared = n * fit->share;
    return (Bounds){shared, shared - hypot(n * (fit->share - low), low * (n - count.low)),
                    shared + hypot(n * (high - fit->share), high * (count.high - n))};
}

bool hll_bound_intersection(Job *job, Hll *a, Hll *b, double confidence, Bounds *shared) {
    if (!hll_check_comparable(job, a, b))
        return false;
    Bounds a_count = hll_bounds(a, confidence);
    Bounds b_count = hll_bounds(b, confidence);
    bool is_a_smaller = a_count.estimate <= b_count.estimate;
    Bounds smaller = is_a_smaller ? a_count : b_count;
    Bounds larger = is_a_smaller ? b_count : a_count;
    int precision = a->precision < b->precision ? a->precision : b->precision;
    if (smaller.estimate == 0) {
        *shared = (Bounds){0};
    } else if (!a->registers && !b->registers) {
        *shared = shared_entries(&a->entries, &b->entries, confidence);
    } else {
        if (!hll_make_dense(job, a, precision) || !hll_make_dense(job, b, precision))
            return false;
        ShareFit fit = fit_share(is_a_smaller ? a : b, is_a_smaller ? b : a, smaller.estimate,
                                 larger.estimate);
        *shared = confidence > 0 ? scale_by_share(smaller, &fit, confidence)
                                 : (Bounds){smaller.estimate * fit.share};
    }
    shared->estimate = fmin(fmax(shared->estimate, 0), smaller.estimate);
    shared->low = fmin(fmax(shared->low, 0), shared->estimate);
    shared->high = fmax(fmin(shared->high, smaller.high), shared->estimate);
    return true;
}

bool hll_estimate_intersection(Job *job, Hll *a, Hll *b, double *shared) {
    Bounds bounds;
    if (!hll_bound_intersection(job, a, b, 0, &bounds))
        return false;
    *shared = bounds.estimate;
    return true;
}
