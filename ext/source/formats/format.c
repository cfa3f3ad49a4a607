#include "source/formats/format.h"

#include "source/input/text.h"
#include "text/choice.h"

#include <inttypes.h>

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

bool reader_set_count(Reader *reader, uint64_t count) {
    Input *input = reader->input;
    uint64_t budget = input->job->host->memory;
    reader->repeats = count - 1;
    return count <= budget / sizeof(uint32_t) ||
           text_fail(input, input->line,
                     "stands for %" PRIu64 " requests, too many for the memory budget of %" PRIu64
                     " bytes; if that is meant, raise it with lrubloom_config('memory', bytes)",
                     count, budget);
}

bool reader_list_fields(Reader *reader) {
    reader->fields.count = 0;
    if (reader->format->list_fields)
        reader->format->list_fields(reader, &reader->fields);
    return job_ok(reader->input->job);
}
