#include "cache/capacity.h"

static const struct {
    const char *name;
    uint64_t bytes;
} units[] = {
    {"B", 1},
    {"kB", 1000},
    {"MB", 1000000},
    {"GB", 1000000000},
    {"TB", 1000000000000},
    {"KiB", (uint64_t)1 << 10},
    {"MiB", (uint64_t)1 << 20},
    {"GiB", (uint64_t)1 << 30},
    {"TiB", (uint64_t)1 << 40},
};

/* Whether `text` ends with `suffix`, and what comes before. */
static bool split_suffix(Bytes text, const char *suffix, Bytes *number) {
    if (text.size < strlen(suffix))
        return false;
    *number = (Bytes){text.data, text.size - strlen(suffix)};
    return bytes_match(bytes_after(text, number->size), suffix);
}

bool capacity_parse(Bytes text, Capacity *capacity) {
    *capacity = (Capacity){0};
    text = bytes_trim(text);
    Bytes digits;
    if (split_suffix(text, "%", &digits)) {
        uint64_t for_largest_trace;
        capacity->percentage = digits;
        return number_scale(digits, ACCESSES_MAX, 100, &for_largest_trace);
    }
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        capacity->in_bytes = split_suffix(text, units[i].name, &digits) &&
                             number_scale(digits, units[i].bytes, 1, &capacity->amount);
        if (capacity->in_bytes)
            return true;
    }
    Number entries;
    if (!number_parse(text, &entries) || !entries.is_whole || entries.integer < 0)
        return false;
    capacity->amount = (uint64_t)entries.integer;
    return true;
}

void capacity_resolve(Capacity *capacity, const Trace *trace) {
    Number share;
    if (number_parse(capacity->percentage, &share) && share.real > 0 &&
        number_scale(capacity->percentage, trace_scale_up(trace, trace->keys.count), 100,
                     &capacity->amount))
        capacity->amount = max_u64(capacity->amount, 1);
    capacity->percentage = (Bytes){0};
}
