/*   SELECT tenant, trace_pack(rowid, url, bytes, at) FROM log GROUP BY tenant;
 *   INSERT INTO traces VALUES (trace_load('{"file": "access.log*"}'));
 */
#include "api/families.h"
#include "api/glue/function.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "trace/packed/packed.h"
#include "trace/packed/packer.h"

enum { N, KEY, SIZE, TIME };

static bool step(Call *call, void *packer) {
    Key key;
    Number number;
    if (!value_key(&call->job, call->argv[KEY], &key))
        return false;
    if (key.is_null)
        return true;
    if (!value_number(call->argv[N], &number))
        return argument_refuse(call, N, "a number that orders the rows, such as rowid");
    Access access = {{key.bytes.data, key.bytes.size},
                     key.is_blob,
                     call->argc > SIZE ? value_size(call->argv[SIZE]) : ABSENT,
                     call->argc > TIME ? value_time(call->argv[TIME]) : ABSENT};
    return packer_add(&call->job, packer, number, &access);
}

static bool finish(Call *call, void *packer) {
    Buffer blob = {.job = &call->job};
    return packer_finish(packer, &blob) && result_blob_handed_over(call, blob.data, blob.size);
}

static bool load(Call *call) {
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL, .takes_sample = true, .copies = 1};
    Trace trace;
    Buffer blob = {.job = &call->job};
    return source_read(call, 0, needs, &trace) && packed_write(&trace, &blob) &&
           result_blob_handed_over(call, blob.data, blob.size);
}

static const Function functions[] = {
    {
        {"trace_pack", {"n", "key", "size", "time"}, 2},
        FUNCTION_PURE,
        .state_size = sizeof(Packer),
        .step = step,
        .finish = finish,
    },
    {{"trace_load", {"source"}, 1}, SQLITE_DIRECTONLY, .scalar = load},
};

int register_trace_pack(Connection *connection) {
    return functions_register(connection, functions, COUNT_OF(functions));
}
