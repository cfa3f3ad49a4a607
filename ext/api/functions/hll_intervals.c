/*   SELECT day, estimate, low, high FROM daily, hll_bounds(users, 0.99);
 *   SELECT shared, shared_low, shared_high, jaccard FROM hll_compare(:monday, :tuesday);
 *
 * A NULL sketch gives a row of NULLs, so that a join does not lose its row.
 */
#include "api/functions/hll_parts.h"
#include "api/functions/hll_values.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "hll/intersection.h"

#include <math.h>

#define DEFAULT_CONFIDENCE 0.95

enum { ESTIMATE, LOW, HIGH };
enum { ONLY_A, ONLY_B, SHARED, SHARED_LOW, SHARED_HIGH, JACCARD, COLUMNS };

/* The one row of either function. */
typedef struct Row {
    bool is_known;
    double values[COLUMNS];
} Row;

static bool argument_confidence(Call *call, int index, double *confidence) {
    *confidence = DEFAULT_CONFIDENCE;
    return argument_real(call, index, confidence) &&
           ((*confidence > 0 && *confidence < 1) ||
            argument_refuse(call, index, "above 0 and below 1, such as 0.95"));
}

static bool bounds_start(Call *call, void *state, uint64_t *rows) {
    *rows = 1;
    double confidence;
    if (!argument_confidence(call, 1, &confidence))
        return false;
    if (!argument_given(call, 0))
        return true;
    Hll sketch;
    if (!argument_sketch(call, 0, &sketch))
        return false;
    Bounds count = hll_bounds(&sketch, confidence);
    *(Row *)state =
        (Row){true, {[ESTIMATE] = count.estimate, [LOW] = count.low, [HIGH] = count.high}};
    return true;
}

static bool compare_start(Call *call, void *state, uint64_t *rows) {
    *rows = 1;
    double confidence;
    if (!argument_confidence(call, 2, &confidence))
        return false;
    if (!argument_given(call, 0) || !argument_given(call, 1))
        return true;
    Hll a;
    Hll b;
    if (!argument_sketch(call, 0, &a) || !argument_sketch(call, 1, &b))
        return false;
    /* Rounded first, so that the parts add up to what hll_count gives. */
    double a_count = round(hll_bounds(&a, confidence).estimate);
    double b_count = round(hll_bounds(&b, confidence).estimate);
    Bounds bounds;
    if (!hll_bound_intersection(&call->job, &a, &b, confidence, &bounds))
        return false;
    double shared = round(bounds.estimate);
    double either = a_count + b_count - shared;
    *(Row *)state = (Row){true,
                          {[ONLY_A] = a_count - shared,
                           [ONLY_B] = b_count - shared,
                           [SHARED] = shared,
                           [SHARED_LOW] = bounds.low,
                           [SHARED_HIGH] = bounds.high,
                           [JACCARD] = either > 0 ? shared / either : NAN}};
    return true;
}

static bool column(Call *call, void *state, uint64_t row_number, int index) {
    (void)row_number;
    const Row *row = state;
    double value = row->values[index];
    if (!row->is_known || isnan(value))
        return true;
    return index == JACCARD ? result_real(call, value) : result_estimate(call, value);
}

static const TableFunction bounds_function = {
    {"hll_bounds", {"sketch", "confidence"}, 1},
    {"estimate INTEGER", "low INTEGER", "high INTEGER"},
    .is_pure = true,
    .state_size = sizeof(Row),
    .start = bounds_start,
    .column = column,
};

static const TableFunction compare_function = {
    {"hll_compare", {"sketch_a", "sketch_b", "confidence"}, 2},
    {"only_a INTEGER", "only_b INTEGER", "shared INTEGER", "shared_low INTEGER",
     "shared_high INTEGER", "jaccard REAL"},
    .is_pure = true,
    .state_size = sizeof(Row),
    .start = compare_start,
    .column = column,
};

int register_hll_intervals(Connection *connection) {
    int code = table_register(connection, &bounds_function);
    return code == SQLITE_OK ? table_register(connection, &compare_function) : code;
}
