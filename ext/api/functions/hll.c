/*   SELECT approx_count_distinct(user) FROM visits;
 *   CREATE TABLE daily AS SELECT day, hll_build(user) AS users FROM visits GROUP BY day;
 *   UPDATE daily SET users = hll_add(users, 'ada') WHERE day = date();
 *   SELECT hll_union(users), hll_info(users) FROM daily;
 *   SELECT day, hll_rolling(users) OVER (ORDER BY day ROWS 6 PRECEDING) FROM daily;
 *   SELECT hll_export(hll_build(user, 14, 'redis')), hll_import(x'118b7f') FROM visits;
 */
#include "api/functions/hll.h"

#include "api/families.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "hll/estimate.h"
#include "hll/foreign.h"
#include "hll/format.h"
#include "hll/rolling.h"

#include <math.h>

bool argument_sketch(Call *call, int index, Hll *sketch) {
    Bytes blob;
    return argument_blob(call, index, &blob) && hll_read(&call->job, blob, sketch);
}

static bool argument_hll_hash(Call *call, int index, HllHash *hash) {
    int choice = (int)*hash;
    if (!argument_choice(call, index, hll_hash_names, HLL_HASH_COUNT, &choice))
        return false;
    *hash = (HllHash)choice;
    return true;
}

static bool result_sketch(Call *call, const Hll *sketch) {
    Buffer blob = {.job = &call->job};
    return hll_write(sketch, &blob) && result_blob_handed_over(call, blob.data, blob.size);
}

bool result_estimate(Call *call, double estimate) {
    return isnan(estimate) ||
           result_integer(call, estimate < 0x1p63 ? llround(estimate) : INT64_MAX);
}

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

static bool unite_argument(Call *call, int index, Hll *into) {
    Bytes blob;
    return !argument_given(call, index) ||
           (argument_blob(call, index, &blob) && hll_unite_stored(&call->job, into, blob));
}

static bool union_of_two(Call *call) {
    Hll sketch = {0};
    return unite_argument(call, 0, &sketch) && unite_argument(call, 1, &sketch) &&
           result_sketch(call, &sketch);
}

static bool union_step(Call *call, void *state) {
    return unite_argument(call, 0, state);
}

static bool rolling_step(Call *call, void *state) {
    Bytes blob;
    return !argument_given(call, 0) ||
           (argument_blob(call, 0, &blob) && hll_rolling_push(&call->job, state, blob));
}

/* Rows leave a frame in the order they entered it. */
static bool rolling_inverse(Call *call, void *state) {
    if (argument_given(call, 0))
        hll_rolling_pop(&call->job, state);
    return true;
}

static bool rolling_value(Call *call, void *state) {
    Hll sketch = {0};
    bool is_done = hll_rolling_unite(&call->job, state, &sketch) && result_sketch(call, &sketch);
    hll_free(&call->job, &sketch);
    return is_done;
}

static bool export_value(Call *call) {
    if (!argument_given(call, 0))
        return true;
    Hll sketch;
    if (!argument_sketch(call, 0, &sketch))
        return false;
    if (hll_is_shapeless(&sketch))
        return job_fail(&call->job,
                        "a sketch of no rows has no precision or hash to export; give it them "
                        "with hll_union(sketch, hll_empty(precision, hash))");
    if (sketch.hash == HLL_XXH3)
        return job_fail(&call->job,
                        "no other system uses the hash 'xxh3'; build the sketch from its keys with "
                        "hll_build(key, 14, 'redis') or hll_build(key, 11, 'postgres')");
    Buffer value = {.job = &call->job};
    bool is_done = sketch.hash == HLL_REDIS ? hll_export_redis(&sketch, &value)
                                            : hll_export_postgres(&sketch, &value);
    return is_done && result_blob(call, buffer_bytes(&value));
}

static bool import_value(Call *call) {
    Bytes value = {0};
    if (argument_given(call, 0) && !argument_blob(call, 0, &value))
        return false;
    bool is_redis = hll_is_redis_value(value);
    HllHash hash = is_redis ? HLL_REDIS : HLL_POSTGRES;
    if (!argument_hll_hash(call, 1, &hash))
        return false;
    if (!argument_given(call, 0))
        return true;
    if (is_redis && hash != HLL_REDIS)
        return argument_refuse(call, 1, "'redis' for a value from Redis");
    if (!is_redis && !hll_hash_is_postgres(hash))
        return argument_refuse(call, 1,
                               "'postgres', 'postgres_int4' or 'postgres_int8' for a value that "
                               "does not begin with Redis's HYLL");
    Hll sketch;
    bool is_done = is_redis ? hll_import_redis(&call->job, value, &sketch)
                            : hll_import_postgres(&call->job, value, hash, &sketch);
    return is_done && result_sketch(call, &sketch);
}

/* Jansson would spell 0.008125 with 17 digits. */
static bool info(Call *call) {
    if (!argument_given(call, 0))
        return true;
    Bytes blob;
    Hll sketch;
    if (!argument_blob(call, 0, &blob) || !hll_read(&call->job, blob, &sketch))
        return false;
    bool has_shape = !hll_is_shapeless(&sketch);
    Buffer json = {.job = &call->job};
    if (has_shape)
        buffer_printf(&json, "{\"precision\":%d,\"hash\":\"%s\"", sketch.precision,
                      hll_hash_names[sketch.hash]);
    else
        buffer_append_text(&json, "{\"precision\":null,\"hash\":null");
    buffer_printf(&json, ",\"encoding\":\"%s\",\"bytes\":%zu,\"standard_error\":%s}",
                  hll_encoding_name(blob), blob.size,
                  has_shape ? number_format(hll_standard_error(sketch.precision)).text : "null");
    return result_json(call, &json);
}

static bool registers_start(Call *call, void *state, uint64_t *rows) {
    Hll *sketch = state;
    if (argument_given(call, 0) && !argument_sketch(call, 0, sketch))
        return false;
    *rows = hll_is_shapeless(sketch) ? 0 : register_count(sketch->precision);
    return *rows == 0 || hll_make_dense(&call->job, sketch, sketch->precision);
}

static bool registers_column(Call *call, void *state, uint64_t row, int column) {
    const Hll *sketch = state;
    return result_count(call, column == 0 ? row : sketch->registers[row]);
}

static const TableFunction registers_function = {
    {"hll_registers", {"sketch"}, 1},
    {"bucket INTEGER", "value INTEGER"},
    .is_pure = true,
    .is_ordered = true,
    .state_size = sizeof(Hll),
    .start = registers_start,
    .column = registers_column,
};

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
    {{"hll_union", {"a", "b"}, 2}, FUNCTION_PURE, .scalar = union_of_two},
    {{"hll_union", {"sketch"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(Hll),
     .step = union_step,
     .finish = finish_as_sketch},
    {{"hll_rolling", {"sketch"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(HllRolling),
     .step = rolling_step,
     .finish = rolling_value,
     .inverse = rolling_inverse},
    {{"hll_export", {"sketch"}, 1}, FUNCTION_PURE, .scalar = export_value},
    {{"hll_import", {"bytes", "hash"}, 1}, FUNCTION_PURE, .scalar = import_value},
    {{"hll_info", {"sketch"}, 1}, FUNCTION_PURE | SQLITE_RESULT_SUBTYPE, .scalar = info},
};

int register_hll(Connection *connection) {
    int code = functions_register(connection, functions, COUNT_OF(functions));
    if (code == SQLITE_OK)
        code = table_register(connection, &registers_function);
    return code == SQLITE_OK ? register_hll_estimates(connection) : code;
}
