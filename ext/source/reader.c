#include "source/reader.h"

#include "base/memory.h"
#include "source/columns.h"
#include "source/formats/web/layout.h"
#include "source/recognition.h"
#include "source/slices.h"

/* In a format without columns, a role can be chosen only by its own name, which changes nothing. */
static bool check_fixed_column(const Reader *reader, Role role) {
    const Input *input = reader->input;
    const Format *format = reader->format;
    const Description *description = reader->options.description;
    const Choice *choice = &description->choices[role];
    const char *name = choice->count == 1 ? choice->columns[0].name : NULL;
    bool exists =
        role == ROLE_KEY || (role <= ROLE_TIME && format->content == CONTENT_KEYS_SIZES_TIMES);
    bool is_default = name && bytes_match(bytes_of_text(name), role_name(role));
    if (choice->count > 0 && !(exists && is_default))
        return job_fail(input->job,
                        "%s is read as %s, which has no columns to choose from; give the "
                        "format 'csv', or leave out %s",
                        input->name.text, format->name, reader_option(reader, role));
    return exists || reader_need(reader, role) != NEED_REQUIRED ||
           job_fail(input->job,
                    "this needs a %s for each access, but %s is read as %s, which has none; use a "
                    "CSV file with a column called %s",
                    role_name(role), input->name.text, format->name, role_name(role));
}

/* Format.next for a log, some of whose fields the user has chosen as columns. */
static bool next_with_columns(Reader *reader, bool *found) {
    for (;;) {
        if (!reader->format->next(reader, found))
            return false;
        if (!*found)
            return columns_check_found(reader);
        if (!reader_list_fields(reader))
            return false;
        Bytes cells[BOUND_COLUMNS_MAX] = {0};
        for (size_t i = 0; i < reader->columns->count; i++) {
            const Field *field = fields_find(&reader->fields, reader->columns->items[i].name);
            cells[i] = field ? field->value : cells[i];
        }
        LineKind kind = columns_read_line(reader, cells);
        if (kind == LINE_ROW || kind == LINE_FAILED)
            return kind == LINE_ROW;
        reader->repeats = 0;
        reader->tally.skipped++;
    }
}

/* Refuses a unit that the format would ignore. */
static bool check_units(const Reader *reader) {
    const Description *description = reader->options.description;
    const Format *format = reader->format;
    bool has_own_sizes = format->content != CONTENT_COLUMNS && format->content != CONTENT_KEYS &&
                         description->choices[ROLE_SIZE].count == 0;
    const char *member =
        has_own_sizes && description->size_unit > 1 ? "size_unit"
        : format->content == CONTENT_KEYS_SIZES_TIMES && description->time_unit > TIME_UNIT_S
            ? "time_unit"
            : NULL;
    return !member || job_fail(reader->input->job,
                               "%s is read as %s, which has its own units; leave out %s, or "
                               "convert in a query over trace_rows",
                               reader->input->name.text, format->name, member);
}

static bool prepare_columns(Reader *reader) {
    const Description *description = reader->options.description;
    Content content = reader->format->content;
    if (content == CONTENT_FIELDS && description_chooses_columns(description)) {
        reader->next = next_with_columns;
        return columns_choose(reader, false);
    }
    /* A log that has just been rotated is empty, and lacks nothing. */
    bool is_empty = reader->input->has_ended && reader->input->window.unread.size == 0;
    if (content >= CONTENT_FIELDS || (is_empty && !description->is_raw))
        return true;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!check_fixed_column(reader, role))
            return false;
    return true;
}

static Reader *start_reader(Input *input, const Format *format, ReadOptions options,
                            const Reader *parent) {
    Job *job = input->job;
    Reader *reader = memory_allocate(job, 1, sizeof *reader);
    void *state = reader ? memory_allocate(job, 1, format->state_size) : NULL;
    if (!state)
        return NULL;
    *reader = (Reader){input, format, options, format->next, state, access_blank()};
    reader->fields.job = job;
    reader->parent = parent;
    bool is_ready =
        check_units(reader) && prepare_columns(reader) && (!format->start || format->start(reader));
    return is_ready ? reader : NULL;
}

Reader *reader_open(Job *job, const char *path, const Format *format, ReadOptions options) {
    Bytes name = bytes_of_text(path);
    Input *input = input_open(job, path, codec_take_ending(&name));
    const char *log_format = options.description->log_format;
    if (log_format && !web_is_mapping(log_format))
        format = &format_log_format;
    if (!input || (format && !format->is_binary && !text_start(input)))
        return NULL;
    if (!format)
        format = recognise_format(input, name, options.description);
    Reader *reader = format ? start_reader(input, format, options, NULL) : NULL;
    return reader && slices_attach(reader, start_reader) ? reader : NULL;
}

Reader *reader_open_stream(Job *job, Quoted name, const Format *format, ReadOptions options) {
    Input *input = memory_allocate(job, 1, sizeof *input);
    if (!input)
        return NULL;
    *input = (Input){job, name, .has_ended = true};
    return start_reader(input, format, options, NULL);
}

bool reader_write_fields(Reader *reader, Buffer *json) {
    if (!reader_list_fields(reader))
        return false;
    fields_write(&reader->fields, json);
    return job_ok(json->job);
}
