#include "source/formats/excerpt.h"

#include "base/memory.h"
#include "source/formats/log.h"

bool excerpt_next(Excerpt *excerpt) {
    size_t limit = excerpt_size_limit(excerpt->input->job);
    Line line = {.span = 1};
    for (excerpt->line.size = 0;
         excerpt->line.size == 0 && line.span > 0 && excerpt->offset < limit;) {
        if (!log_peek_line(excerpt->input, excerpt->offset, limit - excerpt->offset, &line))
            return false;
        excerpt->offset += line.span;
        excerpt->line = log_trim_line(line.text);
    }
    return true;
}

bool excerpt_sample(Input *input, Unwrapper *unwrapper,
                    bool (*is_wanted)(Bytes line, bool was_wrapped), SampleLines *lines) {
    enum { STRIDE = 8 };
    Job *job = unwrapper->job;
    size_t most = excerpt_row_limit(job);
    *lines = (SampleLines){memory_allocate(job, most, sizeof(Bytes))};
    Buffer text = {.job = job};
    Excerpt excerpt = {input};
    for (size_t seen = 0; job_ok(job) && lines->count < most; seen++) {
        if (!excerpt_next(&excerpt))
            return false;
        if (excerpt.line.size == 0)
            break;
        if (lines->count >= most / 2 && seen % STRIDE != 0)
            continue;
        Bytes line = unwrap_line(unwrapper, excerpt.line);
        bool was_wrapped = line.size < excerpt.line.size;
        lines->has_wrappers |= was_wrapped;
        if (line.size > 0 && is_wanted(line, was_wrapped)) {
            buffer_append(&text, line);
            buffer_append_byte(&text, '\0');
            lines->items[lines->count++].size = line.size;
        }
    }
    if (!job_ok(job))
        return false;
    for (size_t i = 0, at = 0; i < lines->count; at += lines->items[i++].size + 1)
        lines->items[i].data = text.data + at;
    return true;
}
