#include "source/formats/format.h"

#include "source/input/text.h"
#include "text/choice.h"

#include <inttypes.h>

/* Where several recognise a line, the first wins, so the least particular comes last. */
const Format *const trace_formats[FORMAT_COUNT] = {
    &format_lines,   &format_csv,      &format_tsv,      &format_oracle_general, &format_arc,
    &format_lirs,    &format_combined, &format_w3c,      &format_squid,          &format_alb,
    &format_s3,      &format_jsonl,    &format_monitor,  &format_twitter,        &format_cachelib,
    &format_haproxy, &format_envoy,    &format_lancache, &format_capture,        &format_watch,
    &format_web};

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

bool reader_set_count(Reader *reader, uint64_t count) {
    Input *input = reader->input;
    uint64_t budget = input->job->host->memory;
    reader->repeats = count - (count > 0);
    return count <= budget / sizeof(uint32_t) ||
           text_fail(input, input->line,
                     "stands for %" PRIu64 " requests, too many for the memory budget of %" PRIu64
                     " bytes; if that is meant, raise it with %s, and if count is no such column, "
                     "leave it out with \"count\": null",
                     count, budget, job_memory_remedy(input->job));
}

bool reader_check_key(Reader *reader) {
    return reader->access.key.size <= KEY_SIZE_MAX ||
           text_fail(reader->input, reader->input->line,
                     "has a key longer than the limit of 1 MiB; remove it, or use digests");
}

bool reader_add_touch(Reader *reader, Touch touch) {
    reader->touches.job = reader->input->job;
    if (reader->options.wants_touches)
        buffer_append(&reader->touches, (Bytes){(const uint8_t *)&touch, sizeof touch});
    return job_ok(reader->input->job);
}

/* Times are always read, since they put the rows in order. */
Need reader_need(const Reader *reader, Role role) {
    const ReadOptions *options = &reader->options;
    if (options->description->choices[role].is_left_out ||
        (role == ROLE_CLIENT && !options->needs.client))
        return NEED_IGNORED;
    if (role == ROLE_KEY || (role == ROLE_TIME && options->needs.time == NEED_REQUIRED))
        return NEED_REQUIRED;
    return role == ROLE_SIZE ? options->needs.size : NEED_OPTIONAL;
}

const char *reader_option(const Reader *reader, Role role) {
    static const char *const options[ROLE_COUNT][3] = {
        {"the description's \"key\"", "--key", "trace_file's key_column"},
        {"the description's \"size\"", "--size", "trace_file's size_column"},
        {"the description's \"time\"", "--time", "trace_file's time_column"},
        {"the description's \"op\"", "--op"},
        {"the description's \"ttl\"", "--ttl-column"},
        {"the description's \"cost\"", "--describe's \"cost\""},
        {"the description's \"count\"", "--describe's \"count\""},
    };
    return reader->options.description->is_raw && role <= ROLE_TIME
               ? options[role][2]
               : job_remedy(reader->input->job, options[role][0], options[role][1]);
}

bool reader_list_fields(Reader *reader) {
    reader->fields.count = 0;
    if (reader->format->list_fields)
        reader->format->list_fields(reader, &reader->fields);
    return job_ok(reader->input->job);
}
