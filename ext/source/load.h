/* Turns the rows of a source into a trace: gathers them, puts them in order of time, and fills in
 * the sizes and TTLs that they lack. */
#ifndef LRUBLOOM_SOURCE_LOAD_H
#define LRUBLOOM_SOURCE_LOAD_H

#include "base/buffer.h"
#include "source/description.h"
#include "trace/sample/sampler.h"

/* Reads each file once, so it may be a pipe. The trace belongs to the job and meets `needs`. */
bool trace_load_files(Job *job, const Description *description, Needs needs, Trace *trace);

/* Applies the parts of a description that hold for every format: the members that are null, and
 * `drop_query`, after which the key may lie in `scratch`. A get's size of 0 becomes absent. */
bool access_refine(const Description *description, Access *access, Buffer *scratch);

/* Does the work of trace_load_files() for rows that come from elsewhere. */
typedef struct Loader {
    const Description *description;
    bool changes_rows; /* access_refine() may change more than a size of 0 */
    bool is_direct;    /* it does not, and there is no sampler */
    Needs needs;
    TraceBuilder *builder;
    Sampler *sampler; /* NULL if every row is kept */
    Buffer scratch;
    uint32_t *file_starts; /* the first row of each file; NULL unless it reads files */
} Loader;

/* `content` is the most that a row can tell. The less that is, the faster rows are added. */
bool loader_start(Job *job, ReadOptions options, Content content, Loader *loader);

/* For loader_add(). */
bool loader_add_refined(Loader *loader, const Access *access);

/* Adds one request, whatever its `repeats`. */
static inline bool loader_add(Loader *loader, const Access *access) {
    return loader->is_direct && access->size != 0 && access->stated_size == 0
               ? trace_builder_add(loader->builder, access)
               : loader_add_refined(loader, access);
}

/* `reading` has what the rows' reader knows: the format, files, tally and caveats. */
bool loader_finish(Loader *loader, const Reading *reading, Trace *trace);

#endif
