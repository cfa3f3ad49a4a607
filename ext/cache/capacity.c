#include "cache/capacity.h"

#include "text/units.h"

bool capacity_parse(Bytes text, Capacity *capacity) {
    *capacity = (Capacity){0};
    text = bytes_trim(text);
    uint8_t last = text.size > 0 ? text.data[text.size - 1] : 0;
    if (last == '%') {
        uint64_t for_largest_trace;
        capacity->percentage = (Bytes){text.data, text.size - 1};
        return number_scale(capacity->percentage, ACCESSES_MAX, 100, &for_largest_trace);
    }
    /* A unit must end in B, because 10k could as well be entries as bytes. */
    Number entries;
    capacity->in_bytes = last == 'B' || last == 'b';
    return (capacity->in_bytes || number_parse(text, &entries)) &&
           size_parse(text, &capacity->amount);
}

void capacity_resolve(Capacity *capacity, const Trace *trace) {
    Number share;
    if (number_parse(capacity->percentage, &share) && share.real > 0 &&
        number_scale(capacity->percentage, trace_scale_up(trace, trace->keys.count), 100,
                     &capacity->amount))
        capacity->amount = max_u64(capacity->amount, 1);
    capacity->percentage = (Bytes){0};
}
