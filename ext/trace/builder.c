#include "trace/builder.h"

#include "base/memory.h"
#include "base/thread.h"

/* A batch is worth a thread's waking, and the ring outlasts a pause to enlarge the index. */
enum { BATCH_KEYS = 1 << 14, BATCH_BYTES = 1 << 19, RING_SIZE = 16 };

typedef struct Batch {
    KeyBatch keys;
    size_t size, bytes_capacity, labels_capacity;
} Batch;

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
    uint32_t count;
    Batch filling;
    int64_t *sizes;
    double *times;
    size_t sizes_capacity, times_capacity;

    Batch ring[RING_SIZE];
    pthread_t thread;
    bool has_thread;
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
    if (!dictionary_intern(&lookup->job, &lookup->keys, &batch->keys, ids + lookup->count))
        return false;
    lookup->count += batch->keys.count;
    batch->size = batch->keys.count = 0;
    return true;
}

static void *look_up_batches(void *argument) {
    TraceBuilder *builder = argument;
    Monitor *monitor = &builder->monitor;
    pthread_mutex_lock(&monitor->lock);
    while (!builder->is_over && job_ok(&builder->lookup.job)) {
        if (builder->looked_up == builder->sent) {
            pthread_cond_wait(&monitor->changed, &monitor->lock);
            continue;
        }
        Batch *batch = &builder->ring[builder->looked_up % RING_SIZE];
        pthread_mutex_unlock(&monitor->lock);
        bool ok = look_up(&builder->lookup, batch);
        pthread_mutex_lock(&monitor->lock);
        builder->looked_up += ok;
        pthread_cond_signal(&monitor->changed);
    }
    pthread_mutex_unlock(&monitor->lock);
    return NULL;
}

/* Ends the second thread, and takes over its memory and its error. */
static bool stop_lookup(TraceBuilder *builder) {
    if (builder->has_thread) {
        pthread_mutex_lock(&builder->monitor.lock);
        builder->is_over = true;
        pthread_cond_signal(&builder->monitor.changed);
        pthread_mutex_unlock(&builder->monitor.lock);
        pthread_join(builder->thread, NULL);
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
    builder->monitor = (Monitor)MONITOR_INITIALIZER;
    job_begin_child(&builder->lookup.job, job, true);
    return builder;
}

/* Waits until no more than `backlog` batches are still to be looked up. */
static bool await_lookup(TraceBuilder *builder, uint64_t backlog) {
    pthread_mutex_lock(&builder->monitor.lock);
    while (builder->sent - builder->looked_up > backlog &&
           monitor_wait(&builder->monitor, builder->job))
        continue;
    pthread_mutex_unlock(&builder->monitor.lock);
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
    pthread_mutex_lock(&builder->monitor.lock);
    builder->sent++;
    pthread_mutex_unlock(&builder->monitor.lock);
    pthread_cond_signal(&builder->monitor.changed);
    return true;
}

static bool send_full_batch(TraceBuilder *builder) {
    if (!builder->has_thread && builder->job->host->threads > 1) {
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

/* Keeps this access's size or time, both of which take 8 bytes. The array is made for the first
 * value that is not absent. */
static void *keep_value(TraceBuilder *builder, void *values, size_t *capacity, const void *value,
                        const void *absent) {
    enum { VALUE_SIZE = 8 };
    uint8_t *grown = values;
    if (builder->count >= *capacity)
        grown = memory_reserve(builder->job, values, capacity, builder->count + 1, VALUE_SIZE);
    if (!grown)
        return values;
    for (size_t i = 0; !values && i < builder->count; i++)
        memcpy(grown + i * VALUE_SIZE, absent, VALUE_SIZE);
    memcpy(grown + (size_t)builder->count * VALUE_SIZE, value, VALUE_SIZE);
    return grown;
}

static bool keep_size_and_time(TraceBuilder *builder, const Access *access) {
    static const Access absent = {.size = ABSENT, .time = ABSENT};
    if (builder->needs.size != NEED_IGNORED && (builder->sizes || access->size >= 0))
        builder->sizes = keep_value(builder, builder->sizes, &builder->sizes_capacity,
                                    &access->size, &absent.size);
    if (builder->needs.time != NEED_IGNORED && (builder->times || access->time >= 0))
        builder->times = keep_value(builder, builder->times, &builder->times_capacity,
                                    &access->time, &absent.time);
    return job_ok(builder->job);
}

bool trace_builder_add(TraceBuilder *builder, const Access *access) {
    Batch *batch = &builder->filling;
    size_t size = access->key.size;
    bool fits = batch->keys.count < batch->labels_capacity &&
                batch->size + size + KEY_PADDING <= batch->bytes_capacity;
    if (!fits && !make_room(builder, size))
        return false;
    if (builder->count == ACCESSES_MAX)
        return job_fail(builder->job,
                        "the trace has more than the limit of %u accesses; replay a part of it",
                        ACCESSES_MAX);
    if ((builder->needs.size || builder->needs.time) && !keep_size_and_time(builder, access))
        return false;
    builder->count++;
    batch->keys.labels[batch->keys.count++] = key_label(size, access->is_blob);
    batch->size += size;
    memcpy(batch->keys.bytes + batch->size - size, access->key.data, size);
    return true;
}

static void free_batch(Job *job, Batch *batch) {
    memory_free(job, batch->keys.bytes);
    memory_free(job, batch->keys.labels);
}

bool trace_builder_finish(TraceBuilder *builder, Trace *trace) {
    Job *job = builder->job;
    if (job_ok(job) && send_batch(builder))
        await_lookup(builder, 0);
    if (!stop_lookup(builder))
        return false;
    *trace = (Trace){.count = builder->count,
                     .ids = builder->lookup.ids,
                     .sizes = builder->sizes,
                     .times = builder->times,
                     .keys = builder->lookup.keys};
    dictionary_drop_index(job, &trace->keys);
    free_batch(job, &builder->filling);
    for (size_t i = 0; i < RING_SIZE; i++)
        free_batch(job, &builder->ring[i]);
    memory_free(job, builder);
    return true;
}
