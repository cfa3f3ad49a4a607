/*   SELECT n, key FROM trace_file('web.txt.gz');
 *   SELECT key, size, time, fields ->> 2 AS op FROM trace_file('disk.csv', 'lbn');
 *   SELECT key FROM trace_file('/dev/stdin') WHERE format = 'lirs';
 */
#include "api/families.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "source/reader.h"

enum { PATH, KEY_COLUMN, SIZE_COLUMN, TIME_COLUMN, FORMAT };
enum { N, KEY, SIZE, TIME, FIELDS };

typedef struct Cursor {
    Description description;
    Reader *reader;
    Buffer json;
} Cursor;

static bool argument_column(Call *call, int index, Choice *choice) {
    if (!argument_given(call, index))
        return true;
    Column *column = &choice->columns[choice->count++];
    Number number;
    if (value_number(call->argv[index], &number)) {
        column->position = number.is_whole && number.integer > 0 ? (uint64_t)number.integer : 0;
    } else {
        if (!argument_text(call, index, &column->name))
            return false;
        if (bytes_trim(bytes_of_text(column->name)).size == 0)
            column->name = NULL;
    }
    return column->name || column->position > 0 ||
           argument_refuse(call, index, "a column's name or its position from 1");
}

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Cursor *cursor = state;
    Description *description = &cursor->description;
    const char *path = NULL;
    if (!argument_text(call, PATH, &path) || !argument_text(call, FORMAT, &description->format))
        return false;
    const Format *format = NULL;
    if (description->format && !(format = trace_format_named(&call->job, description->format)))
        return false;
    description->is_raw = true;
    for (int role = ROLE_KEY; role <= ROLE_TIME; role++)
        if (!argument_column(call, KEY_COLUMN + role, &description->choices[role]))
            return false;
    ReadOptions options = {description, {NEED_OPTIONAL, NEED_OPTIONAL}, .wants_fields = true};
    cursor->json = (Buffer){.job = &call->job};
    cursor->reader = reader_open(&call->job, path, format, options);
    return cursor->reader != NULL;
}

/* Of a log, only the reads are given. */
static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)call, (void)row;
    Reader *reader = ((Cursor *)state)->reader;
    while (reader_next(reader, has_row))
        if (!*has_row || op_is_read(reader->access.op))
            return true;
    return false;
}

static bool result_fields(Call *call, const Reader *reader, Buffer *json) {
    json->size = 0;
    for (size_t i = 0; i < reader->cell_count; i++) {
        buffer_append_byte(json, i == 0 ? '[' : ',');
        buffer_append_json_string(json, reader->cells[i]);
    }
    buffer_append_byte(json, ']');
    return result_json(call, json);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    Cursor *cursor = state;
    const Access *access = &cursor->reader->access;
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_text(call, access->key);
    case SIZE: return result_size(call, access->size);
    case TIME: return result_time(call, access->time);
    default: return !cursor->reader->cells || result_fields(call, cursor->reader, &cursor->json);
    }
}

static const TableFunction function = {
    {"trace_file", {"path", "key_column", "size_column", "time_column", "format"}, 1},
    {"n INTEGER", "key TEXT", "size INTEGER", "time NUMERIC", "fields TEXT"},
    .is_numbered = true,
    .state_size = sizeof(Cursor),
    .start = start,
    .next = next,
    .column = column,
};

int register_trace_file(Connection *connection) {
    return table_register(connection, &function);
}
