/* C values as a call's result. Each returns what the function should: true, unless it failed.
 * A function that sets no result gives NULL. */
#ifndef LRUBLOOM_API_GLUE_RESULTS_H
#define LRUBLOOM_API_GLUE_RESULTS_H

#include "api/glue/table.h"
#include "base/buffer.h"

/* The rows of a stream, kept for a join that asks for them out of order. While a call has a
 * `store`, its results go there instead of to SQLite.
 *
 * A value is its column, its type, its size as a varint, and its bytes. NULLs are left out. */
typedef struct RowStore {
    Buffer values;
    uint64_t *ends; /* of each row's values */
    size_t count, capacity;
    int column; /* being written */
} RowStore;

/* Keeps the stream's current row, which is the next after those kept. */
bool row_store_append(RowStore *store, Call *call, const TableFunction *function, void *state,
                      int column_count);

/* A number's bytes are those of an int64_t or a double. */
bool row_store_write(RowStore *store, int type, const void *data, size_t size);

static inline bool result_integer(Call *call, int64_t integer) {
    if (call->store)
        return row_store_write(call->store, SQLITE_INTEGER, &integer, sizeof integer);
    sqlite3_result_int64(call->context, integer);
    return true;
}

static inline bool result_count(Call *call, uint64_t count) {
    return result_integer(call, (int64_t)min_u64(count, INT64_MAX));
}

static inline bool result_real(Call *call, double real) {
    if (call->store)
        return row_store_write(call->store, SQLITE_FLOAT, &real, sizeof real);
    sqlite3_result_double(call->context, real);
    return true;
}

/* A rate over nothing is NULL. */
static inline bool result_rate(Call *call, uint64_t part, uint64_t whole) {
    return whole == 0 || result_real(call, (double)part / (double)whole);
}

/* Not for the column of a stream, whose rows may have to be stored. */
bool result_value(Call *call, sqlite3_value *value);

/* One value of a row that was kept. */
bool result_stored(Call *call, const RowStore *store, uint64_t row, int column);

/* These copy their bytes. */
bool result_text(Call *call, Bytes text);
bool result_blob(Call *call, Bytes blob);
bool result_key(Call *call, Bytes key, bool is_blob);

/* Text that SQLite's JSON functions will nest rather than quote. Fails if an append did. */
bool result_json(Call *call, const Buffer *json);
bool result_json_text(Call *call, Bytes json);

/* Gives SQLite a block of the job's memory without copying it. */
bool result_blob_handed_over(Call *call, void *block, size_t size);

/* Fails if SQLite could not hold a value of this size. Ask before building a large one. */
bool result_check_size(Call *call, uint64_t size);

#endif
