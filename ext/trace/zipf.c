/* Under the curve x^-alpha, the strip from r - 1/2 to r + 1/2 has an area of at least r^-alpha,
 * since the curve is convex. So draw a point of the whole area, find its strip, and keep it if it
 * falls in the last r^-alpha of that strip. */
#include "trace/zipf.h"

#include "base/hash.h"

#include <math.h>

/* The integral of the curve from 1 to x, in a form that stays accurate as alpha nears 1. */
static double integral(double x, double alpha) {
    return alpha == 1 ? log(x) : expm1((1 - alpha) * log(x)) / (1 - alpha);
}

static double inverse_integral(double area, double alpha) {
    return exp(alpha == 1 ? area : log1p(fmax(-1, (1 - alpha) * area)) / (1 - alpha));
}

Zipf zipf_start(uint64_t keys, double alpha, uint64_t seed) {
    return (Zipf){.random = hash_mix(seed),
                  .keys = (double)keys,
                  .alpha = alpha,
                  .low = integral(1.5, alpha) - 1,
                  .high = integral((double)keys + 0.5, alpha)};
}

uint64_t zipf_next(Zipf *zipf) {
    for (;;) {
        double uniform = (double)(random_next(&zipf->random) >> 11) * 0x1p-53;
        double area = zipf->low + uniform * (zipf->high - zipf->low);
        double x = inverse_integral(area, zipf->alpha);
        double rank = fmin(fmax(floor(x + 0.5), 1), zipf->keys);
        /* The strip's upper half is lower than r^-alpha, so it is kept whole. */
        if (x >= rank || area >= integral(rank + 0.5, zipf->alpha) - pow(rank, -zipf->alpha))
            return (uint64_t)rank;
    }
}
