/* Whether a touch reaches a key depends on its time and on the key's expiry, and a key that was
 * evicted meanwhile is stored again by a later row. So touches need no place in a replay: a pass
 * from the end gives each row the TTL that comes to the same. */
#include "source/keyspace/keyspace.h"

#include "base/hash.h"
#include "base/memory.h"
#include "source/formats/redis/capture.h"
#include "source/keyspace/names.h"

#include <math.h>
#include <stdlib.h>

enum { DATABASES = 100 };

/* A key's next touch, and the expiry that it leads to. */
typedef struct Future {
    uint64_t key;
    double touched_at, expiry;
} Future;

static int compare_times(const void *a, const void *b) {
    const Touch *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static Future *find_future(Future *futures, size_t mask, uint64_t key) {
    size_t at = hash_mix(key) & mask;
    while (futures[at].key != key && futures[at].touched_at > 0)
        at = (at + 1) & mask;
    return &futures[at];
}

static double expiry_of(const Future *future, double time, double ttl) {
    const double own = ttl > 0 ? time + ttl : INFINITY;
    return future->touched_at > 0 && future->touched_at < own ? future->expiry : own;
}

static void take_touch(Touch touch, Future *futures, size_t mask, double *next_flushes) {
    for (size_t i = 0; touch.ttl == TOUCH_FLUSH && i < DATABASES; i++)
        if (touch.key == i || touch.key == ALL_DATABASES)
            next_flushes[i] = touch.time;
    if (touch.ttl == TOUCH_FLUSH)
        return;
    Future *future = find_future(futures, mask, touch.key);
    *future = (Future){touch.key, fmax(touch.time, 1e-9), expiry_of(future, touch.time, touch.ttl)};
}

bool touches_apply(Job *job, Trace *trace) {
    Touch *touches = trace->reading.touches;
    size_t left = trace->reading.touch_count;
    if (left == 0 || !trace->times)
        return true;
    if (trace->reading.file_count > 1)
        qsort(touches, left, sizeof *touches, compare_times);
    const size_t mask = (size_t)power_of_two_from(left + left / 2 + 1) - 1;
    Future *futures = memory_allocate(job, mask + 1, sizeof *futures);
    if (!trace->ttls)
        trace->ttls = memory_allocate(job, trace->count, sizeof *trace->ttls);
    double next_flushes[DATABASES];
    for (size_t i = 0; i < DATABASES; i++)
        next_flushes[i] = INFINITY;
    for (uint32_t i = trace->count; i-- > 0 && job_ok(job) && job_step(job, i);) {
        const double time = trace->times[i];
        while (left > 0 && touches[left - 1].time >= time)
            take_touch(touches[--left], futures, mask, next_flushes);
        if (trace_op_at(trace, i) == OP_PASS || trace_op_at(trace, i) == OP_DELETE)
            continue;
        const Bytes key = dictionary_key(&trace->keys, trace->ids[i]);
        const Future *future = find_future(
            futures, mask, trace->reading.capture ? captured_key_id(key) : hash_xxh3(key));
        const double expiry =
            fmin(expiry_of(future, time, trace->ttls[i]), next_flushes[key_database(key)]);
        if (expiry != time + trace->ttls[i] || expiry == time)
            trace->ttls[i] = isinf(expiry) ? 0 : fmax(expiry - time, 1e-6);
    }
    memory_free(job, futures);
    memory_free(job, touches);
    trace->reading.touches = NULL;
    trace->reading.touch_count = 0;
    return job_ok(job);
}
