/*   SELECT tenant, trace_pack(rowid, url, bytes, at) FROM log GROUP BY tenant;
 */
#include "api/families.h"
#include "api/glue/function.h"
#include "api/source/access_values.h"
#include "trace/packer.h"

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

static const Function function = {
    {"trace_pack", {"n", "key", "size", "time"}, 2},
    FUNCTION_PURE,
    .state_size = sizeof(Packer),
    .step = step,
    .finish = finish,
};

int register_trace_pack(Connection *connection) {
    return functions_register(connection, &function, 1);
}
