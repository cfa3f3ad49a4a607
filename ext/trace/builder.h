/* Turns a stream of accesses into a Trace.
 *
 * The caller's thread only copies keys into batches. Once a trace outgrows its first batch, a
 * second thread looks them up, so that reading and hashing overlap. */
#ifndef LRUBLOOM_TRACE_BUILDER_H
#define LRUBLOOM_TRACE_BUILDER_H

#include "trace/trace.h"

typedef struct TraceBuilder TraceBuilder;

/* Sizes and times are kept unless `needs` ignores them, in columns that are made only once some row
 * has a value. Refusing an absent one is left to the caller, who knows its row or line. */
TraceBuilder *trace_builder_start(Job *job, Needs needs);

/* Keeps operations, TTLs and costs too. Call it before the first row. */
void trace_builder_keep_operations(TraceBuilder *builder);

/* And what the lines of a web log state about the cache. */
void trace_builder_keep_evidence(TraceBuilder *builder);

/* Does without the second thread, and so without its batches' memory. */
void trace_builder_keep_to_one_thread(TraceBuilder *builder);

/* The bytes that each row will take, apart from its key, once this one has been added. */
size_t trace_builder_row_size(const TraceBuilder *builder, const Access *access);

/* Copies the access, and now and then checks for Ctrl-C. */
bool trace_builder_add(TraceBuilder *builder, const Access *access);

/* Gets whose keys are numbers, as a binary trace has them. Times are in seconds. */
enum { NUMBERED_ROWS_MAX = 1024 };
typedef struct NumberedRows {
    uint32_t count;
    uint64_t keys[NUMBERED_ROWS_MAX];
    uint32_t sizes[NUMBERED_ROWS_MAX], times[NUMBERED_ROWS_MAX];
} NumberedRows;

/* A builder takes all of its rows in this way or none. */
bool trace_builder_add_numbered(TraceBuilder *builder, const NumberedRows *rows);

/* Leaves out the times of numbered rows, unless they run backwards and are needed for sorting. */
void trace_builder_drop_sorted_times(TraceBuilder *builder);

/* Shows the rows so far, which last until the builder is next used. */
bool trace_builder_pause(TraceBuilder *builder, Trace *rows);

/* After a pause, keeps only the keys whose ids are marked, and their rows. */
bool trace_builder_thin(TraceBuilder *builder, const bool *keeps);

/* Frees the builder. The trace belongs to the job, and has the rows as they came, fills and all. */
bool trace_builder_finish(TraceBuilder *builder, Trace *trace);

#endif
