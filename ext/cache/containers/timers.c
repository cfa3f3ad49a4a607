#include "cache/containers/timers.h"

#include "base/hash.h"
#include "base/memory.h"

#include <math.h>

Timers *timers_start(Job *job, uint32_t keys) {
    Timers *timers = memory_allocate(job, 1, sizeof *timers);
    if (!timers)
        return NULL;
    timers->soonest = INFINITY;
    timers->of = memory_resize(job, NULL, keys, sizeof *timers->of);
    for (size_t i = 0; i < COUNT_OF(timers->tails); i++)
        timers->tails[i] = NO_KEY;
    return heap_start(job, &timers->heads, keys, keys) ? timers : NULL;
}

static void note_soonest(Timers *timers) {
    timers->soonest = timers->heads.count > 0 ? timers->heads.items[0].priority : INFINITY;
}

void timers_set(Timers *timers, KeyId id, double now, double ttl) {
    uint64_t bits;
    memcpy(&bits, &ttl, sizeof bits);
    KeyId *tail = &timers->tails[hash_mix(bits) >> (64 - TIMER_TAIL_BITS)];
    Timer timer = {.deadline = now + ttl, .earlier = NO_KEY, .later = NO_KEY};
    Timer *last = *tail == NO_KEY ? NULL : &timers->of[*tail];
    if (last && last->later == NO_KEY && last->deadline <= timer.deadline) {
        last->later = id;
        timer.earlier = *tail;
    } else {
        heap_push(&timers->heads, (HeapItem){.priority = timer.deadline, .id = id});
        note_soonest(timers);
    }
    timers->of[id] = timer;
    *tail = id;
}

void timers_cancel(Timers *timers, KeyId id) {
    Timer timer = timers->of[id];
    timers->of[id].later = id;
    if (timer.later != NO_KEY)
        timers->of[timer.later].earlier = timer.earlier;
    if (timer.earlier != NO_KEY) {
        timers->of[timer.earlier].later = timer.later;
        return;
    }
    timers->lead -= timers->lead > 0;
    if (timer.later == NO_KEY)
        heap_remove(&timers->heads, id);
    else
        heap_replace(
            &timers->heads, id,
            (HeapItem){.priority = timers_deadline(timers, timer.later), .id = timer.later});
    note_soonest(timers);
}
