#include "trace/packed/packer.h"

#include "base/memory.h"
#include "trace/packed/packed.h"
#include "trace/sort.h"

/* An access's number is real + excess. The excess is what a double loses of a large integer, such
 * as a time in nanoseconds. */
typedef struct Place {
    double real;
    double excess;
} Place;

static Place place_of(Number number) {
    Place place = {.real = number.real};
    if (number.is_whole) {
        uint64_t rounded = number.real < 0 ? (uint64_t)(int64_t)number.real : (uint64_t)number.real;
        place.excess = (int32_t)((uint64_t)number.integer - rounded);
    }
    return place;
}

static bool precedes(const Place *a, const Place *b) {
    return a->real < b->real || (a->real == b->real && a->excess < b->excess);
}

bool packer_add(Job *job, Packer *packer, Number number, const Access *access) {
    if (!packer->builder)
        packer->builder = trace_builder_start(job, (Needs){NEED_OPTIONAL, NEED_OPTIONAL});
    if (packer->count == packer->capacity)
        packer->places = memory_reserve(job, packer->places, &packer->capacity, packer->count + 1,
                                        sizeof(Place));
    if (!packer->builder || !packer->places || !trace_builder_add(packer->builder, access))
        return false;
    Place *place = &packer->places[packer->count];
    *place = place_of(number);
    if (packer->count++ > 0 && precedes(place, place - 1))
        packer->is_shuffled = true;
    return true;
}

/* The arrivals in order of number: a stable sort by the excess, and then one by the real. */
static uint32_t *sort_arrivals(Job *job, Place *places, uint32_t count) {
    uint32_t *arrivals = sort_positions(job, count);
    double *keys = memory_resize(job, NULL, count, sizeof *keys);
    if (!arrivals || !keys)
        return NULL;
    for (uint32_t i = 0; i < count && job_step(job, i); i++)
        keys[i] = places[i].excess;
    if (!job_ok(job) || !sort_by_key(job, keys, arrivals, count))
        return NULL;
    for (uint32_t i = 0; i < count && job_step(job, i); i++)
        keys[i] = places[arrivals[i]].real;
    memory_free(job, places);
    if (!job_ok(job) || !sort_by_key(job, keys, arrivals, count))
        return NULL;
    memory_free(job, keys);
    return arrivals;
}

bool packer_finish(Packer *packer, Buffer *blob) {
    Job *job = blob->job;
    Trace arrived = {0};
    if (packer->builder && !trace_builder_finish(packer->builder, &arrived))
        return false;
    if (!packer->is_shuffled) {
        memory_free(job, packer->places);
        return packed_write(&arrived, blob);
    }
    Trace sorted;
    uint32_t *arrivals = sort_arrivals(job, packer->places, arrived.count);
    return arrivals && trace_select(job, &arrived, arrivals, arrived.count, &sorted) &&
           packed_write(&sorted, blob);
}
