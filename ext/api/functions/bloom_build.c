/*   SELECT bloom_build(key, 0.001) FROM members;
 *   SELECT bloom_build(key, 9586, 7, 'xxh3') FROM members;
 *   SELECT bloom_add(bloom_empty(9586, 7), 'alice');
 *   SELECT bloom_union(filter) FROM shards;
 *   SELECT bloom_from_bits(x'3da9e40d', 29, 7);
 */
#include "api/functions/bloom.h"
#include "api/glue/arguments.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "bloom/sizing.h"

#include <inttypes.h>

#define DEFAULT_RATE 0.01

static bool create_for_result(Call *call, BloomShape shape, BloomFilter *filter) {
    return result_check_size(call, bloom_stored_size(shape)) &&
           bloom_filter_create(&call->job, shape, filter);
}

static bool finish_filter(Call *call, void *state) {
    return result_bloom_filter(call, state);
}

static bool refuse_new_shape(Job *job, BloomShape first, BloomShape later) {
    return job_fail(job,
                    "m, k and scheme must be the same in every row, but %" PRIu64 ", %" PRIu32
                    ", %s became %" PRIu64 ", %" PRIu32 ", %s",
                    first.m, first.k, bloom_scheme_names[first.scheme], later.m, later.k,
                    bloom_scheme_names[later.scheme]);
}

/* Spares nearly every row the full reading of its arguments, which costs more than an XXH3. */
static bool repeats_shape(const Call *call, BloomShape shape) {
    return value_is_integer(call->argv[1], (int64_t)shape.m) &&
           value_is_integer(call->argv[2], shape.k) &&
           (call->argc == 3 || value_is_text(call->argv[3], bloom_scheme_names[shape.scheme]));
}

static bool agree_on_shape(Call *call, BloomFilter *filter) {
    if (filter->stored && repeats_shape(call, filter->shape))
        return true;
    BloomShape shape;
    if (!argument_bloom_shape(call, 1, 2, 3, &shape))
        return false;
    if (!filter->stored)
        return create_for_result(call, shape, filter);
    return bloom_shapes_equal(shape, filter->shape) ||
           refuse_new_shape(&call->job, filter->shape, shape);
}

static bool step_shaped(Call *call, void *state) {
    BloomFilter *filter = state;
    Key key;
    if (!agree_on_shape(call, filter) || !value_key(&call->job, call->argv[0], &key))
        return false;
    if (!key.is_null)
        bloom_filter_add(filter, key.bytes);
    return true;
}

typedef struct SelfSizing {
    double p; /* 0 before the first row */
    BloomBuilder builder;
} SelfSizing;

static bool step_self_sizing(Call *call, void *state) {
    SelfSizing *build = state;
    double p = DEFAULT_RATE;
    if (!argument_rate(call, 1, &p))
        return false;
    if (build->p != 0 && build->p != p)
        return job_fail(&call->job, "p must be the same in every row, but %s became %s",
                        number_format(build->p).text, number_format(p).text);
    build->p = p;
    Key key;
    return value_key(&call->job, call->argv[0], &key) &&
           (key.is_null || bloom_builder_add(&call->job, &build->builder, key.bytes));
}

static bool finish_self_sizing(Call *call, void *state) {
    SelfSizing *build = state;
    BloomFilter filter;
    return bloom_builder_finish(&call->job, &build->builder, build->p, &filter) &&
           result_bloom_filter(call, &filter);
}

static bool empty(Call *call) {
    BloomShape shape;
    BloomFilter filter;
    return argument_bloom_shape(call, 0, 1, 2, &shape) && create_for_result(call, shape, &filter) &&
           result_bloom_filter(call, &filter);
}

static bool add(Call *call) {
    BloomFilter given;
    Key key;
    if (!argument_bloom_filter(call, 0, &given) || !value_key(&call->job, call->argv[1], &key))
        return false;
    if (!given.bits || key.is_null)
        return result_value(call, call->argv[0]);
    if (bloom_is_shapeless(given.shape))
        return job_fail(&call->job, "the filter was built from no keys and has no bits to set; "
                                    "start from bloom_empty(m, k)");
    BloomFilter copy = {0};
    if (!bloom_filter_unite(&call->job, &copy, &given))
        return false;
    bloom_filter_add(&copy, key.bytes);
    return result_bloom_filter(call, &copy);
}

static bool unite_argument(Call *call, int index, BloomFilter *sum) {
    BloomFilter filter;
    return argument_bloom_filter(call, index, &filter) &&
           bloom_filter_unite(&call->job, sum, &filter);
}

static bool step_union(Call *call, void *state) {
    return unite_argument(call, 0, state);
}

static bool unite_two(Call *call) {
    BloomFilter sum = {0};
    return unite_argument(call, 0, &sum) && unite_argument(call, 1, &sum) &&
           result_bloom_filter(call, &sum);
}

static bool from_bits(Call *call) {
    if (!argument_given(call, 0))
        return true;
    Bytes bits = {0};
    BloomShape shape;
    BloomFilter borrowed;
    BloomFilter copy = {0};
    return argument_blob(call, 0, &bits) && argument_bloom_shape(call, 1, 2, 3, &shape) &&
           bloom_filter_of_bits(&call->job, shape, bits, &borrowed) &&
           bloom_filter_unite(&call->job, &copy, &borrowed) && result_bloom_filter(call, &copy);
}

static const Function functions[] = {
    {{"bloom_build", {"key", "p"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(SelfSizing),
     .step = step_self_sizing,
     .finish = finish_self_sizing},
    {{"bloom_build", {"key", "m", "k", "scheme"}, 3},
     FUNCTION_PURE,
     .state_size = sizeof(BloomFilter),
     .step = step_shaped,
     .finish = finish_filter},
    {{"bloom_union", {"filter"}, 1},
     FUNCTION_PURE,
     .state_size = sizeof(BloomFilter),
     .step = step_union,
     .finish = finish_filter},
    {{"bloom_union", {"a", "b"}, 2}, FUNCTION_PURE, .scalar = unite_two},
    {{"bloom_empty", {"m", "k", "scheme"}, 2}, FUNCTION_PURE, .scalar = empty},
    {{"bloom_add", {"filter", "key"}, 2}, FUNCTION_PURE, .scalar = add},
    {{"bloom_from_bits", {"bits", "m", "k", "scheme"}, 3}, FUNCTION_PURE, .scalar = from_bits},
};

int register_bloom_build(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
