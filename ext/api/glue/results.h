/* C values as a call's result. Each returns what the function should: true, unless it failed.
 * A function that sets no result gives NULL. */
#ifndef LRUBLOOM_API_GLUE_RESULTS_H
#define LRUBLOOM_API_GLUE_RESULTS_H

#include "api/glue/row_store.h"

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
bool result_stored(Call *call, StoredValue value);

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
