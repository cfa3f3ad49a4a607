#include "api/live/value.h"

#include "api/glue/results.h"

bool live_row_read(Job *job, sqlite3_value *key, sqlite3_value *value, LiveRow *row) {
    if (!value_key(job, key, &row->key))
        return false;
    LiveItem *item = &row->item;
    *item = (LiveItem){.key = row->key.bytes,
                       .value = {(const uint8_t *)&row->scalar, sizeof row->scalar},
                       .is_blob_key = row->key.is_blob,
                       .value_type = (uint8_t)sqlite3_value_type(value)};
    switch (item->value_type) {
    case SQLITE_INTEGER: row->scalar.integer = sqlite3_value_int64(value); break;
    case SQLITE_FLOAT: row->scalar.real = sqlite3_value_double(value); break;
    case SQLITE_NULL: item->value.size = 0; break;
    default: item->value = value_bytes(value);
    }
    return item->value.data || job_out_of_memory(job);
}

static Scalar scalar_of(Bytes value) {
    Scalar scalar;
    memcpy(&scalar, value.data, sizeof scalar);
    return scalar;
}

bool result_entry_value(Call *call, const LiveEntry *entry) {
    Bytes value = entry_item(entry).value;
    switch (entry->value_type) {
    case SQLITE_INTEGER: return result_integer(call, scalar_of(value).integer);
    case SQLITE_FLOAT: return result_real(call, scalar_of(value).real);
    case SQLITE_TEXT: return result_text(call, value);
    case SQLITE_BLOB: return result_blob(call, value);
    default: return true;
    }
}
