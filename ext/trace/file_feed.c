#include "trace/file.h"

#include "base/memory.h"

static bool feed(Job *job, const char *path, Needs needs, TraceBuilder *builder) {
    Reader *reader = trace_file_open(job, path, NULL, (ReadOptions){.needs = needs});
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
