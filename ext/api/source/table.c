#include "api/source/table.h"

#include "base/memory.h"
#include "trace/dictionary.h"

#include <inttypes.h>

static const char *list_columns(Job *job, const Query *query) {
    Buffer names = {.job = job};
    for (int i = 0; i < sqlite3_column_count(query->statement); i++) {
        buffer_append_text(&names, i > 0 ? ", " : "");
        buffer_append_printable(&names, bytes_of_text(sqlite3_column_name(query->statement, i)));
    }
    return buffer_text(&names);
}

static bool refuse_columns(const Source *source, PickFault fault) {
    Job *job = &source->query->call->job;
    const char *names = list_columns(job, source->query);
    const char *role = role_name(fault.role);
    if (!fault.column.name)
        return job_fail(job,
                        "%s has no column %" PRIu64 ", only %s; change the description's \"%s\"",
                        source->subject, fault.column.position, names, role);
    Quoted name = bytes_quote(bytes_of_text(fault.column.name));
    if (fault.is_ambiguous)
        return job_fail(job, "%s has two columns called %s; rename one", source->subject,
                        name.text);
    if (source->description.style == STYLE_DESCRIBED)
        return job_fail(job,
                        "%s has no column called %s, only %s; put the right name in the "
                        "description's \"%s\"",
                        source->subject, name.text, names, role);
    const char *purpose = fault.role == ROLE_SIZE   ? " for a capacity in bytes"
                          : fault.role == ROLE_TIME ? " for the ttl"
                                                    : "";
    return job_fail(job,
                    "%s has no column called %s%s, only %s; name it in a query such as "
                    "'SELECT ... AS %s FROM ... ORDER BY rowid'",
                    source->subject, role, purpose, names, role);
}

bool source_columns_find(const Source *source, Needs needs, SourceColumns *columns) {
    Job *job = &source->query->call->job;
    const Description *description = &source->description;
    *columns = (SourceColumns){.job = job,
                               .subject = source->subject,
                               .picks = {description, description->style != STYLE_DESCRIBED, needs},
                               .access = access_blank(),
                               .joined_key = {.job = job}};
    size_t width = (size_t)sqlite3_column_count(source->query->statement);
    Bytes *names = memory_allocate(job, width, sizeof *names);
    if (!names)
        return false;
    for (size_t i = 0; i < width; i++) {
        const char *name = sqlite3_column_name(source->query->statement, (int)i);
        if (!name)
            return job_out_of_memory(job);
        names[i] = bytes_of_text(name);
    }
    if (width == 1 && !description->choices[ROLE_KEY].columns[0].name)
        names[0] = bytes_of_text(role_name(ROLE_KEY));
    PickFault fault;
    return picks_find(&columns->picks, (Header){names, width}, &fault) ||
           refuse_columns(source, fault);
}

/* A NULL part is empty, and a key of nothing but NULLs is NULL. */
bool source_columns_join_key(SourceColumns *columns, sqlite3_value **values) {
    Key *key = &columns->key;
    key->is_null = true;
    key->is_blob = false;
    columns->joined_key.size = 0;
    for (size_t i = 0; i < columns->picks.key_count; i++) {
        Key part;
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): key_count is at most count */
        if (!value_key(columns->job, values[i], &part))
            return false;
        key->is_null &= part.is_null;
        key->is_blob |= part.is_blob;
        key_append_part(&columns->joined_key, i, part.bytes);
    }
    key->bytes = buffer_bytes(&columns->joined_key);
    return key_check_joined(&columns->joined_key);
}

static bool refuse_value(const SourceColumns *columns, const Pick *pick, sqlite3_value *value) {
    const Picks *picks = &columns->picks;
    if (picks->is_plain)
        return job_fail(
            columns->job, "row %" PRIu64 " of %s has %s for its %s, which must be %s from 0 up",
            columns->rows, columns->subject, value_quote(value).text, role_name(pick->role),
            pick->role == ROLE_SIZE ? "a whole number of bytes" : "a number of seconds");
    return job_fail(columns->job, "row %" PRIu64 " of %s has %s for its %s; %s", columns->rows,
                    columns->subject, value_quote(value).text, role_name(pick->role),
                    picks_remedy(picks, pick).text);
}

/* An op is a word even if it is written as a number. `digits` may come to hold the text. */
static bool cell_of_value(Job *job, sqlite3_value *value, Role role, NumberText *digits,
                          Cell *cell) {
    int type = sqlite3_value_type(value);
    *cell = (Cell){0};
    if (role != ROLE_OP && type == SQLITE_INTEGER) {
        cell->is_number = true;
        cell->number = number_of_integer(sqlite3_value_int64(value));
    } else if (type == SQLITE_TEXT) {
        Bytes text = value_bytes(value);
        if (!text.data)
            return job_out_of_memory(job);
        cell_of_text(text_trim(text), cell);
    } else if (type == SQLITE_BLOB) {
        cell->text = bytes_of_text("a BLOB");
    } else if (type != SQLITE_NULL) {
        cell->is_number = role != ROLE_OP && value_number(value, &cell->number);
        if (!cell->is_number)
            cell->text = value_key_bytes(job, value, type, digits);
    }
    return true;
}

bool source_columns_read_values(SourceColumns *columns, sqlite3_value **values) {
    const Picks *picks = &columns->picks;
    columns->access.size = ABSENT;
    for (size_t i = picks->key_count; i < picks->count; i++) {
        const Pick *pick = &picks->items[i];
        NumberText digits;
        Cell cell;
        if (!cell_of_value(columns->job, values[i], pick->role, &digits, &cell))
            return false;
        if (!picks_store(picks, pick, &cell, &columns->access))
            return refuse_value(columns, pick, values[i]);
    }
    uint64_t budget = columns->job->host->memory;
    return columns->access.repeats <= 1 || columns->access.repeats <= budget / sizeof(KeyId) ||
           job_fail(columns->job,
                    "row %" PRIu64 " of %s stands for %" PRIu64 " requests, too many for the "
                    "memory budget; if that is meant, raise it with lrubloom_config('memory', "
                    "bytes), and if count is no such column, add \"count\": null",
                    columns->rows, columns->subject, columns->access.repeats);
}

/* SQLite calls these values unprotected, but the outer statement holds the connection's mutex. */
bool source_columns_read_row(SourceColumns *columns, const Query *query) {
    sqlite3_value *values[PICKS_MAX];
    size_t i = 0;
    do
        values[i] = sqlite3_column_value(query->statement, (int)columns->picks.items[i].index);
    while (++i < columns->picks.count);
    return source_columns_read(columns, values);
}
