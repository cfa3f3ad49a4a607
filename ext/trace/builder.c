#include "trace/builder.h"

#include "base/memory.h"
#include "os/thread.h"

/* A batch is worth a thread's waking, and the ring outlasts a pause to enlarge the index. */
enum { BATCH_KEYS = 1 << 14, BATCH_BYTES = 1 << 19, RING_SIZE = 16 };

enum { FEWEST_ROWS = 16 };

typedef struct Batch {
    KeyBatch keys;
    size_t size, bytes_capacity, labels_capacity;
    uint64_t *numbers; /* in place of the keys' bytes and labels: BATCH_KEYS of them, or NULL */
} Batch;

/* The time of the numbered rows from `first_row` up to the next stamp's. */
typedef struct Stamp {
    uint32_t first_row, time;
} Stamp;

/* The second thread's side. Its job owns the dictionary and the ids. */
typedef struct Lookup {
    Job job;
    Dictionary keys;
    KeyId *ids;
    size_t count, capacity;
} Lookup;

struct TraceBuilder {
    Job *job;
    Needs needs;
    bool keeps_operations;
    bool keeps_evidence;
    bool has_rare_values;
    bool keeps_values; /* any besides the key */
    Trace rows;        /* but for their ids and keys */
    size_t capacity;   /* of each of its columns */
    Batch filling;

    Stamp *stamps;
    size_t stamp_count, stamp_capacity;
    bool runs_backwards;

    Batch ring[RING_SIZE];
    Thread thread;
    bool may_have_thread, has_thread;
    Monitor monitor; /* guards the next three */
    uint64_t sent, looked_up;
    bool is_over;

    Lookup lookup;
};

static bool look_up(Lookup *lookup, Batch *batch) {
    KeyId *ids = memory_reserve(&lookup->job, lookup->ids, &lookup->capacity,
                                lookup->count + batch->keys.count, sizeof *ids);
    if (!ids)
        return false;
    lookup->ids = ids;
    ids += lookup->count;
    if (!(batch->numbers ? dictionary_intern_numbers(&lookup->job, &lookup->keys, batch->numbers,
                                                     batch->keys.count, ids)
                         : dictionary_intern(&lookup->job, &lookup->keys, &batch->keys, ids)))
        return false;
    lookup->count += batch->keys.count;
    batch->size = batch->keys.count = 0;
    return true;
}

static void *look_up_batches(void *argument) {
    TraceBuilder *builder = argument;
    Monitor *monitor = &builder->monitor;
    monitor_lock(monitor);
    while (!builder->is_over && job_ok(&builder->lookup.job)) {
        if (builder->looked_up == builder->sent) {
            monitor_sleep(monitor);
            continue;
        }
        Batch *batch = &builder->ring[builder->looked_up % RING_SIZE];
        monitor_unlock(monitor);
        bool ok = look_up(&builder->lookup, batch);
        monitor_lock(monitor);
        builder->looked_up += ok;
        monitor_signal(monitor);
    }
    monitor_unlock(monitor);
    return NULL;
}

/* Ends the second thread, and takes over its memory and its error. */
static bool stop_lookup(TraceBuilder *builder) {
    if (builder->has_thread) {
        monitor_lock(&builder->monitor);
        builder->is_over = true;
        monitor_signal(&builder->monitor);
        monitor_unlock(&builder->monitor);
        thread_join(builder->thread);
        builder->has_thread = false;
    }
    return job_adopt(builder->job, &builder->lookup.job);
}

static void close_builder(void *builder) {
    stop_lookup(builder);
}

TraceBuilder *trace_builder_start(Job *job, Needs needs) {
    TraceBuilder *builder = memory_allocate_resource(job, sizeof *builder, close_builder);
    if (!builder)
        return NULL;
    builder->job = job;
    builder->needs = needs;
    builder->keeps_values = needs.size || needs.time;
    builder->may_have_thread = job->host->threads > 1;
    builder->monitor = (Monitor)MONITOR_INITIALIZER;
    job_begin_child(&builder->lookup.job, job, true);
    return builder;
}

void trace_builder_keep_operations(TraceBuilder *builder) {
    builder->keeps_operations = builder->keeps_values = true;
}

void trace_builder_keep_evidence(TraceBuilder *builder) {
    builder->keeps_evidence = true;
}

void trace_builder_keep_to_one_thread(TraceBuilder *builder) {
    builder->may_have_thread = false;
}

/* Waits until no more than `backlog` batches are still to be looked up. */
static bool await_lookup(TraceBuilder *builder, uint64_t backlog) {
    monitor_lock(&builder->monitor);
    while (builder->sent - builder->looked_up > backlog &&
           monitor_wait(&builder->monitor, builder->job))
        continue;
    monitor_unlock(&builder->monitor);
    return job_ok(builder->job);
}

static bool send_batch(TraceBuilder *builder) {
    if (!builder->has_thread) {
        look_up(&builder->lookup, &builder->filling);
        return job_advance(builder->job, 0); /* which passes on its failure */
    }
    if (!await_lookup(builder, RING_SIZE - 1))
        return false;
    Batch *place = &builder->ring[builder->sent % RING_SIZE];
    Batch emptied = *place;
    *place = builder->filling;
    builder->filling = emptied;
    monitor_lock(&builder->monitor);
    builder->sent++;
    monitor_unlock(&builder->monitor);
    monitor_signal(&builder->monitor);
    return true;
}

static bool send_full_batch(TraceBuilder *builder) {
    if (!builder->has_thread && builder->may_have_thread) {
        builder->lookup.job.on_host_thread = false;
        builder->has_thread =
            thread_start(builder->job, &builder->thread, look_up_batches, builder);
    }
    return job_advance(builder->job, 0) && send_batch(builder);
}

/* Batches start small, since a GROUP BY may build a million short traces. */
static bool make_room(TraceBuilder *builder, size_t key_size) {
    Batch *batch = &builder->filling;
    if ((batch->keys.count >= BATCH_KEYS || batch->size >= BATCH_BYTES) &&
        !send_full_batch(builder))
        return false;
    batch->keys.labels = memory_reserve(builder->job, batch->keys.labels, &batch->labels_capacity,
                                        batch->keys.count + 1, sizeof *batch->keys.labels);
    batch->keys.bytes = memory_reserve(builder->job, batch->keys.bytes, &batch->bytes_capacity,
                                       batch->size + key_size + KEY_PADDING, 1);
    return job_ok(builder->job);
}

static void *resize_column(Job *job, void *column, size_t capacity, size_t item_size) {
    void *resized = column ? memory_resize(job, column, capacity, item_size) : NULL;
    return resized ? resized : column;
}

static bool resize_columns(TraceBuilder *builder, Trace *rows, size_t capacity) {
    Job *job = builder->job;
    builder->capacity = capacity;
    rows->sizes = resize_column(job, rows->sizes, capacity, sizeof *rows->sizes);
    rows->times = resize_column(job, rows->times, capacity, sizeof *rows->times);
    rows->ops = resize_column(job, rows->ops, capacity, sizeof *rows->ops);
    rows->ttls = resize_column(job, rows->ttls, capacity, sizeof *rows->ttls);
    rows->costs = resize_column(job, rows->costs, capacity, sizeof *rows->costs);
    rows->key_sizes = resize_column(job, rows->key_sizes, capacity, sizeof *rows->key_sizes);
    rows->clients = resize_column(job, rows->clients, capacity, sizeof *rows->clients);
    rows->continues = resize_column(job, rows->continues, capacity, sizeof *rows->continues);
    rows->evidence = resize_column(job, rows->evidence, capacity, sizeof *rows->evidence);
    return job_ok(job);
}

/* A new column in which the rows so far are `blank`, or NULL. */
static void *start_column(TraceBuilder *builder, const void *blank, size_t item_size) {
    uint8_t *column = memory_resize(builder->job, NULL, builder->capacity, item_size);
    for (size_t i = 0; column && i < builder->rows.count; i++)
        memcpy(column + i * item_size, blank, item_size);
    return column;
}

/* Few sources have any of these. */
static void keep_rare_values(TraceBuilder *builder, const Access *access) {
    Trace *rows = &builder->rows;
    if (!rows->key_sizes && access->key_size > 0)
        rows->key_sizes = start_column(builder, &(uint8_t){0}, sizeof *rows->key_sizes);
    if (!rows->clients && access->client > 0)
        rows->clients = start_column(builder, &(uint16_t){0}, sizeof *rows->clients);
    if (!rows->continues && access->continues)
        rows->continues = start_column(builder, &(uint8_t){0}, sizeof *rows->continues);
    if (rows->key_sizes)
        rows->key_sizes[rows->count] = access->key_size;
    if (rows->clients)
        rows->clients[rows->count] = access->client;
    if (rows->continues)
        rows->continues[rows->count] = access->continues;
    builder->has_rare_values = true;
}

static void keep_operation(TraceBuilder *builder, const Access *access) {
    Trace *rows = &builder->rows;
    if (builder->has_rare_values || access->key_size || access->client || access->continues)
        keep_rare_values(builder, access);
    if (!rows->ops && access->op != OP_GET)
        rows->ops = start_column(builder, &(uint8_t){OP_GET}, sizeof *rows->ops);
    if (!rows->ttls && access->ttl != 0)
        rows->ttls = start_column(builder, &(double){0}, sizeof *rows->ttls);
    if (!rows->costs && access->cost >= 0)
        rows->costs = start_column(builder, &(double){ABSENT}, sizeof *rows->costs);
    if (!rows->evidence && builder->keeps_evidence && !line_evidence_is_blank(&access->evidence))
        rows->evidence = start_column(builder, &(LineEvidence){0}, sizeof *rows->evidence);
    if (rows->evidence)
        rows->evidence[rows->count] = access->evidence;
    if (rows->ops)
        rows->ops[rows->count] = (uint8_t)access->op;
    if (rows->ttls)
        rows->ttls[rows->count] = access->ttl;
    if (rows->costs)
        rows->costs[rows->count] = access->cost;
}

static bool keep_values(TraceBuilder *builder, const Access *access) {
    Trace *rows = &builder->rows;
    if (rows->count == builder->capacity &&
        !resize_columns(builder, rows, max_size(2 * builder->capacity, FEWEST_ROWS)))
        return false;
    if (!rows->sizes && builder->needs.size && access->size >= 0)
        rows->sizes = start_column(builder, &(int64_t){ABSENT}, sizeof *rows->sizes);
    if (!rows->times && builder->needs.time && access->time >= 0)
        rows->times = start_column(builder, &(double){ABSENT}, sizeof *rows->times);
    if (rows->sizes)
        rows->sizes[rows->count] = access->size;
    if (rows->times)
        rows->times[rows->count] = access->time;
    if (builder->keeps_operations)
        keep_operation(builder, access);
    return job_ok(builder->job);
}

size_t trace_builder_row_size(const TraceBuilder *builder, const Access *access) {
    const Trace *rows = &builder->rows;
    const bool operations = builder->keeps_operations;
    size_t size = sizeof *rows->ids;
    size += rows->sizes || (builder->needs.size && access->size >= 0) ? sizeof *rows->sizes : 0;
    size += rows->times || (builder->needs.time && access->time >= 0) ? sizeof *rows->times : 0;
    size += rows->ops || (operations && access->op != OP_GET) ? sizeof *rows->ops : 0;
    size += rows->ttls || (operations && access->ttl > 0) ? sizeof *rows->ttls : 0;
    size += rows->costs || (operations && access->cost >= 0) ? sizeof *rows->costs : 0;
    size += rows->key_sizes || access->key_size > 0 ? sizeof *rows->key_sizes : 0;
    size += rows->clients || access->client > 0 ? sizeof *rows->clients : 0;
    if (rows->evidence || (builder->keeps_evidence && !line_evidence_is_blank(&access->evidence)))
        size += sizeof *rows->evidence + sizeof *rows->ttls; /* the rules will give it a TTL */
    return size;
}

static bool refuse_length(Job *job) {
    return job_fail(job, "the trace has more than the limit of %u accesses; replay a part of it",
                    ACCESSES_MAX);
}

bool trace_builder_add(TraceBuilder *builder, const Access *access) {
    Batch *batch = &builder->filling;
    size_t size = access->key.size;
    bool fits = batch->keys.count < batch->labels_capacity &&
                batch->size + size + KEY_PADDING <= batch->bytes_capacity;
    if (!fits && !make_room(builder, size))
        return false;
    if (builder->rows.count == ACCESSES_MAX)
        return refuse_length(builder->job);
    if (builder->keeps_values && !keep_values(builder, access))
        return false;
    builder->rows.count++;
    batch->keys.labels[batch->keys.count++] = key_label(size, access->is_blob);
    batch->size += size;
    memcpy(batch->keys.bytes + batch->size - size, access->key.data, size);
    return true;
}

void trace_builder_drop_sorted_times(TraceBuilder *builder) {
    builder->needs.time = NEED_IGNORED;
}

static bool keep_stamps(TraceBuilder *builder, const NumberedRows *added) {
    size_t count = builder->stamp_count;
    Stamp *stamps = memory_reserve(builder->job, builder->stamps, &builder->stamp_capacity,
                                   count + added->count, sizeof *stamps);
    if (!stamps)
        return false;
    int64_t last = count > 0 ? (int64_t)stamps[count - 1].time : -1;
    for (uint32_t i = 0; i < added->count; last = added->times[i++]) {
        if (added->times[i] == last)
            continue;
        builder->runs_backwards |= added->times[i] < last;
        stamps[count++] = (Stamp){builder->rows.count + i, added->times[i]};
    }
    builder->stamps = stamps;
    builder->stamp_count = count;
    return true;
}

static bool keep_numbered_sizes(TraceBuilder *builder, const NumberedRows *added) {
    Trace *rows = &builder->rows;
    int64_t *sizes = memory_reserve(builder->job, rows->sizes, &builder->capacity,
                                    rows->count + added->count, sizeof *sizes);
    if (!sizes)
        return false;
    rows->sizes = sizes;
    sizes += rows->count;
    for (size_t i = 0, count = added->count; i < count; i++)
        sizes[i] = added->sizes[i];
    return true;
}

bool trace_builder_add_numbered(TraceBuilder *builder, const NumberedRows *rows) {
    Batch *batch = &builder->filling;
    if (rows->count > ACCESSES_MAX - builder->rows.count)
        return refuse_length(builder->job);
    if (batch->keys.count + rows->count > BATCH_KEYS && !send_full_batch(builder))
        return false;
    if (!batch->numbers)
        batch->numbers = memory_resize(builder->job, NULL, BATCH_KEYS, sizeof *batch->numbers);
    if (!batch->numbers || !keep_stamps(builder, rows) ||
        (builder->needs.size && !keep_numbered_sizes(builder, rows)))
        return false;
    memcpy(batch->numbers + batch->keys.count, rows->keys, rows->count * sizeof *rows->keys);
    batch->keys.count += rows->count;
    builder->rows.count += rows->count;
    return true;
}

static bool expand_stamps(const TraceBuilder *builder, Trace *trace) {
    trace->times = memory_resize(builder->job, NULL, trace->count, sizeof *trace->times);
    const Stamp *next = builder->stamps, *end = next + builder->stamp_count;
    double time = 0;
    for (uint32_t i = 0; trace->times && i < trace->count && job_step(builder->job, i); i++) {
        if (next < end && next->first_row == i)
            time = next++->time;
        trace->times[i] = time;
    }
    return job_ok(builder->job);
}

bool trace_builder_pause(TraceBuilder *builder, Trace *rows) {
    if (!job_ok(builder->job) || !send_batch(builder) || !await_lookup(builder, 0))
        return false;
    *rows = builder->rows;
    rows->ids = builder->lookup.ids;
    rows->keys = builder->lookup.keys;
    return true;
}

ALWAYS_INLINE void move_item(void *column, size_t item_size, size_t to, size_t from) {
    if (column)
        memmove((uint8_t *)column + to * item_size, (uint8_t *)column + from * item_size,
                item_size);
}

static bool thin_rows(TraceBuilder *builder, const bool *keeps) {
    Trace *rows = &builder->rows;
    Lookup *lookup = &builder->lookup;
    KeyId *new_ids = memory_resize(builder->job, NULL, lookup->keys.count, sizeof *new_ids);
    if (!new_ids)
        return false;
    for (KeyId id = 0, kept = 0; id < lookup->keys.count; kept += keeps[id++])
        new_ids[id] = kept;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows->count && job_step(builder->job, i); i++) {
        KeyId id = lookup->ids[i];
        lookup->ids[count] = new_ids[id];
        move_item(rows->sizes, sizeof *rows->sizes, count, i);
        move_item(rows->times, sizeof *rows->times, count, i);
        move_item(rows->ops, sizeof *rows->ops, count, i);
        move_item(rows->ttls, sizeof *rows->ttls, count, i);
        move_item(rows->costs, sizeof *rows->costs, count, i);
        move_item(rows->key_sizes, sizeof *rows->key_sizes, count, i);
        move_item(rows->clients, sizeof *rows->clients, count, i);
        move_item(rows->evidence, sizeof *rows->evidence, count, i);
        count += keeps[id];
    }
    lookup->count = rows->count = count;
    memory_free(builder->job, new_ids);
    return job_ok(builder->job);
}

/* The second thread is idle, so this one may use its job. */
bool trace_builder_thin(TraceBuilder *builder, const bool *keeps) {
    Lookup *lookup = &builder->lookup;
    if (!thin_rows(builder, keeps) || !resize_columns(builder, &builder->rows, builder->rows.count))
        return false;
    lookup->capacity = lookup->count;
    lookup->ids = resize_column(&lookup->job, lookup->ids, lookup->count, sizeof *lookup->ids);
    dictionary_retain(&lookup->job, &lookup->keys, keeps);
    return job_advance(builder->job, 0); /* which passes on their failure */
}

static void free_batch(Job *job, Batch *batch) {
    memory_free(job, batch->keys.bytes);
    memory_free(job, batch->keys.labels);
    memory_free(job, batch->numbers);
}

bool trace_builder_finish(TraceBuilder *builder, Trace *trace) {
    Job *job = builder->job;
    bool is_whole = trace_builder_pause(builder, trace);
    if (!stop_lookup(builder) || !is_whole)
        return false;
    trace->ids = resize_column(job, trace->ids, trace->count, sizeof *trace->ids);
    dictionary_drop_index(job, &trace->keys);
    free_batch(job, &builder->filling);
    for (size_t i = 0; i < RING_SIZE; i++)
        free_batch(job, &builder->ring[i]);
    if (resize_columns(builder, trace, trace->count) && builder->stamps &&
        (builder->needs.time || builder->runs_backwards))
        expand_stamps(builder, trace);
    memory_free(job, builder->stamps);
    memory_free(job, builder);
    return job_ok(job);
}
