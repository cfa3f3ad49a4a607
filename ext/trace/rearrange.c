#include "trace/rearrange.h"

#include "base/memory.h"
#include "trace/sort.h"

/* The rows to take, in order. */
typedef struct Selection {
    Job *job;
    const uint32_t *positions;
    uint32_t count;
    bool frees_columns; /* each as soon as it has been copied */
} Selection;

/* A new array of the selected items. NULL if `column` is, or if the job has failed. */
ALWAYS_INLINE void *gather(const Selection *selection, void *column, size_t item_size) {
    Job *job = selection->job;
    const uint32_t *positions = selection->positions;
    const uint32_t count = selection->count;
    const uint8_t *from = column;
    uint8_t *to = from && job_ok(job) ? memory_resize(job, NULL, count, item_size) : NULL;
    for (uint32_t i = 0; to && i < count && job_step(job, i); i++)
        memcpy(to + i * item_size, from + positions[i] * item_size, item_size);
    if (selection->frees_columns)
        memory_free(job, column);
    return to;
}

static bool gather_all_but_times(const Selection *selection, Trace *trace) {
    trace->count = selection->count;
    trace->filled_sizes = NULL;
    trace->ids = gather(selection, trace->ids, sizeof *trace->ids);
    trace->sizes = gather(selection, trace->sizes, sizeof *trace->sizes);
    trace->ops = gather(selection, trace->ops, sizeof *trace->ops);
    trace->ttls = gather(selection, trace->ttls, sizeof *trace->ttls);
    trace->costs = gather(selection, trace->costs, sizeof *trace->costs);
    trace->key_sizes = gather(selection, trace->key_sizes, sizeof *trace->key_sizes);
    trace->clients = gather(selection, trace->clients, sizeof *trace->clients);
    trace->continues = gather(selection, trace->continues, sizeof *trace->continues);
    trace->evidence = gather(selection, trace->evidence, sizeof *trace->evidence);
    trace->observed = gather(selection, trace->observed, sizeof *trace->observed);
    return job_ok(selection->job);
}

static bool gather_all(const Selection *selection, Trace *trace) {
    trace->times = gather(selection, trace->times, sizeof *trace->times);
    return gather_all_but_times(selection, trace);
}

bool trace_sort_by_time(Job *job, Trace *trace) {
    uint32_t *positions = sort_positions(job, trace->count);
    if (!positions || !sort_by_key(job, trace->times, positions, trace->count) ||
        !gather_all_but_times(&(Selection){job, positions, trace->count, true}, trace))
        return false;
    memory_free(job, positions);
    return true;
}

bool trace_take_rows(Job *job, Trace *trace, const uint32_t *positions, uint32_t count) {
    return gather_all(&(Selection){job, positions, count, true}, trace);
}

bool trace_copy_rows(Job *job, Trace *copy, const uint32_t *positions, uint32_t count) {
    copy->next = NULL;
    copy->partitions = NULL;
    copy->sample = NULL;
    copy->key_families = NULL;
    copy->reading.capture = NULL;
    return gather_all(&(Selection){job, positions, count}, copy);
}

bool trace_drop_fills(Job *job, Trace *trace) {
    uint32_t *positions = memory_resize(job, NULL, trace->count, sizeof *positions);
    uint32_t count = 0;
    for (uint32_t i = 0; positions && i < trace->count && job_step(job, i); i++) {
        positions[count] = i;
        count += trace_op_at(trace, i) != OP_FILL;
    }
    if (!job_ok(job) || !trace_take_rows(job, trace, positions, count))
        return false;
    memory_free(job, positions);
    return true;
}

/* Rewrites the ids, and gives the old id of each of the `*key_count` new ones, or NULL. */
static KeyId *renumber_ids(Job *job, Trace *trace, uint32_t *key_count) {
    KeyId *new_ids = trace_allocate_unset(job, trace);
    KeyId *old_ids = memory_resize(job, NULL, trace->keys.count, sizeof *old_ids);
    if (!new_ids || !old_ids)
        return NULL;
    KeyId *ids = trace->ids;
    KeyId unseen = 0;
    for (uint32_t i = 0; i < trace->count; i++) {
        if (new_ids[ids[i]] == NO_KEY) {
            old_ids[unseen] = ids[i];
            new_ids[ids[i]] = unseen++;
        }
        ids[i] = new_ids[ids[i]];
        if (!job_step(job, i))
            return NULL;
    }
    memory_free(job, new_ids);
    *key_count = unseen;
    return old_ids;
}

bool trace_renumber(Job *job, Trace *trace) {
    uint32_t key_count;
    KeyId *old_ids = renumber_ids(job, trace, &key_count);
    if (!old_ids || !dictionary_renumber(job, &trace->keys, old_ids, key_count))
        return false;
    memory_free(job, old_ids);
    return true;
}

static const Rules *select_rules(Job *job, const Rules *rules, const KeyId *old_ids,
                                 uint32_t count) {
    Rules *selected = memory_allocate(job, 1, sizeof *selected + count * sizeof *rules->family_of);
    if (!selected)
        return NULL;
    *selected = *rules;
    selected->partial_count = 0;
    selected->family_of = (uint16_t *)(selected + 1);
    for (KeyId id = 0; id < count; id++)
        selected->family_of[id] = rules->family_of[old_ids[id]];
    return selected;
}

bool trace_select(Job *job, const Trace *trace, const uint32_t *positions, uint32_t count,
                  Trace *selection) {
    *selection = *trace;
    uint32_t key_count;
    KeyId *old_ids = trace_copy_rows(job, selection, positions, count)
                         ? renumber_ids(job, selection, &key_count)
                         : NULL;
    if (!old_ids)
        return false;
    selection->keys = (Dictionary){0};
    for (KeyId id = 0; id < key_count; id++)
        if (!dictionary_append(job, &selection->keys, dictionary_key(&trace->keys, old_ids[id]),
                               dictionary_is_blob(&trace->keys, old_ids[id])) ||
            !job_step(job, id))
            return false;
    if (trace->rules && !(selection->rules = select_rules(job, trace->rules, old_ids, key_count)))
        return false;
    memory_free(job, old_ids);
    trace_drop_blank_columns(job, selection);
    return trace_survey(job, selection);
}
