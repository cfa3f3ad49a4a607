/*   SELECT hll_count(:monday), hll_intersection(:monday, :tuesday);
 *   SELECT day, estimate, low, high FROM daily, hll_bounds(users, 0.99);
 *   SELECT shared, shared_low, shared_high, jaccard FROM hll_compare(:monday, :tuesday);
 *
 * In the table functions a NULL sketch gives a row of NULLs, so that a join keeps its row. */
#include "api/functions/hll.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "hll/estimate.h"
#include "hll/intersection.h"

#include <math.h>

static bool count(Call *call) {
    int estimator = HLL_BEST;
    if (!argument_choice(call, 1, hll_estimator_names, HLL_ESTIMATOR_COUNT, &estimator))
        return false;
    if (!argument_given(call, 0))
        return true;
    Hll sketch;
    if (!argument_sketch(call, 0, &sketch))
        return false;
    if (estimator == HLL_BEST || hll_is_shapeless(&sketch))
        return result_estimate(call, hll_estimate(&sketch));
    return hll_make_dense(&call->job, &sketch, sketch.precision) &&
           result_estimate(call, hll_estimate_registers(sketch.registers, sketch.precision,
                                                        (HllEstimator)estimator));
}

static bool intersection(Call *call) {
    if (!argument_given(call, 0) || !argument_given(call, 1))
        return true;
    Hll a;
    Hll b;
    double shared;
    return argument_sketch(call, 0, &a) && argument_sketch(call, 1, &b) &&
           hll_estimate_intersection(&call->job, &a, &b, &shared) && result_estimate(call, shared);
}

#define DEFAULT_CONFIDENCE 0.95

enum { ESTIMATE, LOW, HIGH };
enum { ONLY_A, ONLY_B, SHARED, SHARED_LOW, SHARED_HIGH, JACCARD, COLUMNS };

/* The one row of either function. */
typedef struct Row {
    bool is_known;
    double values[COLUMNS];
} Row;

static bool bounds_start(Call *call, void *state, uint64_t *rows) {
    *rows = 1;
    double confidence = DEFAULT_CONFIDENCE;
    if (!argument_rate(call, 1, &confidence))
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
    double confidence = DEFAULT_CONFIDENCE;
    if (!argument_rate(call, 2, &confidence))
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

static const Function functions[] = {
    {{"hll_count", {"sketch", "estimator"}, 1}, FUNCTION_PURE, .scalar = count},
    {{"hll_intersection", {"a", "b"}, 2}, FUNCTION_PURE, .scalar = intersection},
};

int register_hll_estimates(Connection *connection) {
    int code = functions_register(connection, functions, COUNT_OF(functions));
    if (code == SQLITE_OK)
        code = table_register(connection, &bounds_function);
    return code == SQLITE_OK ? table_register(connection, &compare_function) : code;
}
