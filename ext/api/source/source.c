#include "api/source/source.h"

#include "api/source/source_rows.h"
#include "source/load.h"
#include "trace/packed/packed.h"

bool source_load(Job *job, const Source *source, Needs needs, Trace *trace) {
    if (source->packed.data)
        return packed_read(job, source->packed, needs, trace) &&
               trace_check_needs(job, trace, needs);
    return source->query ? source_load_rows(source, needs, trace)
                         : trace_load_files(job, &source->description, needs, trace);
}

bool source_read(Call *call, int index, Needs needs, Trace *trace) {
    Source source;
    return source_find(call, index, &source) && source_load(&call->job, &source, needs, trace);
}

bool source_read_text(Call *call, const char *subject, const char *text, Needs needs,
                      Trace *trace) {
    Source source;
    return source_find_text(call, subject, text, &source) &&
           source_load(&call->job, &source, needs, trace);
}
