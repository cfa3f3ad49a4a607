#include "api/glue/results.h"

#include "api/glue/arguments.h"
#include "base/memory.h"

#include <inttypes.h>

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

bool result_stored(Call *call, StoredValue value) {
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
