/* The rows of MONITOR's output, between their line and the reader's caller.
 *
 * A line may give several rows, and an EXPIRE gives its TTL to a write some lines before. So a
 * write leaves the queue only when no EXPIRE is likely to come. */
#ifndef LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_QUEUE_H
#define LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_QUEUE_H

#include "source/formats/redis/monitor_line.h"
#include "trace/access.h"

/* A write waits for so many more rows, or for so long. */
enum { WAIT_ROWS = 1 << 13, WAIT_SECONDS = 60 };

typedef struct Waiting {
    const Command *command;
    double time, ttl;
    int64_t size;
    uint64_t text_at; /* its key and then its client, among all the text ever queued */
    uint32_t key_size, client_size;
    Op op;
} Waiting;

/* Start with `{.text.job = job}`. What has left is dropped from the arrays now and then. */
typedef struct RowQueue {
    Waiting *rows;
    size_t first, count, capacity;
    uint64_t rows_dropped, text_dropped;
    Buffer text;
} RowQueue;

/* The size of a key with its database. */
size_t row_queue_key_size(const MonitorLine *line, Argument key);

/* Adds a row with no size or TTL, or returns NULL. It lasts until the next is added. */
Waiting *row_queue_add(RowQueue *queue, const MonitorLine *line, Argument key, Op op);

/* Undoes the latest addition. */
void row_queue_retract(RowQueue *queue);

/* Rows are numbered from 1, in the order added. */
static inline uint64_t row_queue_latest(const RowQueue *queue) {
    return queue->rows_dropped + queue->count;
}

/* The row of this number, or NULL if it has left or has waited too long. */
Waiting *row_queue_find(RowQueue *queue, uint64_t number, double now);

static inline Bytes row_queue_key(const RowQueue *queue, const Waiting *row) {
    return (Bytes){queue->text.data + (row->text_at - queue->text_dropped), row->key_size};
}

static inline Bytes row_queue_client(const RowQueue *queue, const Waiting *row) {
    return (Bytes){row_queue_key(queue, row).data + row->key_size, row->client_size};
}

/* Whether the first row may leave. */
static inline bool row_queue_is_ready(const RowQueue *queue, double now) {
    if (queue->first == queue->count)
        return false;
    const Waiting *row = &queue->rows[queue->first];
    return (row->op != OP_SET && row->op != OP_FILL) || queue->count - queue->first > WAIT_ROWS ||
           now - row->time > WAIT_SECONDS;
}

/* Takes the first row, or returns NULL. It lasts until the next is added. */
static inline const Waiting *row_queue_take(RowQueue *queue) {
    return queue->first < queue->count ? &queue->rows[queue->first++] : NULL;
}

#endif
