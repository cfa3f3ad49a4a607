/*   SELECT db_calls_saved FROM pipeline_sim('members', 'requests', 29061, 6, 336);
 */
#include "api/families.h"
#include "api/functions/bloom.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/source.h"
#include "cache/pipeline.h"

enum { MEMBER_SOURCE, REQUEST_SOURCE, M, K, CAPACITY, POLICY, SCHEME };
enum { REQUESTS, LRU_ONLY, WITH_BLOOM, SAVED };

static bool start(Call *call, void *calls, uint64_t *rows) {
    BloomShape shape;
    Setup setup;
    if (!argument_bloom_shape(call, M, K, SCHEME, &shape) ||
        !argument_setup(call, CAPACITY, &setup))
        return false;
    Needs needs = {0};
    setup_add_needs(&setup, &needs);
    Trace members;
    Trace requests;
    *rows = 1;
    return source_read(call, MEMBER_SOURCE, (Needs){0}, &members) &&
           source_read(call, REQUEST_SOURCE, needs, &requests) &&
           pipeline_simulate(&call->job, &members, &requests, shape, setup, calls);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    (void)row;
    const PipelineCalls *calls = state;
    switch (index) {
    case REQUESTS: return result_count(call, calls->requests);
    case LRU_ONLY: return result_count(call, calls->cache_only);
    case WITH_BLOOM: return result_count(call, calls->with_filter);
    case SAVED: return result_integer(call, (int64_t)(calls->cache_only - calls->with_filter));
    default: return result_count(call, calls->false_positive);
    }
}

static const TableFunction function = {
    {"pipeline_sim",
     {"member_source", "request_source", "m", "k", "capacity", "policy", "scheme"},
     5},
    {"requests INTEGER", "db_calls_lru_only INTEGER", "db_calls_with_bloom INTEGER",
     "db_calls_saved INTEGER", "db_calls_false_positive INTEGER"},
    .state_size = sizeof(PipelineCalls),
    .start = start,
    .column = column,
};

int register_pipeline_sim(Connection *connection) {
    return table_register(connection, &function);
}
