/* A growing byte string in a job's memory. Start with `Buffer buffer = {.job = job}`.
 *
 * A failed append fails the job, so a run of appends needs one job_ok() at its end. */
#ifndef LRUBLOOM_BASE_BUFFER_H
#define LRUBLOOM_BASE_BUFFER_H

#include "base/job.h"

typedef struct Buffer {
    Job *job;
    uint8_t *data; /* NULL until the first append */
    size_t size;
    size_t capacity;
} Buffer;

/* Adds `size` undefined bytes and returns the first, or NULL. */
uint8_t *buffer_extend(Buffer *buffer, size_t size);

void buffer_append(Buffer *buffer, Bytes bytes);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_append_byte(Buffer *buffer, uint8_t byte);
void buffer_append_varint(Buffer *buffer, uint64_t value);

/* A user's bytes, safe for a terminal: \xNN stands for each that is no printable UTF-8. */
void buffer_append_printable(Buffer *buffer, Bytes bytes);

/* Not for %f or %g, which follow the host's locale: see number.h. */
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents with a NUL after them, until the next append. "" if the job has failed. */
const char *buffer_text(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data, buffer->size};
}

#endif
