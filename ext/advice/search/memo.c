#include "advice/search/memo.h"

#include "base/hash.h"

typedef struct Entry {
    uint64_t digest, capacity;
    Totals totals;
} Entry;

static uint64_t add_column(uint64_t digest, const void *column, size_t size) {
    return hash_mix(digest + (column ? hash_xxh3((Bytes){column, size}) : 1));
}

void memo_enrol(const Workload *workload, const Candidates *candidates) {
    if (!workload->memo)
        return;
    /* A question may change these columns, and no others. */
    const Trace *trace = workload->trace;
    uint64_t rows = workload->warmup;
    rows = add_column(rows, trace->sizes, trace->count * sizeof *trace->sizes);
    rows = add_column(rows, trace->times, trace->count * sizeof *trace->times);
    rows = add_column(rows, trace->ops, trace->count * sizeof *trace->ops);
    rows = add_column(rows, trace->ttls, trace->count * sizeof *trace->ttls);
    for (size_t i = 0; i < candidates->count; i++) {
        Candidate *candidate = candidates->each[i];
        Buffer text = {.job = workload->job};
        if (document_write(&text, candidate->json, JSON_COMPACT))
            candidate->digest = add_column(rows + candidate->in_bytes, text.data, text.size);
    }
}

const Totals *memo_find(const Workload *workload, Probe probe) {
    const uint64_t digest = probe.candidate->digest;
    for (size_t at = 0; digest && at < workload->memo->size; at += sizeof(Entry)) {
        const Entry *entry = (const void *)(workload->memo->data + at);
        if (entry->digest == digest && entry->capacity == probe.capacity)
            return &entry->totals;
    }
    return NULL;
}

void memo_add(const Workload *workload, Probe probe, Totals totals) {
    const Entry entry = {probe.candidate->digest, probe.capacity, totals};
    if (entry.digest)
        buffer_append(workload->memo, (Bytes){(const uint8_t *)&entry, sizeof entry});
}
