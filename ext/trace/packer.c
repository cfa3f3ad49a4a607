#include "trace/packer.h"

#include "base/memory.h"
#include "trace/packed.h"

/* An access's number is real + excess. The excess is what a double loses of a large integer, such
 * as a time in nanoseconds. */
typedef struct Place {
    double real;
    int32_t excess;
    uint32_t arrival;
} Place;

static Place place_of(Number number, size_t arrival) {
    Place place = {.real = number.real, .arrival = (uint32_t)arrival};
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
    *place = place_of(number, packer->count);
    if (packer->count++ > 0 && precedes(place, place - 1))
        packer->is_shuffled = true;
    return true;
}

/* Merges each pair of sorted runs of `width` places. */
static bool merge_runs(Job *job, const Place *from, Place *to, size_t count, size_t width) {
    for (size_t out = 0; out < count;) {
        const Place *left = from + out;
        const Place *middle = from + min_u64(out + width, count);
        const Place *right = middle;
        const Place *end = from + min_u64(out + 2 * width, count);
        for (; from + out < end; out++) {
            bool from_right = left == middle || (right < end && precedes(right, left));
            to[out] = from_right ? *right++ : *left++;
            if (!job_step(job, out))
                return false;
        }
    }
    return true;
}

/* The arrivals in order of number. A merge sort, because qsort() cannot be interrupted. */
static uint32_t *sort_arrivals(Job *job, Place *places, size_t count) {
    Place *spare = memory_resize(job, NULL, count, sizeof *spare);
    if (!spare)
        return NULL;
    job_stage(job, "sorting", 0);
    for (size_t width = 1; width < count; width *= 2) {
        if (!merge_runs(job, places, spare, count, width))
            return NULL;
        Place *merged = spare;
        spare = places;
        places = merged;
    }
    memory_free(job, spare);
    uint32_t *arrivals = memory_resize(job, NULL, count, sizeof *arrivals);
    for (size_t i = 0; arrivals && i < count; i++)
        arrivals[i] = places[i].arrival;
    memory_free(job, places);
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
    uint32_t *arrivals = sort_arrivals(job, packer->places, packer->count);
    return arrivals && trace_select(job, &arrived, arrivals, arrived.count, &sorted) &&
           packed_write(&sorted, blob);
}
