#include "trace/file.h"

#include "base/choice.h"
#include "base/memory.h"
#include "trace/formats/chosen.h"
#include "trace/input/text.h"
#include "trace/recognition.h"
#include "trace/slices.h"

const Format *const trace_formats[FORMAT_COUNT] = {
    &format_lines, &format_csv,      &format_tsv,     &format_oracle_general, &format_arc,
    &format_lirs,  &format_combined, &format_w3c,     &format_squid,          &format_alb,
    &format_s3,    &format_jsonl,    &format_monitor, &format_twitter,        &format_cachelib,
};

const Format *trace_format_named(Job *job, const char *name) {
    const char *names[FORMAT_COUNT];
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        names[i] = trace_formats[i]->name;
    int choice;
    if (choice_find(bytes_of_text(name), names, FORMAT_COUNT, &choice))
        return trace_formats[choice];
    choice_refuse(job, "format", bytes_quote(bytes_of_text(name)), names, FORMAT_COUNT);
    return NULL;
}

/* A format without columns has what it has: none can be chosen, except by its default name. */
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
                        input->name.text, format->name, description_option(description, role));
    return exists || reader_need(reader, role) != NEED_REQUIRED ||
           job_fail(input->job,
                    "this needs a %s for each access, but %s is read as %s, which has none; use a "
                    "CSV file with a column called %s",
                    role_name(role), input->name.text, format->name, role_name(role));
}

/* Format.next, for a log some of whose fields are chosen as columns. */
static bool next_with_chosen(Reader *reader, bool *found) {
    for (;;) {
        if (!reader->format->next(reader, found))
            return false;
        if (!*found)
            return chosen_check_found(reader);
        Verdict verdict = chosen_apply_fields(reader, reader->chosen);
        if (verdict == LINE_ROW || verdict == LINE_FAILED)
            return verdict == LINE_ROW;
        reader->repeats = 0;
        reader->tally.skipped++;
    }
}

static bool prepare_columns(Reader *reader) {
    const Description *description = reader->options.description;
    Content content = reader->format->content;
    if (content == CONTENT_FIELDS && description_chooses_columns(description)) {
        reader->next = next_with_chosen;
        reader->chosen = chosen_create(reader, false);
        return reader->chosen != NULL;
    }
    /* A log that has just been rotated is empty, and lacks nothing. */
    bool is_empty = reader->input->has_ended && reader->input->window.unread.size == 0;
    if (content >= CONTENT_FIELDS || (is_empty && description->style == STYLE_DESCRIBED))
        return true;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!check_fixed_column(reader, role))
            return false;
    return true;
}

static const Format *settle_format(Input *input, Bytes name, const Format *given,
                                   const Description *description) {
    if (description->log_format)
        given = &format_log_format;
    if (!given)
        return recognise_format(input, name, description);
    return given->is_binary || text_start(input) ? given : NULL;
}

Reader *trace_file_start(Input *input, const Format *format, ReadOptions options) {
    Job *job = input->job;
    Reader *reader = memory_allocate(job, 1, sizeof *reader);
    void *state = reader ? memory_allocate(job, 1, format->state_size) : NULL;
    if (!state)
        return NULL;
    *reader =
        (Reader){input, format, options, format->next, state, access_blank(), .fields.job = job};
    return prepare_columns(reader) && (!format->start || format->start(reader)) ? reader : NULL;
}

Reader *trace_file_open(Job *job, const char *path, const Format *format, ReadOptions options) {
    Bytes name = bytes_of_text(path);
    Input *input = input_open(job, path, codec_take_ending(&name));
    format = input ? settle_format(input, name, format, options.description) : NULL;
    Reader *reader = format ? trace_file_start(input, format, options) : NULL;
    return reader && slices_attach(reader) ? reader : NULL;
}

bool trace_file_fields(Reader *reader, Buffer *json) {
    if (!reader_list_fields(reader))
        return false;
    fields_write(&reader->fields, json);
    return job_ok(json->job);
}
