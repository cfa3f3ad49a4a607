#include "source/nodes.h"

#include <math.h>

/* Rotated logs overlap by the requests that were under way. */
enum { OVERLAP_SECONDS = 60, LANES_MAX = 255 };

/* The files of one node, one after another. */
typedef struct Lane {
    const char *path; /* of the latest */
    double end;
} Lane;

static size_t common_size(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

/* Of the lanes that have ended, the one whose last file has the most similar name. */
static size_t choose_lane(const Lane *lanes, size_t count, const char *path, double start,
                          double end) {
    const double overlap = fmin(OVERLAP_SECONDS, (end - start) / 2);
    size_t best = count;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].end <= start + overlap &&
            (best == count ||
             common_size(lanes[i].path, path) > common_size(lanes[best].path, path)))
            best = i;
    return best;
}

/* Returns the number of lanes, or 0 if there are too many. */
static size_t assign_lanes(const uint32_t *starts, Trace *trace, bool marks_rows) {
    Lane lanes[LANES_MAX];
    size_t count = 0;
    for (size_t file = 0; file < trace->reading.file_count; file++) {
        const uint32_t begin = starts[file],
                       end = file + 1 < trace->reading.file_count ? starts[file + 1] : trace->count;
        if (begin >= end)
            continue;
        const char *path = trace->reading.files[file];
        const size_t lane =
            choose_lane(lanes, count, path, trace->times[begin], trace->times[end - 1]);
        if (lane == LANES_MAX)
            return 0;
        count += lane == count;
        lanes[lane] = (Lane){path, trace->times[end - 1]};
        for (uint32_t i = begin; marks_rows && i < end; i++)
            trace->evidence[i].edge = (lane + 1) & LANES_MAX;
    }
    return count;
}

bool nodes_mark_files(Job *job, const uint32_t *file_starts, Trace *trace) {
    if (trace->evidence && trace->times && !trace->reading.is_cdn && !trace->reading.is_keyspace &&
        assign_lanes(file_starts, trace, false) > 1)
        assign_lanes(file_starts, trace, true);
    return job_advance(job, 0);
}
