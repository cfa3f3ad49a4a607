#include "source/formats/redis/monitor_queue.h"

#include "base/memory.h"
#include "source/input/scan.h"

/* Only once half the rows have left, so that each row is moved about once. */
static void drop_departed(RowQueue *queue) {
    Buffer *text = &queue->text;
    size_t kept = queue->count - queue->first;
    if (queue->first == 0 || queue->first < kept)
        return;
    size_t gone = kept > 0 ? queue->rows[queue->first].text_at - queue->text_dropped : text->size;
    if (kept > 0) {
        memmove(queue->rows, queue->rows + queue->first, kept * sizeof *queue->rows);
        memmove(text->data, text->data + gone, text->size - gone);
    }
    queue->rows_dropped += queue->first;
    queue->text_dropped += gone;
    text->size -= gone;
    queue->count = kept;
    queue->first = 0;
}

size_t row_queue_key_size(const MonitorLine *line, Argument key) {
    return key.size + (scan_is(line->database, "0") ? 0 : line->database.size + 1);
}

Waiting *row_queue_add(RowQueue *queue, const MonitorLine *line, Argument key, Op op) {
    drop_departed(queue);
    if (queue->count == queue->capacity) {
        Waiting *rows = memory_reserve(queue->text.job, queue->rows, &queue->capacity,
                                       queue->count + 1, sizeof *rows);
        if (!rows)
            return NULL;
        queue->rows = rows;
    }
    Waiting row = {.command = line->command,
                   .time = line->time,
                   .size = ABSENT,
                   .text_at = queue->text_dropped + queue->text.size,
                   .key_size = (uint32_t)row_queue_key_size(line, key),
                   .client_size = (uint32_t)line->client.size,
                   .op = op};
    uint8_t *text = buffer_extend(&queue->text, row.key_size + row.client_size);
    if (!text)
        return NULL;
    if (row.key_size > key.size)
        text = mempcpy(mempcpy(text, line->database.data, line->database.size), ":", 1);
    monitor_unescape(key, text);
    memcpy(text + key.size, line->client.data, row.client_size);
    queue->rows[queue->count] = row;
    return &queue->rows[queue->count++];
}

void row_queue_retract(RowQueue *queue) {
    queue->text.size = queue->rows[--queue->count].text_at - queue->text_dropped;
}

Waiting *row_queue_find(RowQueue *queue, uint64_t number, double now) {
    if (number <= queue->rows_dropped + queue->first)
        return NULL;
    Waiting *row = &queue->rows[number - 1 - queue->rows_dropped];
    return now - row->time <= WAIT_SECONDS ? row : NULL;
}
