/* The rows of a stream, kept for a join that asks for them out of order.
 *
 * While a call has a `store`, the functions of results.h write there instead of to SQLite. */
#ifndef LRUBLOOM_API_GLUE_ROW_STORE_H
#define LRUBLOOM_API_GLUE_ROW_STORE_H

#include "api/glue/table.h"
#include "base/buffer.h"

/* A value is its column, its type, its size as a varint, and its bytes. NULLs are left out. */
typedef struct RowStore {
    Buffer values;
    uint64_t *ends; /* of each row's values */
    size_t count, capacity;
    int column; /* being written */
} RowStore;

/* A type beside SQLite's own: text with the JSON subtype. */
enum { STORED_JSON = 'J' };

/* Keeps the stream's current row, which is the next after those kept. */
bool row_store_append(RowStore *store, Call *call, const TableFunction *function, void *state,
                      int column_count);

/* For results.h. A number's bytes are those of an int64_t or a double. */
bool row_store_write(RowStore *store, int type, const void *data, size_t size);

typedef struct StoredValue {
    int type;
    Bytes bytes;
} StoredValue;

StoredValue row_store_read(const RowStore *store, uint64_t row, int column);

#endif
