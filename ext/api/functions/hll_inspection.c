/*   SELECT hll_info(users) ->> 'encoding' FROM daily;
 *   SELECT bucket, value FROM daily, hll_registers(users) WHERE day = date();
 */
#include "api/functions/hll_parts.h"
#include "api/functions/hll_values.h"
#include "api/glue/function.h"
#include "api/glue/results.h"
#include "api/glue/table.h"
#include "hll/estimate.h"
#include "hll/format.h"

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

static const Function info_function = {
    {"hll_info", {"sketch"}, 1}, FUNCTION_PURE | SQLITE_RESULT_SUBTYPE, .scalar = info};

static const TableFunction registers_function = {
    {"hll_registers", {"sketch"}, 1},
    {"bucket INTEGER", "value INTEGER"},
    .is_pure = true,
    .is_ordered = true,
    .state_size = sizeof(Hll),
    .start = registers_start,
    .column = registers_column,
};

int register_hll_inspection(Connection *connection) {
    int code = functions_register(connection, &info_function, 1);
    return code == SQLITE_OK ? table_register(connection, &registers_function) : code;
}
