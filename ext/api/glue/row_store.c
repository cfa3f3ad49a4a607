#include "api/glue/row_store.h"

#include "base/memory.h"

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

StoredValue row_store_read(const RowStore *store, uint64_t row, int column) {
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
