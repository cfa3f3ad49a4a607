/* Joint maximum likelihood, after Ertl (arXiv:1702.01284).
 *
 * The keys fall into three disjoint parts: only in A, only in B, and shared. Each part sends a
 * register a Poisson number of keys, at a rate to be found, and a key has the value v with
 * probability 2^-v. The log-likelihood of a pair of registers then has two kinds of term: no key
 * exceeded them, which is linear in the rates, and some key reached them, which is log(1 - e^-s),
 * where s grows with the rates of the parts that could have sent it. */
#include "hll/likelihood.h"

#include <math.h>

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

JointHistogram joint_histogram(const uint8_t *a, const uint8_t *b, int precision) {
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

Maximum likelihood_maximum(const JointHistogram *joint, Rates start) {
    static const Directions each_alone = {PARTS, {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
    return maximize(joint, &each_alone, start);
}

Maximum likelihood_maximum_at_share(const JointHistogram *joint, Rates near, double share) {
    double a = near.of[ONLY_A] + near.of[SHARED];
    double b = near.of[ONLY_B] + near.of[SHARED];
    Directions keeping_share = {2, {{{1 - share, 0, share}}, {{0, 1, 0}}}};
    Rates start = {{a * (1 - share), fmax(b - a * share, b * (1 - share) / 2), a * share}};
    return maximize(joint, &keeping_share, start);
}
