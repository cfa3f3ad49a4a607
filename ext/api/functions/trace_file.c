/*   SELECT n, key FROM trace_file('web.txt.gz');
 *   SELECT key, size, time, fields ->> 2 AS op FROM trace_file('disk.csv', 'lbn');
 *   SELECT key FROM trace_file('/dev/stdin') WHERE format = 'lirs';
 */
#include "api/families.h"
#include "api/glue/table.h"
#include "api/source/access_values.h"
#include "trace/file.h"

enum { PATH, FIRST_COLUMN_CHOICE, FORMAT = FIRST_COLUMN_CHOICE + ROLE_COUNT };
enum { N, KEY, SIZE, TIME, FIELDS };

typedef struct Pass {
    Reader *reader;
    Buffer json;
} Pass;

static bool argument_column(Call *call, int index, Column *column) {
    if (!argument_given(call, index))
        return true;
    Number number;
    if (value_number(call->argv[index], &number)) {
        column->position = number.is_whole && number.integer > 0 ? (uint64_t)number.integer : 0;
    } else {
        if (!argument_text(call, index, &column->name))
            return false;
        if (bytes_trim(bytes_of_text(column->name)).size == 0)
            column->name = NULL;
    }
    return column_is_chosen(*column) ||
           argument_refuse(call, index, "a column's name or its position from 1");
}

static bool argument_format(Call *call, const Format **format) {
    const char *names[FORMAT_COUNT];
    for (int i = 0; i < FORMAT_COUNT; i++)
        names[i] = trace_formats[i]->name;
    int choice = -1;
    if (!argument_choice(call, FORMAT, names, FORMAT_COUNT, &choice))
        return false;
    *format = choice < 0 ? NULL : trace_formats[choice];
    return true;
}

static bool start(Call *call, void *state, uint64_t *rows) {
    (void)rows;
    Pass *pass = state;
    const char *path = NULL;
    const Format *format;
    ReadOptions options = {.needs = {NEED_OPTIONAL, NEED_OPTIONAL}};
    if (!argument_text(call, PATH, &path) || !argument_format(call, &format))
        return false;
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!argument_column(call, FIRST_COLUMN_CHOICE + role, &options.columns[role]))
            return false;
    pass->json = (Buffer){.job = &call->job};
    pass->reader = trace_file_open(&call->job, path, format, options);
    return pass->reader != NULL;
}

static bool next(Call *call, void *state, uint64_t row, bool *has_row) {
    (void)call, (void)row;
    return trace_file_next(((Pass *)state)->reader, has_row);
}

static void append_json_string(Buffer *json, Bytes text) {
    buffer_append_byte(json, '"');
    size_t plain = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_append(json, (Bytes){text.data + plain, i - plain});
        buffer_printf(json, byte < ' ' ? "\\u%04x" : "\\%c", byte);
        plain = i + 1;
    }
    buffer_append(json, bytes_after(text, plain));
    buffer_append_byte(json, '"');
}

static bool result_fields(Call *call, const Reader *reader, Buffer *json) {
    json->size = 0;
    for (size_t i = 0; i < reader->cell_count; i++) {
        buffer_append_byte(json, i == 0 ? '[' : ',');
        append_json_string(json, reader->cells[i]);
    }
    buffer_append_byte(json, ']');
    return result_json(call, json);
}

static bool column(Call *call, void *state, uint64_t row, int index) {
    Pass *pass = state;
    const Access *access = &pass->reader->access;
    switch (index) {
    case N: return result_count(call, row + 1);
    case KEY: return result_text(call, access->key);
    case SIZE: return result_size(call, access->size);
    case TIME: return result_time(call, access->time);
    default: return !pass->reader->cells || result_fields(call, pass->reader, &pass->json);
    }
}

static const TableFunction function = {
    {"trace_file", {"path", "key_column", "size_column", "time_column", "format"}, 1},
    {"n INTEGER", "key TEXT", "size INTEGER", "time NUMERIC", "fields TEXT"},
    .is_ordered = true,
    .state_size = sizeof(Pass),
    .start = start,
    .next = next,
    .column = column,
};

int register_trace_file(Connection *connection) {
    return table_register(connection, &function);
}
