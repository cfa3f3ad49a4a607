#include "source/formats/chosen.h"

#include "base/memory.h"
#include "source/cells.h"
#include "source/formats/log.h"

Chosen *chosen_create(Reader *reader, bool has_defaults) {
    Input *input = reader->input;
    const Description *description = reader->options.description;
    Chosen *chosen = memory_allocate(input->job, 1, sizeof *chosen);
    if (!chosen)
        return NULL;
    chosen->key.job = input->job;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const Choice *choice = &description->choices[role];
        if (has_defaults && choice->count == 0 && reader_need(reader, role) != NEED_IGNORED)
            chosen->columns[chosen->count++] =
                (ChosenColumn){role_name(role), role, .is_optional = true};
        for (size_t i = 0; i < choice->count; i++) {
            if (!choice->columns[i].name) {
                job_record_error(input->job,
                                 "%s is read as %s, whose columns have no positions; put a name in "
                                 "%s, or give the format 'csv' and a separator",
                                 input->name.text, reader->format->name,
                                 description_option(description, role));
                return NULL;
            }
            chosen->columns[chosen->count++] = (ChosenColumn){choice->columns[i].name, role};
        }
    }
    return chosen;
}

/* The first `count` columns are the key's. A line with none of them is some other logger's. */
static LineKind apply_key(Reader *reader, Chosen *chosen, const Bytes *cells, size_t count) {
    Bytes key = cells[0];
    if (count > 1) {
        chosen->key.size = 0;
        for (size_t i = 0; i < count; i++) {
            if (i > 0)
                buffer_append_byte(&chosen->key, '\t');
            buffer_append(&chosen->key, cells[i]);
        }
        key = buffer_bytes(&chosen->key);
    }
    if (!job_ok(chosen->key.job) || (key.size > KEY_SIZE_MAX && !log_refuse_long_key(reader)))
        return LINE_FAILED;
    reader->access.key = key;
    return key.size >= count ? LINE_ROW : LINE_ASIDE;
}

static void clear_role(Access *access, Role role) {
    Access blank = access_blank();
    switch (role) {
    case ROLE_SIZE: access->size = blank.size; break;
    case ROLE_TIME: access->time = blank.time; break;
    case ROLE_TTL: access->ttl = blank.ttl; break;
    case ROLE_COST: access->cost = blank.cost; break;
    case ROLE_REPEATS: access->repeats = blank.repeats; break;
    default: break;
    }
}

/* A size or a time that makes no sense is a fault only if it was asked for. */
static bool may_lack(const Reader *reader, const ChosenColumn *column) {
    return column->is_optional && column->role <= ROLE_TIME &&
           reader_need(reader, column->role) != NEED_REQUIRED;
}

static bool apply_cell(Reader *reader, const ChosenColumn *column, Bytes cell) {
    Access *access = &reader->access;
    if (cell.size > 0 && !cell_read(reader->options.description, column->role, cell, access) &&
        !may_lack(reader, column))
        return text_fail(reader->input, reader->input->line, "%s",
                         cell_refusal(column->role, cell).text);
    return column->role != ROLE_REPEATS || reader_set_count(reader, max_u64(access->repeats, 1));
}

LineKind chosen_apply(Reader *reader, Chosen *chosen, const Bytes *cells, bool has_row) {
    size_t key_count = 0;
    chosen->has_applied = true;
    for (size_t i = 0; i < chosen->count; i++) {
        ChosenColumn *column = &chosen->columns[i];
        column->was_found |= cells[i].data || (has_row && column->is_optional);
        if (!has_row || !column->is_optional) {
            key_count += column->role == ROLE_KEY;
            clear_role(&reader->access, column->role);
        }
    }
    LineKind kind = key_count > 0 ? apply_key(reader, chosen, cells, key_count) : LINE_ROW;
    for (size_t i = key_count; i < chosen->count && kind == LINE_ROW; i++) {
        const ChosenColumn *column = &chosen->columns[i];
        if ((!has_row || !column->is_optional) && !apply_cell(reader, column, cells[i]))
            return LINE_FAILED;
    }
    return kind == LINE_ROW && reader->access.repeats == 0 ? LINE_NO_REQUEST : kind;
}

LineKind chosen_apply_fields(Reader *reader, Chosen *chosen) {
    if (!reader_list_fields(reader))
        return LINE_FAILED;
    Bytes cells[CHOSEN_MAX] = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        const Field *field = fields_find(&reader->fields, chosen->columns[i].name);
        if (field)
            cells[i] = field->value;
    }
    return chosen_apply(reader, chosen, cells, true);
}

const ChosenColumn *chosen_find_missing(const Chosen *chosen) {
    for (const ChosenColumn *column = chosen->columns; column < chosen->columns + chosen->count;
         column++)
        if (!column->was_found && (!column->is_optional || column->role == ROLE_KEY))
            return column;
    return NULL;
}

bool chosen_check_found(Reader *reader) {
    const ChosenColumn *missing = chosen_find_missing(reader->chosen);
    return !missing || !reader->chosen->has_applied || reader->input->is_slice ||
           job_fail(reader->input->job,
                    "no line of %s, read as %s, has a column called %s; put the right name in %s",
                    reader->input->name.text, reader->format->name,
                    bytes_quote(bytes_of_text(missing->name)).text,
                    description_option(reader->options.description, missing->role));
}
