/*   SELECT approx_count_distinct(user) FROM visits;
 *   CREATE TABLE daily AS SELECT day, hll_build(user) AS users FROM visits GROUP BY day;
 *   UPDATE daily SET users = hll_add(users, 'ada') WHERE day = date();
 *   SELECT day, hll_count(users) FROM daily;
 */
#include "api/families.h"
#include "api/functions/hll_parts.h"
#include "api/functions/hll_values.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "hll/estimate.h"
#include "hll/format.h"

static const Hll default_shape = {HLL_PRECISION_DEFAULT, HLL_XXH3};

/* An empty sketch, from the precision at `index` and the hash after it. */
static bool argument_shape(Call *call, int index, Hll *sketch) {
    *sketch = default_shape;
    int64_t precision = sketch->precision;
    if (!argument_integer(call, index, HLL_PRECISION_MIN, HLL_PRECISION_MAX, &precision))
        return false;
    sketch->precision = (int)precision;
    return argument_hll_hash(call, index + 1, &sketch->hash);
}

/* The first row gives the sketch its shape, and the others must agree. */
static bool agree_on_shape(Call *call, Hll *sketch) {
    Hll shape;
    if (!argument_shape(call, 1, &shape))
        return false;
    if (hll_is_shapeless(sketch))
        *sketch = shape;
    if (shape.precision != sketch->precision)
        return job_fail(&call->job, "precision changed from %d to %d; give every row the same",
                        sketch->precision, shape.precision);
    if (shape.hash != sketch->hash)
        return job_fail(&call->job, "hash changed from '%s' to '%s'; give every row the same",
                        hll_hash_names[sketch->hash], hll_hash_names[shape.hash]);
    return true;
}

/* Spares most rows the full reading of their arguments. False means only that it is needed. */
static bool repeats_shape(const Call *call, const Hll *sketch) {
    return !hll_is_shapeless(sketch) &&
           (call->argc < 2 || value_is_integer(call->argv[1], sketch->precision)) &&
           (call->argc < 3 || value_is_text(call->argv[2], hll_hash_names[sketch->hash]));
}

static bool build_step(Call *call, void *state) {
    Hll *sketch = state;
    if (!repeats_shape(call, sketch) && !agree_on_shape(call, sketch))
        return false;
    Key key;
    return value_key(&call->job, call->argv[0], &key) &&
           (key.is_null || hll_add_key(&call->job, sketch, key.bytes));
}

static bool finish_as_sketch(Call *call, void *state) {
    return result_sketch(call, state);
}

static bool finish_as_count(Call *call, void *state) {
    return result_estimate(call, hll_estimate(state));
}

static bool empty(Call *call) {
    Hll sketch;
    return argument_shape(call, 0, &sketch) && result_sketch(call, &sketch);
}

static bool add(Call *call) {
    Job *job = &call->job;
    Bytes blob = {0};
    Key key;
    if ((argument_given(call, 0) && !argument_blob(call, 0, &blob)) ||
        !value_key(job, call->argv[1], &key))
        return false;
    if (!key.is_null && hll_stored_absorbs(job, blob, key.bytes))
        return result_value(call, call->argv[0]);
    Hll sketch = {0};
    if (!job_ok(job) || (blob.data && !hll_read(job, blob, &sketch)))
        return false;
    if (key.is_null)
        return result_value(call, call->argv[0]);
    if (hll_is_shapeless(&sketch))
        sketch = default_shape;
    return hll_add_key(job, &sketch, key.bytes) && result_sketch(call, &sketch);
}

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

static const Function functions[] = {
    {{"hll_build", {"key", "precision", "hash"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(Hll),
     .step = build_step,
     .finish = finish_as_sketch},
    {{"approx_count_distinct", {"key", "precision"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(Hll),
     .step = build_step,
     .finish = finish_as_count},
    {{"hll_empty", {"precision", "hash"}, 0}, FUNCTION_PURE, .scalar = empty},
    {{"hll_add", {"sketch", "key"}, 2}, FUNCTION_PURE, .scalar = add},
    {{"hll_count", {"sketch", "estimator"}, 1}, FUNCTION_PURE, .scalar = count},
};

int register_hll(Connection *connection) {
    int code = functions_register(connection, functions, COUNT_OF(functions));
    if (code == SQLITE_OK)
        code = register_hll_sets(connection);
    if (code == SQLITE_OK)
        code = register_hll_intervals(connection);
    if (code == SQLITE_OK)
        code = register_hll_inspection(connection);
    return code == SQLITE_OK ? register_hll_foreign(connection) : code;
}
