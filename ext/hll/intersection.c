/* Two sparse sketches are compared entry by entry. Otherwise the registers give the share of the
 * smaller set that is in the larger, and that scales the smaller set's own count. The answer thus
 * stays within that count, and gains from its exactness if it is sparse. */
#include "hll/intersection.h"

#include "hll/estimate.h"
#include "hll/registers.h"

#include <math.h>

/* Joint maximum likelihood, after Ertl (arXiv:1702.01284).
 *
 * The keys fall into three disjoint parts: only in A, only in B, and shared. Each part sends a
 * register a Poisson number of keys, at a rate to be found, and a key has the value v with
 * probability 2^-v. The log-likelihood of a pair of registers then has two kinds of term: no key
 * exceeded them, which is linear in the rates, and some key reached them, which is log(1 - e^-s),
 * where s grows with the rates of the parts that could have sent it. */

enum { ONLY_A, ONLY_B, SHARED, PARTS };

/* Keys a register, in each part. */
typedef struct Rates {
    double of[PARTS];
} Rates;

/* All that the likelihood needs of two sketches: their values, by how they compare. */
typedef struct JointHistogram {
    Histogram a_below, a_above, b_below, b_above, equal;
    int value_max;
} JointHistogram;

typedef struct Maximum {
    Rates rates;
    double log_likelihood;
} Maximum;

enum { NEWTON_STEPS_MAX = 100, HALVINGS_MAX = 20, SWEEPS = 64 };

/* In the log-likelihood, where a standard error is worth 0.5. */
#define NEGLIGIBLE_GAIN 1e-9

/* The log-likelihood at some rates, and the quadratic that stands for it nearby. */
typedef struct Fit {
    Rates rates;
    double likelihood;
    double slope[PARTS];
    double curvature[PARTS][PARTS]; /* negated, and without the curvature of s itself */
} Fit;

static JointHistogram joint_histogram(const uint8_t *a, const uint8_t *b, int precision) {
    JointHistogram joint = {.value_max = register_value_max(precision)};
    uint32_t pairs[REGISTER_VALUES][REGISTER_VALUES] = {0};
    for (size_t i = 0; i < register_count(precision); i++)
        pairs[a[i]][b[i]]++;
    for (int high = 0; high <= joint.value_max; high++) {
        joint.equal.of[high] = pairs[high][high];
        for (int low = 0; low < high; low++) {
            joint.a_below.of[low] += pairs[low][high];
            joint.b_above.of[high] += pairs[low][high];
            joint.b_below.of[low] += pairs[high][low];
            joint.a_above.of[high] += pairs[high][low];
        }
    }
    return joint;
}

static void add_not_exceeded(Fit *fit, int part, uint32_t registers, double chance) {
    fit->likelihood -= registers * chance * fit->rates.of[part];
    fit->slope[part] -= registers * chance;
}

/* Adds log(1 - e^-s) for each of the registers. */
static void add_reached(Fit *fit, uint32_t registers, double s, const double s_slope[PARTS]) {
    double odds = 1 / expm1(s);
    fit->likelihood -= registers * log1p(odds);
    for (int i = 0; i < PARTS; i++) {
        fit->slope[i] += registers * odds * s_slope[i];
        for (int j = 0; j < PARTS; j++)
            fit->curvature[i][j] += registers * odds * (1 + odds) * s_slope[i] * s_slope[j];
    }
}

/* The higher of two registers was reached by a key of its own part, and the lower by that or by a
 * shared key. */
static void add_unequal(Fit *fit, int part, uint32_t above, uint32_t below, double chance) {
    double s_slope[PARTS] = {0};
    s_slope[part] = chance;
    if (above > 0)
        add_reached(fit, above, chance * fit->rates.of[part], s_slope);
    s_slope[SHARED] = chance;
    if (below > 0)
        add_reached(fit, below, chance * (fit->rates.of[part] + fit->rates.of[SHARED]), s_slope);
}

/* Equal registers were reached by a shared key, or by one from each of the other parts. */
static void add_equal(Fit *fit, uint32_t registers, double chance) {
    if (registers == 0)
        return;
    /* The cap keeps `not_both` above 0, and changes no probability by more than 1e-13. */
    double from_a = -expm1(-fmin(chance * fit->rates.of[ONLY_A], 30));
    double from_b = -expm1(-fmin(chance * fit->rates.of[ONLY_B], 30));
    double not_both = 1 - from_a * from_b;
    double s_slope[PARTS] = {chance * (1 - from_a) * from_b / not_both,
                             chance * (1 - from_b) * from_a / not_both, chance};
    add_reached(fit, registers, chance * fit->rates.of[SHARED] - log1p(-from_a * from_b), s_slope);
}

static Fit fit_at(const JointHistogram *joint, Rates rates) {
    Fit fit = {rates};
    double chance = 1; /* that a key exceeds the value, and also that it has the value */
    for (int value = 0; value <= joint->value_max; value++) {
        uint32_t a_below = joint->a_below.of[value];
        uint32_t a_above = joint->a_above.of[value];
        uint32_t b_below = joint->b_below.of[value];
        uint32_t b_above = joint->b_above.of[value];
        uint32_t equal = joint->equal.of[value];
        if (value < joint->value_max) {
            chance = ldexp(1, -value);
            add_not_exceeded(&fit, ONLY_A, a_below + equal + a_above, chance);
            add_not_exceeded(&fit, ONLY_B, b_below + equal + b_above, chance);
            add_not_exceeded(&fit, SHARED, a_below + equal + b_below, chance);
        }
        if (value > 0) {
            add_unequal(&fit, ONLY_A, a_above, a_below, chance);
            add_unequal(&fit, ONLY_B, b_above, b_below, chance);
            add_equal(&fit, equal, chance);
        }
    }
    return fit;
}

/* The proportions in which the rates may change together. */
typedef struct Directions {
    int count;
    Rates of[PARTS];
} Directions;

/* Extends a step to the top of the fit's quadratic in one direction, short of making a rate 0. */
static void climb(const Fit *fit, const Rates *direction, Rates *step) {
    double slope = 0;
    double curvature = 0;
    double least = -INFINITY;
    for (int i = 0; i < PARTS; i++) {
        double weight = direction->of[i];
        if (weight == 0)
            continue;
        slope += weight * fit->slope[i];
        for (int j = 0; j < PARTS; j++) {
            slope -= weight * fit->curvature[i][j] * step->of[j];
            curvature += weight * fit->curvature[i][j] * direction->of[j];
        }
        least = fmax(least, (-0.9 * fit->rates.of[i] - step->of[i]) / weight);
    }
    double distance = fmax(slope / fmax(curvature, 1e-100), least);
    for (int i = 0; i < PARTS; i++)
        step->of[i] += distance * direction->of[i];
}

/* Coordinate ascent respects the bounds, and does not mind a direction that is flat. */
static Rates newton_step(const Fit *fit, const Directions *directions) {
    Rates step = {0};
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < directions->count; i++)
            climb(fit, &directions->of[i], &step);
    return step;
}

/* Takes as much of a step as raises the likelihood. False at the maximum. */
static bool improve(const JointHistogram *joint, const Directions *directions, Fit *fit) {
    Rates step = newton_step(fit, directions);
    for (int halvings = 0; halvings < HALVINGS_MAX; halvings++) {
        Rates rates = fit->rates;
        for (int i = 0; i < PARTS; i++)
            rates.of[i] += ldexp(step.of[i], -halvings);
        Fit next = fit_at(joint, rates);
        double gain = next.likelihood - fit->likelihood;
        if (gain >= 0) {
            *fit = next;
            return gain > NEGLIGIBLE_GAIN;
        }
    }
    return false;
}

static Maximum maximize(const JointHistogram *joint, const Directions *directions, Rates start) {
    Fit fit = fit_at(joint, start);
    for (int steps = 0; steps < NEWTON_STEPS_MAX; steps++)
        if (!improve(joint, directions, &fit))
            break;
    return (Maximum){fit.rates, fit.likelihood};
}

/* Every rate of `start` must be above 0. */
static Maximum likelihood_maximum(const JointHistogram *joint, Rates start) {
    static const Directions each_alone = {PARTS, {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
    return maximize(joint, &each_alone, start);
}

/* The profile likelihood: the maximum among the rates that put this share of A's keys in B. The
 * share is above 0 and below 1. */
static Maximum likelihood_maximum_at_share(const JointHistogram *joint, Rates near, double share) {
    double a = near.of[ONLY_A] + near.of[SHARED];
    double b = near.of[ONLY_B] + near.of[SHARED];
    Directions keeping_share = {2, {{{1 - share, 0, share}}, {{0, 1, 0}}}};
    Rates start = {{a * (1 - share), fmax(b - a * share, b * (1 - share) / 2), a * share}};
    return maximize(joint, &keeping_share, start);
}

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
