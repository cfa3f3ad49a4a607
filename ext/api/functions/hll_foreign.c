/*   SELECT writefile('shard.hll', hll_export(hll_build(user, 14, 'redis'))) FROM visits;
 *   SELECT hll_count(hll_import(readfile('merged.hll')));
 *   SELECT hll_import(x'118b7f', 'postgres_int8');
 */
#include "api/functions/hll_parts.h"
#include "api/functions/hll_values.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "hll/foreign.h"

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

static const Function functions[] = {
    {{"hll_export", {"sketch"}, 1}, FUNCTION_PURE, .scalar = export_value},
    {{"hll_import", {"bytes", "hash"}, 1}, FUNCTION_PURE, .scalar = import_value},
};

int register_hll_foreign(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
