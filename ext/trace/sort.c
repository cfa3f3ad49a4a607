/* A merge sort. Each merge leaves alone the front of the left run and the back of the right run,
 * which are already in place, so a log whose rows are at most d out of place takes about log2(d)
 * passes. Unlike qsort() it is stable and can be interrupted.
 *
 * Most logs have whole seconds and many rows to each, and those are sorted by counting instead. */
#include "trace/sort.h"

#include "base/memory.h"

#include <math.h>

enum { INSERTION_MAX = 24 };

typedef struct Items {
    double *keys;
    uint32_t *positions;
} Items;

typedef struct Sorter {
    Job *job;
    Items items;
    Items spare; /* room for half of them */
} Sorter;

uint32_t *sort_positions(Job *job, uint32_t count) {
    uint32_t *positions = memory_resize(job, NULL, count, sizeof *positions);
    for (uint32_t i = 0; positions && i < count && job_step(job, i); i++)
        positions[i] = i;
    return job_ok(job) ? positions : NULL;
}

static void insertion_sort(Items items, size_t start, size_t end) {
    for (size_t i = start + 1; i < end; i++) {
        double key = items.keys[i];
        uint32_t position = items.positions[i];
        size_t place = i;
        for (; place > start && items.keys[place - 1] > key; place--) {
            items.keys[place] = items.keys[place - 1];
            items.positions[place] = items.positions[place - 1];
        }
        items.keys[place] = key;
        items.positions[place] = position;
    }
}

static size_t first_above(const double *keys, size_t start, size_t end, double bound) {
    while (start < end) {
        size_t middle = start + (end - start) / 2;
        if (keys[middle] > bound)
            end = middle;
        else
            start = middle + 1;
    }
    return start;
}

static void copy_items(Items to, size_t to_at, Items from, size_t from_at, size_t count) {
    memcpy(to.keys + to_at, from.keys + from_at, count * sizeof *to.keys);
    memcpy(to.positions + to_at, from.positions + from_at, count * sizeof *to.positions);
}

static bool merge(const Sorter *sorter, size_t start, size_t middle, size_t end) {
    Items items = sorter->items;
    Items spare = sorter->spare;
    size_t out = first_above(items.keys, start, middle, items.keys[middle]);
    size_t left_count = middle - out;
    copy_items(spare, 0, items, out, left_count);
    size_t left = 0;
    for (size_t right = middle; left < left_count && right < end; out++) {
        /* Arithmetic chooses, since a branch would be mispredicted half the time. */
        double left_key = spare.keys[left];
        double right_key = items.keys[right];
        uint32_t is_right = right_key < left_key;
        uint32_t position = spare.positions[left];
        items.positions[out] = position + is_right * (items.positions[right] - position);
        items.keys[out] = right_key < left_key ? right_key : left_key;
        right += is_right;
        left += !is_right;
        if (!job_step(sorter->job, out))
            return false;
    }
    copy_items(items, out, spare, left, left_count - left);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most 32 deep */
static bool sort_range(const Sorter *sorter, size_t start, size_t end) {
    if (end - start <= INSERTION_MAX) {
        insertion_sort(sorter->items, start, end);
        return start % JOB_STRIDE >= INSERTION_MAX || job_advance(sorter->job, 0);
    }
    size_t middle = start + (end - start) / 2;
    const double *keys = sorter->items.keys;
    return sort_range(sorter, start, middle) && sort_range(sorter, middle, end) &&
           (keys[middle - 1] <= keys[middle] || merge(sorter, start, middle, end));
}

/* How many whole numbers there are from the least key to the greatest. 0 if that is more than there
 * are keys, or some key is not whole. */
static size_t count_buckets(Job *job, const double *keys, uint32_t count, double *least) {
    double greatest = -INFINITY;
    *least = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        if (!(fabs(keys[i]) < 0x1p52) || keys[i] != (double)(int64_t)keys[i] || !job_step(job, i))
            return 0;
        *least = keys[i] < *least ? keys[i] : *least;
        greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    return count > 0 && greatest - *least < count ? (size_t)(greatest - *least) + 1 : 0;
}

static bool counting_sort(Job *job, Items items, uint32_t count, double least, size_t buckets) {
    uint32_t *ends = memory_allocate(job, buckets + 1, sizeof *ends);
    uint32_t *sorted = memory_resize(job, NULL, count, sizeof *sorted);
    if (!ends || !sorted)
        return false;
    for (uint32_t i = 0; i < count && job_step(job, i); i++)
        ends[(int64_t)(items.keys[i] - least) + 1]++;
    for (size_t bucket = 1; bucket < buckets && job_step(job, bucket); bucket++)
        ends[bucket] += ends[bucket - 1];
    if (!job_ok(job))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        sorted[ends[(int64_t)(items.keys[i] - least)]++] = items.positions[i];
        if (!job_step(job, i))
            return false;
    }
    for (size_t bucket = 0, i = 0; i < count && job_step(job, i); i++) {
        while (i == ends[bucket])
            bucket++;
        items.keys[i] = least + (double)bucket;
        items.positions[i] = sorted[i];
    }
    memory_free(job, ends);
    memory_free(job, sorted);
    return job_ok(job);
}

static bool merge_sort(Job *job, Items items, uint32_t count) {
    Sorter sorter = {job, items};
    sorter.spare.keys = memory_resize(job, NULL, count / 2, sizeof *items.keys);
    sorter.spare.positions = memory_resize(job, NULL, count / 2, sizeof *items.positions);
    if (!sorter.spare.keys || !sorter.spare.positions || !sort_range(&sorter, 0, count))
        return false;
    memory_free(job, sorter.spare.keys);
    memory_free(job, sorter.spare.positions);
    return true;
}

bool sort_by_key(Job *job, double *keys, uint32_t *positions, uint32_t count) {
    Items items;
    items.keys = keys;
    items.positions = positions;
    job_stage(job, "sorting", 0);
    double least;
    size_t buckets = count_buckets(job, keys, count, &least);
    if (!job_ok(job))
        return false;
    return buckets > 0 ? counting_sort(job, items, count, least, buckets)
                       : merge_sort(job, items, count);
}
