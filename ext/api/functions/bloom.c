/*   SELECT key FROM requests WHERE bloom_contains(bloom_load('SELECT filter FROM filters'), key);
 *   SELECT key FROM bloom_probe((SELECT filter FROM filters), 'requests') WHERE found;
 *   SELECT m, k FROM bloom_sizing(1000000, 0.01);
 *   SELECT bloom_info(filter), hex(bloom_bits(filter)) FROM filters;
 *   SELECT bloom_indexes('alice', 9586, 7);
 */
#include "api/functions/bloom.h"

#include "api/bloom_set/store.h"
#include "api/families.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/query.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "base/memory.h"
#include "bloom/filter.h"
#include "bloom/schemes.h"
#include "bloom/sizing.h"
#include "text/document.h"

#include <inttypes.h>
#include <math.h>

bool argument_bloom_shape(Call *call, int m_index, int k_index, int scheme_index,
                          BloomShape *shape) {
    int64_t m = 0;
    int64_t k = 0;
    int scheme = BLOOM_SHA256;
    if (!argument_integer(call, m_index, 1, BLOOM_M_MAX, &m) ||
        !argument_integer(call, k_index, 1, BLOOM_K_MAX, &k) ||
        !argument_choice(call, scheme_index, bloom_scheme_names, BLOOM_SCHEMES, &scheme))
        return false;
    *shape = (BloomShape){(uint64_t)m, (uint32_t)k, (BloomScheme)scheme};
    return bloom_shape_check(&call->job, *shape);
}

bool value_bloom_filter(Job *job, sqlite3_value *value, const char *noun, BloomFilter *filter) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        *filter = (BloomFilter){0};
        return true;
    }
    if (type != SQLITE_BLOB)
        return job_fail(job, "%s must be a Bloom filter from bloom_build, not %s", noun,
                        value_quote(value).text);
    Bytes blob = value_blob(value);
    return blob.data ? bloom_filter_read(job, blob, filter) : job_out_of_memory(job);
}

bool result_bloom_filter(Call *call, BloomFilter *filter) {
    return (filter->stored || bloom_filter_create(&call->job, filter->shape, filter)) &&
           result_blob_handed_over(call, filter->stored, bloom_stored_size(filter->shape));
}

static bool sizing_start(Call *call, void *state, uint64_t *rows) {
    int64_t keys = 0;
    double p = 0;
    *rows = 1;
    return argument_integer(call, 0, 1, INT64_MAX, &keys) && argument_rate(call, 1, &p) &&
           bloom_size_by_textbook(&call->job, (uint64_t)keys, p, state);
}

static bool sizing_column(Call *call, void *state, uint64_t row, int index) {
    (void)row;
    enum { N, P, M, K, BITS_PER_KEY, EXPECTED_FPR };
    const BloomSizing *sizing = state;
    switch (index) {
    case N: return result_count(call, sizing->n);
    case P: return result_real(call, sizing->p);
    case M: return result_count(call, sizing->m);
    case K: return result_count(call, sizing->k);
    case BITS_PER_KEY: return result_real(call, sizing->bits_per_key);
    default: return result_real(call, sizing->expected_fpr);
    }
}

static const TableFunction sizing_function = {
    {"bloom_sizing", {"keys", "target_fpr"}, 2},
    {"n INTEGER", "p REAL", "m INTEGER", "k INTEGER", "bits_per_key REAL", "expected_fpr REAL"},
    .is_pure = true,
    .state_size = sizeof(BloomSizing),
    .start = sizing_start,
    .column = sizing_column,
};

typedef struct Probes {
    Trace trace;
    uint32_t *accesses; /* by key */
    bool *found;        /* by key; NULL if the filter is */
} Probes;

static bool count_accesses(Job *job, Probes *probes) {
    const Trace *trace = &probes->trace;
    probes->accesses = memory_allocate(job, trace->keys.count, sizeof *probes->accesses);
    if (!probes->accesses)
        return false;
    for (uint32_t at = 0; at < trace->count; at++) {
        probes->accesses[trace->ids[at]] += op_is_read(trace_op_at(trace, at));
        if (!job_step(job, at))
            return false;
    }
    return true;
}

/* bloom_contains sees one row at a time, and so waits for each cache miss. This loop is short
 * enough for the misses to overlap. */
static bool probe_keys(Job *job, const BloomFilter *filter, Probes *probes) {
    const Dictionary *keys = &probes->trace.keys;
    probes->found = memory_allocate(job, keys->count, sizeof *probes->found);
    if (!probes->found)
        return false;
    for (KeyId id = 0; id < keys->count; id++) {
        probes->found[id] = bloom_filter_contains(filter, dictionary_key(keys, id));
        if (!job_step(job, id))
            return false;
    }
    return true;
}

static bool probe_start(Call *call, void *state, uint64_t *rows) {
    Probes *probes = state;
    BloomFilter filter;
    if (!argument_bloom_filter(call, 0, &filter) ||
        !source_read(call, 1, (Needs){0}, &probes->trace))
        return false;
    *rows = probes->trace.keys.count;
    return count_accesses(&call->job, probes) &&
           (!filter.bits || probe_keys(&call->job, &filter, probes));
}

static bool probe_column(Call *call, void *state, uint64_t row, int index) {
    enum { KEY, ACCESSES, FOUND };
    const Probes *probes = state;
    switch (index) {
    case KEY: return result_trace_key(call, &probes->trace, (KeyId)row);
    case ACCESSES: return result_count(call, probes->accesses[row]);
    default: return !probes->found || result_integer(call, probes->found[row]);
    }
}

static const TableFunction probe_function = {
    {"bloom_probe", {"bloom_filter", "source"}, 2},
    {"key", "accesses INTEGER", "found INTEGER"},
    .state_size = sizeof(Probes),
    .start = probe_start,
    .column = probe_column,
};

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
        code = table_register(connection, &probe_function);
    return code == SQLITE_OK ? table_register(connection, &sizing_function) : code;
}
