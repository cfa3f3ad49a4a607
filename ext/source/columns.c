#include "source/columns.h"

#include "base/memory.h"
#include "text/mask.h"

#include <inttypes.h>
#include <stdio.h>

/* Binding */

bool columns_choose(Reader *reader, bool adds_defaults) {
    const Description *description = reader->options.description;
    Columns *columns = reader->columns = memory_allocate(reader->input->job, 1, sizeof *columns);
    if (!columns)
        return false;
    columns->key.job = reader->input->job;
    columns->is_raw = description->is_raw && !reader->format->is_log;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const Choice *choice = &description->choices[role];
        BoundColumn column = {role, reader_need(reader, role), role_name(role), .is_default = true};
        if (adds_defaults && choice->count == 0 && !choice->is_left_out &&
            !(columns->is_raw && role > ROLE_TIME))
            columns->items[columns->count++] = column;
        for (const Column *chosen = choice->columns; chosen < choice->columns + choice->count;
             chosen++) {
            if (!chosen->name && reader->format->is_log)
                return job_fail(reader->input->job,
                                "%s is read as %s, whose columns have no positions; put a name in "
                                "%s, or give the format 'csv' and a separator",
                                reader->input->name.text, reader->format->name,
                                reader_option(reader, role));
            columns->items[columns->count++] = (BoundColumn){
                role, column.need, chosen->name, min_size(chosen->position - 1, SIZE_MAX / 2)};
        }
        if (role == ROLE_KEY)
            columns->key_count = columns->count;
    }
    return true;
}

size_t column_names_find(const ColumnNames *header, const char *name, size_t start) {
    for (size_t i = start; header->names && i < header->count; i++)
        if (bytes_match(header->names[i], name))
            return i;
    return header->count;
}

static bool locate_column(Reader *reader, const ColumnNames *header, BoundColumn *column) {
    Input *input = reader->input;
    const char *option = reader_option(reader, column->role);
    if (!column->name)
        return column->index < header->count ||
               text_fail(input, header->line, "has no column %zu: %s; change %s%s",
                         column->index + 1, header->listing, option, header->hint);
    Quoted name = bytes_quote(bytes_of_text(column->name));
    column->index = column_names_find(header, column->name, 0);
    if (column->is_default && column->need == NEED_IGNORED)
        return true;
    if (column_names_find(header, column->name, column->index + 1) < header->count)
        return text_fail(input, header->line,
                         "has two columns called %s; rename one, or choose it by position",
                         name.text);
    bool must_exist = !column->is_default || column->need == NEED_REQUIRED ||
                      (column->role == ROLE_OP && reader->options.description->op_count > 0);
    return column->index < header->count || !must_exist ||
           text_fail(input, header->line, "has no column called %s: %s; put the right name in %s%s",
                     name.text, header->listing, option, header->hint);
}

bool columns_locate(Reader *reader, const ColumnNames *header) {
    Columns *columns = reader->columns;
    memset(columns->first_index, 0xff, sizeof columns->first_index);
    size_t kept = 0;
    for (BoundColumn *column = columns->items; column < columns->items + columns->count; column++) {
        if (!locate_column(reader, header, column))
            return false;
        if (column->index == header->count)
            continue;
        if (columns->first_index[column->role] == SIZE_MAX)
            columns->first_index[column->role] = column->index;
        if (column->need != NEED_IGNORED)
            columns->items[kept++] = *column;
    }
    columns->count = kept;
    return true;
}

/* Reading cells */

bool columns_join_key(Reader *reader, const Bytes *parts) {
    Buffer *key = &reader->columns->key;
    key->size = 0;
    for (size_t i = 0; i < reader->columns->key_count; i++) {
        if (i > 0)
            buffer_append_byte(key, '\t');
        buffer_append(key, parts[i]);
    }
    reader->access.key = buffer_bytes(key);
    return job_ok(key->job) && reader_check_key(reader);
}

static bool refuse_cell(Reader *reader, const BoundColumn *column, uint64_t line, Quoted cell) {
    Job *job = reader->input->job;
    const char *role = role_name(column->role);
    const char *remedy = cell_remedy(job, column->role);
    if (column->need == NEED_REQUIRED || column->role == ROLE_OP)
        return text_fail(reader->input, line, "has the %s %s; %s", role, cell.text, remedy);
    return text_fail(reader->input, line,
                     "has the %s %s; %s, or leave the column out with \"%s\": null in %s", role,
                     cell.text, remedy, role, job_remedy(job, "a description", "--describe"));
}

static bool store_bad_cell(Reader *reader, BoundColumn *column, const Cell *cell) {
    const Description *description = reader->options.description;
    bool has_unit = (column->role == ROLE_SIZE && description->size_unit) ||
                    (column->role == ROLE_TIME && description->time_unit);
    bool may_be_another = column->is_default && column->need != NEED_REQUIRED && !has_unit &&
                          column->role != ROLE_OP && !reader->input->is_slice;
    /* The lines of a log may come from several loggers, each with its own "size" and "time". */
    bool is_forgiven = column->need != NEED_REQUIRED && column->role <= ROLE_TIME &&
                       (reader->columns->is_raw || (column->is_default && reader->format->is_log));
    if (is_forgiven || (may_be_another && column->bad_line > 0))
        return true;
    NumberText digits = number_format(cell->number.real);
    if (cell->is_number && cell->number.is_whole)
        snprintf(digits.text, sizeof digits.text, "%" PRId64, cell->number.integer);
    Quoted shown =
        cell->is_number ? bytes_quote(bytes_of_text(digits.text)) : mask_quote_line(cell->text);
    if (!may_be_another || column->has_value)
        return refuse_cell(reader, column, reader->input->line, shown);
    column->bad_line = reader->input->line;
    column->bad_cell = shown;
    reader->caveats.unused_column = role_name(column->role);
    return true;
}

/* After a column's first good value, says which later ones columns_store_quickly() may take. */
static int64_t verbatim_limit(const Reader *reader, Role role) {
    const Description *description = reader->options.description;
    if (role == ROLE_SIZE)
        return description->size_unit <= 1 && description->choices[role].count <= 1 ? INT64_MAX : 0;
    if (role != ROLE_TIME || description->time_unit > TIME_UNIT_S)
        return 0;
    bool is_settled = description->time_unit == TIME_UNIT_S || reader->columns->is_raw ||
                      reader->undated_times > UNDATED_TIMES_MAX;
    return is_settled ? INT64_MAX : reader->access.time >= DATED_TIME_MIN ? DATED_TIME_MAX : 0;
}

bool columns_store(Reader *reader, BoundColumn *column, const Cell *cell) {
    bool is_lacking = !cell->is_number && scan_is_lacking(cell->text);
    bool is_date = column->role == ROLE_TIME && !cell->is_number && !is_lacking;
    bool may_lack =
        column->role != ROLE_OP && (column->role != ROLE_TIME || column->need != NEED_REQUIRED);
    if (column->role != ROLE_SIZE)
        cell_clear(&reader->access, column->role);
    if (is_lacking && may_lack)
        return true;
    if ((is_date && reader->columns->is_raw) || !cell_store(reader, column->role, cell))
        return store_bad_cell(reader, column, cell);
    column->has_value = true;
    column->verbatim_below = verbatim_limit(reader, column->role);
    return column->bad_line == 0 || refuse_cell(reader, column, column->bad_line, column->bad_cell);
}

/* Whether the text is like 5,120 or 1,048,576, with this mark between its groups of digits. */
static bool parse_grouped(Bytes text, uint8_t mark, int64_t *integer) {
    Bytes group = scan_take_cell(&text, mark);
    bool is_grouped = text.size > 0 && text.size < 20 && text.size % 4 == 3 && group.size <= 3 &&
                      scan_integer(group, integer) && group.data[0] != '0';
    for (int64_t digits; is_grouped && text.size > 0; *integer = *integer * 1000 + digits) {
        group = scan_take_cell(&text, mark);
        if (group.size != 3 || !scan_integer(group, &digits))
            return false;
    }
    return is_grouped;
}

static bool parse_decimal_comma(Bytes text, Number *number) {
    uint8_t copy[64];
    size_t comma = scan_find(text, ',');
    if (comma == text.size || text.size > sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[comma] = '.';
    return cell_parse_number((Bytes){copy, text.size}, number);
}

/* Where semicolons separate, a comma may mark the decimals. Elsewhere it groups the thousands of a
 * size or a count. A size such as 2.000 may be two or two thousand, and is surely two only where
 * commas separate. */
static void read_marks(Reader *reader, Role role, Cell *cell) {
    uint8_t separator = reader->columns->separator;
    bool must_be_whole = role == ROLE_SIZE || role == ROLE_REPEATS;
    int64_t integer;
    if (must_be_whole && separator && separator != ',' &&
        parse_grouped(cell->text, '.', &integer)) {
        cell->is_number = false;
    } else if (cell->is_number) {
        return;
    } else if (must_be_whole && parse_grouped(cell->text, ',', &integer)) {
        cell->is_number = separator != ';';
        cell->number = number_of_integer(integer);
    } else if (separator == ';') {
        cell->is_number = parse_decimal_comma(cell->text, &cell->number);
        Quoted *ambiguous = &reader->caveats.ambiguous_time;
        if (role == ROLE_TIME && cell->is_number && !ambiguous->text[0] &&
            parse_grouped(cell->text, ',', &integer))
            *ambiguous = bytes_quote(cell->text);
    }
}

bool columns_store_text(Reader *reader, BoundColumn *column, Bytes text) {
    Cell cell = {text};
    if (column->role != ROLE_OP) {
        cell_of_text(text, &cell);
        if (!cell.is_number || reader->columns->separator != ',')
            read_marks(reader, column->role, &cell);
    }
    return columns_store(reader, column, &cell);
}

/* Logs, whose lines need not all have the same fields */

LineKind columns_read_line(Reader *reader, const Bytes *cells) {
    const RoleSet settled = reader->settled_roles;
    Columns *columns = reader->columns;
    Access *access = &reader->access;
    columns->has_rows = true;
    for (size_t i = 0; i < columns->count; i++) {
        BoundColumn *column = &columns->items[i];
        bool is_settled = settled >> column->role & 1;
        column->was_found |= cells[i].data || (is_settled && column->is_default);
        if (!is_settled)
            cell_clear(access, column->role);
    }
    if (columns->key_count > 0 && !(settled & 1U << ROLE_KEY)) {
        access->key = cells[0];
        if (!(columns->key_count > 1 ? columns_join_key(reader, cells) : reader_check_key(reader)))
            return LINE_FAILED;
        if (access->key.size < columns->key_count) /* a line without it is some other logger's */
            return LINE_ASIDE;
    }
    for (size_t i = columns->key_count; i < columns->count; i++) {
        BoundColumn *column = &columns->items[i];
        if (cells[i].size == 0 || settled >> column->role & 1 ||
            (column->is_default && !column->need))
            continue;
        if (!columns_store_text(reader, column, cells[i]) ||
            (column->role == ROLE_REPEATS && !reader_set_count(reader, access->repeats)))
            return LINE_FAILED;
    }
    return access->repeats == 0 ? LINE_NO_REQUEST : LINE_ROW;
}

const BoundColumn *columns_find_missing(const Columns *columns) {
    for (const BoundColumn *column = columns->items; column < columns->items + columns->count;
         column++)
        if (!column->was_found && (!column->is_default || column->role == ROLE_KEY))
            return column;
    return NULL;
}

bool columns_check_found(Reader *reader) {
    const BoundColumn *missing = columns_find_missing(reader->columns);
    return !missing || !reader->columns->has_rows || reader->input->is_slice ||
           job_fail(reader->input->job,
                    "no line of %s, read as %s, has a column called %s; put the right name in %s",
                    reader->input->name.text, reader->format->name,
                    bytes_quote(bytes_of_text(missing->name)).text,
                    reader_option(reader, missing->role));
}
