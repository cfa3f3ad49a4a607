/* To hit, an object must be kept since its last use. That takes a volume of the cache: the
 * object's size times the number of gets in between. The cache's whole volume is its capacity times
 * all the gets, and the most hits come from spending that on the smallest volumes.
 *
 * A hit changes neither the stored size nor the TTL, so the object might have been loaded by any
 * use since the key was last written. The bound assumes the smallest size and the latest expiry. */
#include "cache/bound.h"

#include "base/memory.h"

typedef struct Loads {
    uint64_t least_size;
    double latest_deadline; /* by which it has left */
    double fresh_until;     /* after which it is stale in place, and keeps its size */
    uint32_t last_use;      /* as a number of counted gets */
    bool may_be_resident;
} Loads;

typedef struct Volumes {
    double *values; /* one for each get that could hit */
    size_t count;
    uint32_t gets;
} Volumes;

typedef struct Scan {
    const Setup *setup;
    uint32_t begin;
    Loads *loads; /* by id */
    Volumes volumes;
} Scan;

ALWAYS_INLINE void note_row(Scan *scan, Request request, double lazy_ttl) {
    const Setup *setup = scan->setup;
    Volumes *volumes = &scan->volumes;
    Loads *loads = &scan->loads[request.id];
    if (request.op == OP_PASS)
        return;
    if (request.op != OP_GET || !loads->may_be_resident || request.time >= loads->latest_deadline) {
        *loads = (Loads){.least_size = UINT64_MAX};
    }
    if (request.op == OP_GET && request.position >= scan->begin) {
        volumes->gets++;
        volumes->values[volumes->count] =
            (double)loads->least_size * (volumes->gets - loads->last_use);
        volumes->count += loads->may_be_resident && request.time < loads->fresh_until;
    }
    loads->last_use = volumes->gets;
    loads->fresh_until = fmax(loads->fresh_until, request.time + lazy_ttl);
    bool is_load = request.op == OP_GET || (request.op == OP_SET && !setup->cache.invalidates);
    if (is_load && request.size <= min_u64(setup->capacity.amount, setup->cache.max_object)) {
        loads->least_size = min_u64(loads->least_size, request.size);
        loads->latest_deadline = fmax(loads->latest_deadline, request.time + request.ttl);
        loads->may_be_resident = true;
    }
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Doubles from 0 up sort as their bits do. */
static inline size_t digit_of(double volume, int shift) {
    uint64_t bits;
    memcpy(&bits, &volume, sizeof bits);
    return (size_t)(bits << shift >> (64 - DIGIT_BITS));
}

/* How many of the smallest volumes fit the budget. Each round sums them by their next digit, takes
 * the digits that fit whole, and keeps only the volumes of the first that does not. */
static uint64_t count_smallest(double *volumes, size_t count, double budget) {
    uint64_t taken = 0;
    for (int shift = 1; shift < 64 && count > 0; shift += DIGIT_BITS) {
        double sums[DIGITS] = {0};
        for (size_t i = 0; i < count; i++)
            sums[digit_of(volumes[i], shift)] += volumes[i];
        size_t digit = 0;
        while (digit < DIGITS && sums[digit] <= budget)
            budget -= sums[digit++];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            size_t own = digit_of(volumes[i], shift);
            volumes[kept] = volumes[i];
            kept += own == digit;
            taken += own < digit;
        }
        count = kept;
    }
    return count > 0 ? taken + (uint64_t)(budget / volumes[0]) : taken; /* those left are equal */
}

bool bound_hits(Job *job, const Setup *setup, const Trace *trace, uint32_t begin, uint64_t *hits) {
    Scan scan = {setup,
                 begin,
                 memory_allocate(job, trace->keys.count, sizeof(Loads)),
                 {memory_resize(job, NULL, trace->count - begin, sizeof(double))}};
    for (uint32_t i = 0; i < trace->count && job_ok(job) && job_step(job, i); i++) {
        if (i + LOOKAHEAD < trace->count)
            __builtin_prefetch(&scan.loads[trace->ids[i + LOOKAHEAD]]);
        Request request = request_at(trace, i, setup->cache.ttl);
        request.ttl = setup->cache.has_lazy_rows ? NO_TTL : request.ttl;
        note_row(&scan, request, description_lazy_ttl(&setup->cache, trace, i));
    }
    if (!job_ok(job))
        return false;
    Volumes volumes = scan.volumes;
    double budget = (double)setup->capacity.amount * volumes.gets;
    *hits = setup->capacity.amount > 0 ? count_smallest(volumes.values, volumes.count, budget) : 0;
    return true;
}
