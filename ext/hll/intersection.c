/* Joint maximum likelihood, after Ertl (arXiv:1702.01284).
 *
 * The keys fall into three disjoint parts: only in A, only in B, and shared. Each part sends a
 * register a Poisson number of keys, at a rate to be found, and a key has the value v with
 * probability 2^-v. The log-likelihood of a pair of registers then has two kinds of term: no key
 * exceeded them, which is linear in the rates, and some key reached them, which is log(1 - e^-s),
 * where s grows with the rates of the parts that could have sent it. */
#include "hll/intersection.h"

#include "hll/estimate.h"

#include <math.h>

enum { ONLY_A, ONLY_B, SHARED, PARTS };
enum { NEWTON_STEPS_MAX = 100, HALVINGS_MAX = 20, SWEEPS = 64 };

/* In the log-likelihood, where a standard error is worth 0.5. */
#define NEGLIGIBLE_GAIN 1e-9

typedef struct Rates {
    double of[PARTS];
} Rates;

/* All that the likelihood needs of two sketches: their values, by how they compare. */
typedef struct Evidence {
    Histogram a_below, a_above, b_below, b_above, equal;
    int value_max;
} Evidence;

/* The log-likelihood at some rates, and the quadratic that stands for it nearby. */
typedef struct Fit {
    Rates rates;
    double likelihood;
    double slope[PARTS];
    double curvature[PARTS][PARTS]; /* negated, and without the curvature of s itself */
} Fit;

static Evidence gather_evidence(const uint8_t *a, const uint8_t *b, int precision) {
    Evidence evidence = {.value_max = register_value_max(precision)};
    uint32_t pairs[REGISTER_VALUES][REGISTER_VALUES] = {0};
    for (size_t i = 0; i < register_count(precision); i++)
        pairs[a[i]][b[i]]++;
    for (int high = 0; high <= evidence.value_max; high++) {
        evidence.equal.of[high] = pairs[high][high];
        for (int low = 0; low < high; low++) {
            evidence.a_below.of[low] += pairs[low][high];
            evidence.b_above.of[high] += pairs[low][high];
            evidence.b_below.of[low] += pairs[high][low];
            evidence.a_above.of[high] += pairs[high][low];
        }
    }
    return evidence;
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
    /* The cap changes no probability that a double can tell from 1, and keeps `not_both` above 0.
     */
    double from_a = -expm1(-fmin(chance * fit->rates.of[ONLY_A], 30));
    double from_b = -expm1(-fmin(chance * fit->rates.of[ONLY_B], 30));
    double not_both = 1 - from_a * from_b;
    double s_slope[PARTS] = {chance * (1 - from_a) * from_b / not_both,
                             chance * (1 - from_b) * from_a / not_both, chance};
    add_reached(fit, registers, chance * fit->rates.of[SHARED] - log1p(-from_a * from_b), s_slope);
}

static Fit fit_at(const Evidence *evidence, Rates rates) {
    Fit fit = {rates};
    double chance = 1; /* that a key exceeds the value, and also that it has the value */
    for (int value = 0; value <= evidence->value_max; value++) {
        uint32_t a_below = evidence->a_below.of[value];
        uint32_t a_above = evidence->a_above.of[value];
        uint32_t b_below = evidence->b_below.of[value];
        uint32_t b_above = evidence->b_above.of[value];
        uint32_t equal = evidence->equal.of[value];
        if (value < evidence->value_max) {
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

/* The move to the top of the fit's quadratic, short of making a rate zero. Climbing along one rate
 * at a time respects that bound, and does not mind a direction in which the quadratic is flat. */
static Rates newton_step(const Fit *fit) {
    Rates step = {0};
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int i = 0; i < PARTS; i++) {
            double slope = fit->slope[i];
            for (int j = 0; j < PARTS; j++)
                slope -= fit->curvature[i][j] * step.of[j];
            double curvature = fmax(fit->curvature[i][i], 1e-100);
            step.of[i] = fmax(step.of[i] + slope / curvature, -0.9 * fit->rates.of[i]);
        }
    }
    return step;
}

/* Takes as much of a step as makes the evidence more likely. False at the top. */
static bool improve(const Evidence *evidence, Fit *fit) {
    Rates step = newton_step(fit);
    for (int halvings = 0; halvings < HALVINGS_MAX; halvings++) {
        Rates rates = fit->rates;
        for (int i = 0; i < PARTS; i++)
            rates.of[i] += ldexp(step.of[i], -halvings);
        Fit next = fit_at(evidence, rates);
        double gain = next.likelihood - fit->likelihood;
        if (gain >= 0) {
            *fit = next;
            return gain > NEGLIGIBLE_GAIN;
        }
    }
    return false;
}

/* The share of A's keys that are in B, given rough counts of both with A's the smaller. */
static double likeliest_share(const Hll *a, const Hll *b, double a_count, double b_count) {
    Evidence evidence = gather_evidence(a->registers, b->registers, a->precision);
    double m = register_count(a->precision);
    double half = a_count / 2;
    Fit fit = fit_at(&evidence, (Rates){{half / m, (b_count - half) / m, half / m}});
    for (int steps = 0; steps < NEWTON_STEPS_MAX; steps++)
        if (!improve(&evidence, &fit))
            break;
    return fit.rates.of[SHARED] / (fit.rates.of[SHARED] + fit.rates.of[ONLY_A]);
}

/* The same from entries, less the few that different keys are expected to have in common. */
static double share_of_entries(const EntrySet *a, const EntrySet *b) {
    double common = entries_count_shared(a, b);
    double by_chance = (a->count - common) * (b->count - common) / register_count(ENTRY_PRECISION);
    return fmax(common - by_chance, 0) / a->count;
}

/* No more keys than there are hashes: this keeps a saturated sketch's count finite. */
static double finite_estimate(const Hll *sketch) {
    return fmin(hll_estimate(sketch), 0x1p64);
}

bool hll_estimate_intersection(Job *job, Hll *a, Hll *b, double *shared) {
    if (!hll_check_comparable(job, a, b))
        return false;
    double a_count = finite_estimate(a);
    double b_count = finite_estimate(b);
    Hll *small = a_count <= b_count ? a : b;
    Hll *large = a_count <= b_count ? b : a;

    /* Scaling the smaller count keeps the answer within it, and uses its exactness if sparse. */
    *shared = fmin(a_count, b_count);
    if (*shared == 0)
        return true;
    if (!a->registers && !b->registers) {
        *shared *= share_of_entries(&small->entries, &large->entries);
        return true;
    }
    int precision = a->precision < b->precision ? a->precision : b->precision;
    if (!hll_make_dense(job, a, precision) || !hll_make_dense(job, b, precision))
        return false;
    *shared *= likeliest_share(small, large, *shared, fmax(a_count, b_count));
    return true;
}
