#include "api/glue/results.h"

#include "api/glue/arguments.h"
#include "base/memory.h"

#include <inttypes.h>

/* A stored value's type, beside SQLite's own: text with the JSON subtype. */
enum { STORED_JSON = 'J' };

/* SQLite reads a null pointer as NULL, whatever the size. */
static const char *data_or_empty(Bytes bytes) {
    return bytes.data ? (const char *)bytes.data : "";
}

bool result_text(Call *call, Bytes text) {
    if (call->store)
        return row_store_write(call->store, SQLITE_TEXT, text.data, text.size);
    sqlite3_result_text64(call->context, data_or_empty(text), text.size, SQLITE_TRANSIENT,
                          SQLITE_UTF8);
    return true;
}

bool result_blob(Call *call, Bytes blob) {
    if (call->store)
        return row_store_write(call->store, SQLITE_BLOB, blob.data, blob.size);
    sqlite3_result_blob64(call->context, data_or_empty(blob), blob.size, SQLITE_TRANSIENT);
    return true;
}

bool result_key(Call *call, Bytes key, bool is_blob) {
    return is_blob ? result_blob(call, key) : result_text(call, key);
}

bool result_value(Call *call, sqlite3_value *value) {
    sqlite3_result_value(call->context, value);
    return true;
}

typedef struct StoredValue {
    int type;
    Bytes bytes;
} StoredValue;

static StoredValue row_store_read(const RowStore *store, uint64_t row, int column) {
    uint64_t start = row > 0 ? store->ends[row - 1] : 0;
    Bytes rest = {store->values.data + start, store->ends[row] - start};
    while (rest.size > 0) {
        const uint8_t *header = rest.data;
        uint64_t size = 0;
        rest = bytes_after(rest, 2);
        take_varint(&rest, &size);
        if (header[0] == column)
            return (StoredValue){header[1], {rest.data, size}};
        rest = bytes_after(rest, size);
    }
    return (StoredValue){SQLITE_NULL};
}

bool result_stored(Call *call, const RowStore *store, uint64_t row, int column) {
    StoredValue value = row_store_read(store, row, column);
    int64_t integer;
    double real;
    switch (value.type) {
    case SQLITE_NULL: return true;
    case SQLITE_INTEGER:
        memcpy(&integer, value.bytes.data, sizeof integer);
        return result_integer(call, integer);
    case SQLITE_FLOAT: memcpy(&real, value.bytes.data, sizeof real); return result_real(call, real);
    case STORED_JSON: return result_json_text(call, value.bytes);
    default: return result_key(call, value.bytes, value.type == SQLITE_BLOB);
    }
}

bool result_json(Call *call, const Buffer *json) {
    return job_ok(&call->job) && result_json_text(call, buffer_bytes(json));
}

bool result_json_text(Call *call, Bytes json) {
    if (call->store)
        return row_store_write(call->store, STORED_JSON, json.data, json.size);
    result_text(call, json);
    sqlite3_result_subtype(call->context, 'J');
    return true;
}

bool result_blob_handed_over(Call *call, void *block, size_t size) {
    if (!result_check_size(call, size))
        return false;
    memory_detach(&call->job, block);
    sqlite3_result_blob64(call->context, block, size, memory_free_detached);
    return true;
}

bool result_check_size(Call *call, uint64_t size) {
    int limit = sqlite3_limit(call->connection->db, SQLITE_LIMIT_LENGTH, -1);
    return size <= (uint64_t)limit ||
           job_fail(&call->job,
                    "the result would take %" PRIu64 " bytes, but SQLite holds at most %d in "
                    "one value; split the keys among several",
                    size, limit);
}

bool row_store_append(RowStore *store, Call *call, const TableFunction *function, void *state,
                      int column_count) {
    uint64_t *ends =
        memory_reserve(&call->job, store->ends, &store->capacity, store->count + 1, sizeof *ends);
    if (!ends)
        return false;
    store->ends = ends;
    call->store = store;
    for (store->column = 0; store->column < column_count && job_ok(&call->job); store->column++)
        if (table_reads_column(call, store->column))
            function->column(call, state, store->count, store->column);
    call->store = NULL;
    ends[store->count++] = store->values.size;
    return job_ok(&call->job);
}

bool row_store_write(RowStore *store, int type, const void *data, size_t size) {
    buffer_append_byte(&store->values, (uint8_t)store->column);
    buffer_append_byte(&store->values, (uint8_t)type);
    buffer_append_varint(&store->values, size);
    buffer_append(&store->values, (Bytes){data, size});
    return job_ok(store->values.job);
}
