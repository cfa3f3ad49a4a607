/*   SELECT key FROM requests WHERE bloom_contains(bloom_load('SELECT filter FROM filters'), key);
 *   SELECT bloom_info(filter), hex(bloom_bits(filter)) FROM filters;
 *   SELECT bloom_indexes('alice', 9586, 7);
 */
#include "api/functions/bloom_parts.h"

#include "api/bloom_set/module.h"
#include "api/families.h"
#include "api/functions/bloom_values.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/query.h"
#include "api/glue/results.h"
#include "bloom/schemes.h"
#include "bloom/stats.h"
#include "text/document.h"

#include <inttypes.h>
#include <math.h>

static bool contains(Call *call) {
    BloomFilter filter;
    Key key;
    return argument_bloom_filter(call, 0, &filter) && value_key(&call->job, call->argv[1], &key) &&
           (!filter.bits || key.is_null ||
            result_integer(call, bloom_filter_contains(&filter, key.bytes)));
}

static bool load(Call *call) {
    Job *job = &call->job;
    const char *text = NULL;
    if (!argument_text(call, 0, &text))
        return false;
    Query *query = query_prepare_untrusted(call, "the query", text);
    if (!query)
        return false;
    int columns = sqlite3_column_count(query->statement);
    if (columns != 1)
        return job_fail(job, "the query gives %d columns; select the filter alone", columns);
    bool has_row;
    if (!query_step(query, &has_row))
        return false;
    if (!has_row)
        return job_fail(job, "the query gives no row; it must select exactly one filter");
    BloomFilter selected;
    BloomFilter copy = {0}; /* since the next step takes the row away */
    if (!value_bloom_filter(job, sqlite3_column_value(query->statement, 0), "the query's value",
                            &selected) ||
        !bloom_filter_unite(job, &copy, &selected) || !query_step(query, &has_row))
        return false;
    if (has_row)
        return job_fail(job, "the query gives more than one row; pick one with WHERE, or merge "
                             "them with bloom_union");
    return !selected.bits || result_bloom_filter(call, &copy);
}

static bool indexes(Call *call) {
    int64_t m = 1;
    int64_t k = 0;
    Key key;
    if (!value_key(&call->job, call->argv[0], &key) ||
        !argument_integer(call, 1, 1, INT64_MAX, &m) ||
        !argument_integer(call, 2, 1, BLOOM_K_MAX, &k))
        return false;
    if (key.is_null)
        return true;
    BloomWalk walk = bloom_sha256_walk(key.bytes, (uint64_t)m);
    json_t *positions = document_keep(&call->job, json_array());
    if (!positions)
        return false;
    for (int64_t i = 0; i < k; i++)
        if (json_array_append_new(positions, json_integer((json_int_t)bloom_walk_next(&walk))) != 0)
            return job_out_of_memory(&call->job);
    Buffer json = {.job = &call->job};
    return document_write(&json, positions, JSON_COMPACT) && result_json(call, &json);
}

static bool bits(Call *call) {
    BloomFilter filter;
    return argument_bloom_filter(call, 0, &filter) &&
           (!filter.bits || result_blob(call, (Bytes){filter.bits, bloom_bits_size(filter.shape)}));
}

/* Jansson would spell the numbers otherwise: 0.01 with 17 digits, and 1 as 1.0. */
static bool info(Call *call) {
    BloomFilter filter;
    BloomStats stats;
    if (!argument_bloom_filter(call, 0, &filter) ||
        !bloom_filter_stats(&call->job, &filter, &stats))
        return false;
    if (!filter.bits)
        return true;
    Buffer json = {.job = &call->job};
    if (bloom_is_shapeless(filter.shape))
        buffer_append_text(&json, "{\"scheme\":null");
    else
        buffer_printf(&json, "{\"scheme\":\"%s\"", bloom_scheme_names[filter.shape.scheme]);
    buffer_printf(&json, ",\"m\":%" PRIu64 ",\"k\":%" PRIu32 ",\"bits_set\":%" PRIu64,
                  filter.shape.m, filter.shape.k, stats.bits_set);
    buffer_printf(&json, ",\"estimated_keys\":%s,\"fpr\":%s}",
                  isfinite(stats.keys) ? number_format(round(stats.keys)).text : "null",
                  number_format(stats.fpr).text);
    return result_json(call, &json);
}

static const Function functions[] = {
    {{"bloom_contains", {"filter", "key"}, 2}, FUNCTION_PURE, .scalar = contains},
    /* Being DETERMINISTIC is what makes SQLite call it once a statement, and never copy it. */
    {{"bloom_load", {"query"}, 1}, SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY, .scalar = load},
    {{"bloom_indexes", {"key", "m", "k"}, 3},
     FUNCTION_PURE | SQLITE_RESULT_SUBTYPE,
     .scalar = indexes},
    {{"bloom_bits", {"filter"}, 1}, FUNCTION_PURE, .scalar = bits},
    {{"bloom_info", {"filter"}, 1}, FUNCTION_PURE | SQLITE_RESULT_SUBTYPE, .scalar = info},
};

int register_bloom(Connection *connection) {
    int code = functions_register(connection, functions, COUNT_OF(functions));
    if (code == SQLITE_OK)
        code = register_bloom_build(connection);
    if (code == SQLITE_OK)
        code = register_bloom_set(connection);
    if (code == SQLITE_OK)
        code = register_bloom_probe(connection);
    return code == SQLITE_OK ? register_bloom_sizing(connection) : code;
}
