#include "chart/chart.h"

#include "base/memory.h"
#include "text/number.h"

#include <math.h>

/* The start of the year 10000. Times in milliseconds are beyond it. */
#define TIME_LIMIT 253402300800.0

static bool check_x(Job *job, Scale scale, double x) {
    if (scale == SCALE_LOG && x < 0)
        return job_fail(job, "x is %s, which a log scale cannot show; use the scale 'linear'",
                        number_format(x).text);
    if (scale == SCALE_TIME && fabs(x) >= TIME_LIMIT)
        return job_fail(job, "x is %s, which is too large for a Unix time; give it in seconds",
                        number_format(x).text);
    return true;
}

static Series *find_series(Job *job, Chart *chart, Bytes name) {
    for (size_t i = 0; i < chart->series_count; i++)
        if (bytes_equal(chart->series[i].name, name))
            return &chart->series[i];
    if (chart->series_count == CHART_SERIES_MAX) {
        job_record_error(job,
                         "series %s is one more than the %d that a chart can tell apart; "
                         "draw fewer, or several charts with GROUP BY",
                         bytes_quote(name).text, CHART_SERIES_MAX);
        return NULL;
    }
    Buffer copy = {.job = job};
    buffer_append(&copy, name);
    Series *series = &chart->series[chart->series_count++];
    series->name = buffer_bytes(&copy);
    return job_ok(job) ? series : NULL;
}

bool chart_add(Job *job, Chart *chart, Bytes name, Point point) {
    Series *series = check_x(job, chart->x_scale, point.x) ? find_series(job, chart, name) : NULL;
    if (!series)
        return false;
    Point *points =
        memory_reserve(job, series->points, &series->capacity, series->count + 1, sizeof *points);
    if (!points)
        return false;
    series->points = points;
    points[series->count++] = point;
    return true;
}
