/* A merge sort. Each merge leaves alone the front of the left run and the back of the right run,
 * which are already in place, so a log whose rows are at most d out of place takes about log2(d)
 * passes. Unlike qsort() it is stable and can be interrupted. */
#include "trace/sort.h"

#include "base/memory.h"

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
    for (uint32_t i = 0; positions && i < count; i++)
        positions[i] = i;
    return positions;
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

bool sort_by_key(Job *job, double *keys, uint32_t *positions, uint32_t count) {
    Sorter sorter = {.job = job};
    sorter.items.keys = keys;
    sorter.items.positions = positions;
    sorter.spare.keys = memory_resize(job, NULL, count / 2, sizeof *keys);
    sorter.spare.positions = memory_resize(job, NULL, count / 2, sizeof *positions);
    job_stage(job, "sorting", 0);
    if (!sorter.spare.keys || !sorter.spare.positions || !sort_range(&sorter, 0, count))
        return false;
    memory_free(job, sorter.spare.keys);
    memory_free(job, sorter.spare.positions);
    return true;
}
