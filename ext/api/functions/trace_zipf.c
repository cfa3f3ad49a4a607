/*   SELECT n, key FROM trace_zipf(1000000, 50000, 0.8, 42);
 *
 * Ranks are drawn in constant time and memory, by rejection-inversion (Hörmann and Derflinger,
 * 1996). Under the curve x^-alpha, the strip from r - 1/2 to r + 1/2 has an area of at least
 * r^-alpha, since the curve is convex. So draw a point of the whole area, find its strip, and keep
 * it if it falls in the last r^-alpha of that strip. */
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "base/hash.h"

#include <math.h>

/* Beyond these, a double cannot tell one rank's share from the next one's. */
#define KEYS_MAX 1000000000000
enum { ALPHA_MAX = 100 };

typedef struct Zipf {
    uint64_t random;
    double keys, alpha;
    double low, high; /* the span of the integral from which a point is drawn */
    int64_t accesses;
    uint64_t rank;
} Zipf;

/* The integral of the curve from 1 to x, in a form that stays accurate as alpha nears 1. */
static double integral(double x, double alpha) {
    return alpha == 1 ? log(x) : expm1((1 - alpha) * log(x)) / (1 - alpha);
}

static double inverse_integral(double area, double alpha) {
    return exp(alpha == 1 ? area : log1p(fmax(-1, (1 - alpha) * area)) / (1 - alpha));
}

static uint64_t draw_rank(Zipf *zipf) {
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

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Zipf *zipf = state;
    int64_t keys = 0;
    int64_t seed = 0;
    double alpha = 1;
    if (!argument_integer(call, 0, 0, INT64_MAX, &zipf->accesses) ||
        !argument_integer(call, 1, 1, KEYS_MAX, &keys) || !argument_real(call, 2, &alpha) ||
        !argument_integer(call, 3, INT64_MIN, INT64_MAX, &seed))
        return false;
    if (alpha < 0 || alpha > ALPHA_MAX)
        return argument_refuse(call, 2, "from 0 to 100");
    zipf->random = hash_mix((uint64_t)seed);
    zipf->keys = (double)keys;
    zipf->alpha = alpha;
    zipf->low = integral(1.5, alpha) - 1;
    zipf->high = integral(zipf->keys + 0.5, alpha);
    return true;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)call;
    Zipf *zipf = state;
    *has_row = row < (uint64_t)zipf->accesses;
    zipf->rank = draw_rank(zipf);
    return true;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    if (index == 0)
        return result_count(call, row + 1);
    char digits[20];
    char *end = digits + sizeof digits;
    char *first = number_write_digits(((Zipf *)state)->rank, end);
    return result_text(call, (Bytes){(const uint8_t *)first, (size_t)(end - first)});
}

static const TableFunction function = {
    {"trace_zipf", {"accesses", "keys", "alpha", "seed"}, 2},
    {"n INTEGER", "key TEXT"},
    .is_pure = true,
    .is_numbered = true,
    .state_size = sizeof(Zipf),
    .start = start,
    .next = next,
    .column = column,
};

int register_trace_zipf(Connection *connection) {
    return table_register(connection, &function);
}
