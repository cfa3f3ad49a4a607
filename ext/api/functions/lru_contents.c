/*   SELECT position, key FROM lru_contents('requests', 100, 'lru', 5000);
 */
#include "api/families.h"
#include "api/functions/cache_arguments.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"

enum { SOURCE, CAPACITY, POLICY, UPTO };

typedef struct Contents {
    Trace trace;
    const KeyId *residents;
} Contents;

static bool start(Call *call, void *state, uint64_t *rows) {
    Job *job = &call->job;
    Contents *contents = state;
    Trace *trace = &contents->trace;
    Setup setup;
    Needs needs = {0};
    int64_t upto = INT64_MAX;
    if (!argument_setup(call, CAPACITY, &setup) ||
        !argument_integer(call, UPTO, 0, INT64_MAX, &upto))
        return false;
    setup_add_needs(&setup, &needs);
    if (!source_read(call, SOURCE, needs, trace) || !setup_prepare(job, &setup, trace))
        return false;
    uint32_t end = position_after_reads(trace, (uint64_t)upto);
    job_stage(job, "replaying", end);
    Run *run = run_start(job, &setup, trace);
    if (!run || !run_until(job, run, end))
        return false;
    contents->residents = run_take_residents(job, run, rows);
    return contents->residents;
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Contents *contents = state;
    return index == 0 ? result_count(call, row + 1)
                      : result_trace_key(call, &contents->trace, contents->residents[row]);
}

static const TableFunction function = {
    {"lru_contents", {"source", "capacity", "policy", "upto"}, 2},
    {"position INTEGER", "key TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Contents),
    .start = start,
    .column = column,
};

int register_lru_contents(Connection *connection) {
    return table_register(connection, &function);
}
