/*   SELECT n, key, size, time, op FROM trace_rows('file:access.log');
 *   SELECT key, fields ->> 'status' FROM trace_rows('{"file": "access.log*", "drop_query": true}');
 */
#include "api/functions/trace_rows.h"

#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "api/source/table.h"
#include "source/file_set.h"
#include "source/load.h"
#include "trace/packed/packed.h"

#include <math.h>

enum { N, KEY, SIZE, TIME, OP, TTL, COST, FIELDS };

/* The rows come from one of `trace`, `files` and `query`. */
typedef struct Pass {
    Source source;
    Trace trace;
    FileSet files;
    Query *query;
    SourceColumns columns;

    Access access;
    Buffer key, json;
} Pass;

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Pass *pass = state;
    Source *source = &pass->source;
    Needs needs = {NEED_OPTIONAL, NEED_OPTIONAL};
    ReadOptions options = {&source->description, needs, .wants_fields = true};
    pass->key = pass->json = (Buffer){.job = &call->job};
    if (!source_find(call, 0, source))
        return false;
    if (source->packed.data)
        return packed_read(&call->job, source->packed, needs, &pass->trace);
    if (!source->query)
        return file_set_open(&call->job, options, &pass->files);
    if (!source_columns_find(source, needs, &pass->columns))
        return false;
    pass->columns.access.repeats = 0;
    pass->query = !source->rowid
                      ? source->query
                      : query_prepare(call, source->subject,
                                      "SELECT * FROM \"%w\".\"%w\" AS t NOT INDEXED ORDER BY t.%s",
                                      source->schema, source->table, source->rowid);
    return pass->query != NULL;
}

static bool next_of_query(Pass *pass, bool *has_row) {
    Access *access = &pass->columns.access;
    for (*has_row = true; access->repeats == 0;) {
        if (!query_step(pass->query, has_row))
            return false;
        if (!*has_row)
            return true;
        if (!source_columns_read_row(&pass->columns, pass->query))
            return false;
    }
    access->repeats--;
    pass->access = *access;
    return true;
}

static bool next_of_files(Pass *pass, bool *has_row) {
    if (!file_set_next(&pass->files, has_row))
        return false;
    if (*has_row)
        pass->access = pass->files.reader->access;
    return true;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    Pass *pass = state;
    if (pass->source.packed.data) {
        *has_row = row < pass->trace.count;
        if (*has_row)
            pass->access = trace_access_at(&pass->trace, (uint32_t)row);
        return true;
    }
    bool is_plain = pass->query ? pass->columns.picks.is_plain : pass->files.is_plain;
    const Description *description = &pass->source.description;
    for (uint64_t dropped = 0; job_step(&call->job, dropped); dropped++) {
        if (!(pass->query ? next_of_query(pass, has_row) : next_of_files(pass, has_row)) ||
            (*has_row && !access_refine(description, is_plain, &pass->access, &pass->key)))
            return false;
        if (!*has_row || sampling_keeps(&description->sample, pass->access.key))
            return true;
    }
    return false;
}

/* JSON has neither BLOBs, which become hexadecimal text, nor infinities. */
static void append_json_value(Buffer *json, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        buffer_append_text(json, "null");
    } else if (type == SQLITE_INTEGER) {
        buffer_printf(json, "%lld", sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value);
        buffer_append_text(json, isfinite(real) ? number_format(real).text
                                 : real > 0     ? "9e999"
                                                : "-9e999");
    } else {
        Bytes bytes = type == SQLITE_TEXT ? value_bytes(value) : value_blob(value);
        if (!bytes.data) {
            job_out_of_memory(json->job);
        } else if (type == SQLITE_TEXT) {
            buffer_append_json_string(json, bytes);
        } else {
            buffer_append_byte(json, '"');
            for (size_t i = 0; i < bytes.size; i++)
                buffer_printf(json, "%02X", bytes.data[i]);
            buffer_append_byte(json, '"');
        }
    }
}

static void append_json_row(Buffer *json, const Query *query) {
    buffer_append_byte(json, '{');
    for (int i = 0; query && i < sqlite3_column_count(query->statement); i++) {
        const char *name = sqlite3_column_name(query->statement, i);
        if (!name) {
            job_out_of_memory(json->job);
            return;
        }
        buffer_append_text(json, i > 0 ? "," : "");
        buffer_append_json_string(json, bytes_of_text(name));
        buffer_append_byte(json, ':');
        append_json_value(json, sqlite3_column_value(query->statement, i));
    }
    buffer_append_byte(json, '}');
}

static bool result_fields(Call *call, Pass *pass) {
    pass->json.size = 0;
    if (!pass->files.reader)
        append_json_row(&pass->json, pass->query);
    else if (!trace_file_fields(pass->files.reader, &pass->json))
        return job_advance(&call->job, 0); /* which takes on the reader's failure */
    return result_json(call, &pass->json);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    Pass *pass = state;
    const Access *access = &pass->access;
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_key(call, access->key, access->is_blob);
    case SIZE: return result_size(call, access->size);
    case TIME: return result_time(call, access->time);
    case OP: return result_text(call, bytes_of_text(op_name(access->op)));
    case TTL: return access->ttl == 0 || result_time(call, access->ttl);
    case COST: return result_time(call, access->cost);
    default: return result_fields(call, pass);
    }
}

static const TableFunction function = {
    {"trace_rows", {"source"}, 1},
    {"n INTEGER", "key", "size INTEGER", "time NUMERIC", "op TEXT", "ttl NUMERIC", "cost NUMERIC",
     "fields TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Pass),
    .start = start,
    .next = next,
    .column = column,
};

int register_trace_rows(Connection *connection) {
    return table_register(connection, &function);
}
