#include "trace/formats/format.h"

#include "trace/input/text.h"

#include <inttypes.h>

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
