/* From the rows of a source to a trace: gathered, put in order, and with their gaps filled. */
#ifndef LRUBLOOM_SOURCE_LOAD_H
#define LRUBLOOM_SOURCE_LOAD_H

#include "base/buffer.h"
#include "source/description.h"
#include "trace/sample/sampler.h"

/* Reads each file once, so it may be a pipe. The trace belongs to the job and meets `needs`. */
bool trace_load_files(Job *job, const Description *description, Needs needs, Trace *trace);

/* Applies to a row what a description says whatever the format: the members that are null, and
 * `drop_query`, after which the key may lie in `scratch`. A get's size of 0 becomes absent, unless
 * the source is plain. */
bool access_refine(const Description *description, bool is_plain, Access *access, Buffer *scratch);

/* The same as trace_load_files(), for rows that come from elsewhere. */
typedef struct Loader {
    const Description *description;
    bool is_plain;
    bool is_verbatim;  /* access_refine() would change nothing, and there is no sampler */
    bool changes_rows; /* it may change more than a size of 0 */
    Needs needs;
    TraceBuilder *builder;
    Sampler *sampler; /* NULL if every row is kept */
    Buffer scratch;
} Loader;

bool loader_start(Job *job, const Description *description, bool is_plain, Needs needs,
                  Loader *loader);

/* For loader_add(). */
bool loader_add_refined(Loader *loader, const Access *access);

/* Every row of every source passes here on its way to the builder, whatever its `repeats`. */
static inline bool loader_add(Loader *loader, const Access *access) {
    return loader->is_verbatim ? trace_builder_add(loader->builder, access)
                               : loader_add_refined(loader, access);
}

/* `reading` has what the rows' reader knows: the format, files, tally and caveats. */
bool loader_finish(Loader *loader, const Reading *reading, Trace *trace);

#endif
