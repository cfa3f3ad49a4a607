#include "advice/search/memo.h"

#include "base/hash.h"

typedef struct Entry {
    uint64_t digest, capacity;
    Totals totals;
} Entry;

static uint64_t add_column(uint64_t digest, const void *column, size_t size) {
    return hash_mix(digest + (column ? hash_xxh3((Bytes){column, size}) : 1));
}

uint64_t memo_digest_rows(const Trace *trace, uint64_t warmup) {
    uint64_t digest = add_column(warmup, trace->sizes, trace->count * sizeof *trace->sizes);
    digest = add_column(digest, trace->times, trace->count * sizeof *trace->times);
    digest = add_column(digest, trace->ops, trace->count * sizeof *trace->ops);
    return add_column(digest, trace->ttls, trace->count * sizeof *trace->ttls);
}

uint64_t memo_digest_cache(Job *job, uint64_t rows, const json_t *cache, bool in_bytes) {
    Buffer text = {.job = job};
    return document_write(&text, cache, JSON_COMPACT)
               ? add_column(rows + in_bytes, text.data, text.size)
               : 0;
}

const Totals *memo_find(const Buffer *memo, uint64_t digest, uint64_t capacity) {
    for (size_t at = 0; digest && at < memo->size; at += sizeof(Entry)) {
        const Entry *entry = (const void *)(memo->data + at);
        if (entry->digest == digest && entry->capacity == capacity)
            return &entry->totals;
    }
    return NULL;
}

void memo_add(Buffer *memo, uint64_t digest, uint64_t capacity, Totals totals) {
    const Entry entry = {digest, capacity, totals};
    if (digest)
        buffer_append(memo, (Bytes){(const uint8_t *)&entry, sizeof entry});
}
