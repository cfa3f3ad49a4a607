#include "trace/file.h"

#include "base/choice.h"
#include "base/memory.h"
#include "trace/input/text.h"

const Format *const trace_formats[FORMAT_COUNT] = {
    &format_lines, &format_csv, &format_tsv, &format_oracle_general, &format_arc, &format_lirs,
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

/* Takes the first of `endings` that the name has, in any letter case, off it. They may be NULL. */
static bool take_ending(Bytes *name, const char *const *endings, size_t count) {
    for (size_t i = 0; i < count && endings[i]; i++) {
        size_t size = strlen(endings[i]);
        if (name->size >= size && bytes_match(bytes_after(*name, name->size - size), endings[i])) {
            name->size -= size;
            return true;
        }
    }
    return false;
}

static const Format *format_of_name(Bytes name) {
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (take_ending(&name, trace_formats[i]->endings, COUNT_OF(trace_formats[i]->endings)))
            return trace_formats[i];
    return &format_lines;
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

static bool start_reading(Reader *reader) {
    const Format *format = reader->format;
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (format->content != CONTENT_COLUMNS && !check_fixed_column(reader, role))
            return false;
    return (format->is_binary || text_start(reader->input)) &&
           (!format->start || format->start(reader));
}

Reader *trace_file_open(Job *job, const char *path, const Format *format, ReadOptions options) {
    static const char *const compressed[] = {".gz", ".gzip", ".zst", ".zstd"};
    Bytes name = bytes_of_text(path);
    Input *input = input_open(job, path, take_ending(&name, compressed, COUNT_OF(compressed)));
    Reader *reader = input ? memory_allocate(job, 1, sizeof *reader) : NULL;
    if (!reader)
        return NULL;
    *reader = (Reader){input, format ? format : format_of_name(name), options,
                       .access = access_blank(), .fields = {.job = job}};
    reader->state = memory_allocate(job, 1, reader->format->state_size);
    return reader->state && start_reading(reader) ? reader : NULL;
}

bool trace_file_fields(Reader *reader, Buffer *json) {
    reader->fields.count = 0;
    if (reader->format->list_fields)
        reader->format->list_fields(reader, &reader->fields);
    fields_write(&reader->fields, json);
    return job_ok(reader->input->job) && job_ok(json->job);
}

static bool feed(Job *job, const char *path, Needs needs, TraceBuilder *builder) {
    Description description = {STYLE_NAMED};
    Reader *reader = trace_file_open(job, path, NULL, (ReadOptions){&description, needs});
    bool found;
    while (reader && trace_file_next(reader, &found)) {
        if (!found)
            return true;
        if (!trace_builder_add(builder, &reader->access))
            break;
    }
    return false;
}

/* The reader works in a job of its own, so that its file and memory go as soon as it is done. */
bool trace_file_feed(Job *job, const char *path, Needs needs, TraceBuilder *builder) {
    Job reading;
    job_begin_child(&reading, job, true);
    bool is_read = feed(&reading, path, needs, builder);
    memory_free_all(&reading);
    return job_adopt(job, &reading) && is_read;
}
