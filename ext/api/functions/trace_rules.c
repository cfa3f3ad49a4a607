/*   SELECT family, reads, observed_hit_rate, is_cacheable, ttl FROM trace_rules('file:access.log');
 */
#include "api/families.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "api/source/source.h"
#include "base/buffer.h"

enum {
    FAMILY,
    READS,
    OBSERVED_HIT_RATE,
    IS_CACHEABLE,
    TTL,
    VARIES,
    EVIDENCE,
    TTL_IS_LOWER_BOUND,
    PASSES,
    PASS_CAUSE,
    IS_SLICED,
    PATHS,
};

static bool start(Call *call, void *state, uint64_t *rows) {
    Trace *trace = state;
    if (!source_read(call, 0, (Needs){.takes_sample = true}, trace))
        return false;
    *rows = trace->rules ? trace->rules->family_count : 0;
    return true;
}

static bool result_name(Call *call, const Family *family) {
    Buffer name = {.job = &call->job};
    buffer_append_printable(&name, family->name);
    if (family->http_status)
        buffer_printf(&name, " (%u)", family->http_status);
    return job_ok(&call->job) && result_text(call, buffer_bytes(&name));
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    const Trace *trace = state;
    const Family *family = &trace->rules->families[row];
    const PassCause cause = family_main_cause(family);
    const bool has_ttl = family->ttl_basis != TTL_UNKNOWN;
    switch (index) {
    case FAMILY: return result_name(call, family);
    case READS: return result_count(call, trace_scale_up(trace, family->reads));
    case OBSERVED_HIT_RATE:
        return trace->reading.tally.server_lookups == 0 ||
               result_rate(call, family->hits, family->reads);
    case IS_CACHEABLE: return result_integer(call, family->is_cacheable);
    case TTL: return !has_ttl || result_integer(call, (int64_t)family->ttl);
    case VARIES: return result_integer(call, family->varies);
    case EVIDENCE: return result_text(call, bytes_of_text(evidence_level_names[family->evidence]));
    case TTL_IS_LOWER_BOUND:
        return !has_ttl || result_integer(call, family->ttl_basis == TTL_AT_LEAST);
    case PASSES:
        return result_count(call, trace_scale_up(trace, family->reads - family->passes[PASS_NONE]));
    case PASS_CAUSE:
        return cause == PASS_NONE || result_text(call, bytes_of_text(pass_cause_names[cause]));
    case IS_SLICED: return result_integer(call, family->is_sliced);
    default: return result_count(call, trace_scale_up(trace, family->paths));
    }
}

static const TableFunction function = {
    {"trace_rules", {"source"}, 1},
    {"family TEXT", "reads INTEGER", "observed_hit_rate REAL", "is_cacheable INTEGER",
     "ttl INTEGER", "varies INTEGER", "evidence TEXT"},
    .hidden_columns = {"ttl_is_lower_bound INTEGER", "passes INTEGER", "pass_cause TEXT",
                       "is_sliced INTEGER", "paths INTEGER"},
    .state_size = sizeof(Trace),
    .start = start,
    .column = column,
};

int register_trace_rules(Connection *connection) {
    return table_register(connection, &function);
}
