#include "trace/sample/sample.h"

#include <math.h>

Milestone sample_after_reads(const Sample *sample, uint64_t reads) {
    if (reads == 0)
        return sample->milestones[0];
    const Milestone *to = &sample->milestones[1];
    while (to < sample_end(sample) && to->totals[TOTAL_READS] < (double)reads)
        to++;
    if (to->totals[TOTAL_READS] <= (double)reads)
        return *to;
    Milestone point = to[-1];
    double part = ((double)reads - point.totals[TOTAL_READS]) /
                  (to->totals[TOTAL_READS] - point.totals[TOTAL_READS]);
    for (Total total = 0; total < TOTAL_COUNT; total++)
        point.totals[total] += round(part * (to->totals[total] - point.totals[total]));
    point.position += (uint32_t)round(part * (to->position - point.position));
    return point;
}

double sample_mean_size(const Sample *sample) {
    double rows = 0;
    double bytes = 0;
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        rows += sample->size_classes[i].rows;
        bytes += sample->size_classes[i].bytes;
    }
    return floor(bytes / fmax(rows, 1));
}

uint64_t round_to_count(double estimate) {
    return estimate >= 0x1p63 ? INT64_MAX : estimate > 0 ? (uint64_t)round(estimate) : 0;
}
