/*   SELECT n, key, size, time, op FROM trace_rows('file:access.log');
 *   SELECT key, fields ->> 'status' FROM trace_rows('{"file": "access.log*", "drop_query": true}');
 *   SELECT path, format, copy_of FROM trace_files('file:access.log*');
 */
#include "api/families.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/source.h"
#include "source/file_set.h"
#include "source/load.h"
#include "trace/packed/packed.h"

enum { N, KEY, SIZE, TIME, OP, TTL, COST, FIELDS };

/* The rows come from one of `trace`, `files` and `table`. */
typedef struct Cursor {
    Source source;
    Trace trace;
    FileSet files;
    Reader *table;

    Access access;
    Buffer key, json;
} Cursor;

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Cursor *cursor = state;
    Source *source = &cursor->source;
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL};
    ReadOptions options = {&source->description, needs, .wants_fields = true};
    cursor->key = cursor->json = (Buffer){.job = &call->job};
    if (!source_find(call, 0, source))
        return false;
    if (source->packed.data)
        return packed_read(&call->job, source->packed, needs, &cursor->trace);
    if (!source->table.query)
        return file_set_open(&call->job, options, &cursor->files);
    cursor->table = source_table_open(&source->table, options);
    return cursor->table != NULL;
}

/* NULL for a packed trace. */
static Reader *current_reader(const Cursor *cursor) {
    return cursor->table ? cursor->table : cursor->files.reader;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    Cursor *cursor = state;
    if (cursor->source.packed.data) {
        *has_row = row < cursor->trace.count;
        if (*has_row)
            cursor->access = trace_access_at(&cursor->trace, (uint32_t)row);
        return true;
    }
    const Description *description = &cursor->source.description;
    for (uint64_t dropped = 0; job_step(&call->job, dropped); dropped++) {
        if (!(cursor->table ? reader_next(cursor->table, has_row)
                            : file_set_next(&cursor->files, has_row)))
            return false;
        if (!*has_row)
            return true;
        cursor->access = current_reader(cursor)->access;
        if (!access_refine(description, &cursor->access, &cursor->key))
            return false;
        if (sampling_keeps(&description->sample, cursor->access.key))
            return true;
    }
    return false;
}

static bool result_fields(Call *call, Reader *reader, Buffer *json) {
    json->size = 0;
    if (!reader)
        buffer_append_text(json, "{}");
    else if (!reader_write_fields(reader, json))
        return job_advance(&call->job, 0); /* which takes on the reader's failure */
    return result_json(call, json);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    Cursor *cursor = state;
    const Access *access = &cursor->access;
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_key(call, access->key, access->is_blob);
    case SIZE: return result_size(call, access->size);
    case TIME: return result_time(call, access->time);
    case OP: return result_text(call, bytes_of_text(op_name(access->op)));
    case TTL: return access->ttl <= 0 || result_time(call, access->ttl);
    case COST: return result_time(call, access->cost);
    default: return result_fields(call, current_reader(cursor), &cursor->json);
    }
}

static const TableFunction rows_function = {
    {"trace_rows", {"source"}, 1},
    {"n INTEGER", "key", "size INTEGER", "time NUMERIC", "op TEXT", "ttl NUMERIC", "cost NUMERIC",
     "fields TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Cursor),
    .start = start,
    .next = next,
    .column = column,
};

static bool start_files(Call *call, void *state, uint64_t *rows) {
    bool is_open = start(call, state, rows);
    *rows = ((const Cursor *)state)->files.count;
    return is_open;
}

static bool file_column(Call *call, void *state, uint64_t row, int index) {
    const SourceFile *file = &((const Cursor *)state)->files.files[row];
    const char *texts[] = {file->path, file->format ? file->format->name : NULL, file->original};
    if (index == N)
        return result_count(call, row + 1);
    return !texts[index - 1] || result_text(call, bytes_of_text(texts[index - 1]));
}

static const TableFunction files_function = {
    {"trace_files", {"source"}, 1},
    {"n INTEGER", "path TEXT", "format TEXT", "copy_of TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Cursor),
    .start = start_files,
    .column = file_column,
};

int register_trace_rows(Connection *connection) {
    int code = table_register(connection, &rows_function);
    return code == SQLITE_OK ? table_register(connection, &files_function) : code;
}
