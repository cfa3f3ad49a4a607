/* A line chart: named series of points, which may arrive in any order. Start with all zeros. */
#ifndef LRUBLOOM_CHART_CHART_H
#define LRUBLOOM_CHART_CHART_H

#include "base/buffer.h"

/* As many as there are ways to draw a line. */
enum { CHART_SERIES_MAX = 35 };

typedef struct Point {
    double x;
    double y;
} Point;

typedef struct Series {
    Bytes name;
    Point *points;
    size_t count;
    size_t capacity;
} Series;

/* AUTO and BYTES are logarithmic if the values call for it. TIME is in Unix seconds. */
typedef enum Scale { SCALE_AUTO, SCALE_LINEAR, SCALE_LOG, SCALE_BYTES, SCALE_TIME } Scale;

typedef struct Chart {
    Bytes title; /* each of the three may be empty */
    Bytes x_label;
    Bytes y_label;
    Scale x_scale;
    size_t series_count;
    Series series[CHART_SERIES_MAX]; /* in order of first appearance */
} Chart;

/* Adds a finite point. The name is copied. */
bool chart_add(Job *job, Chart *chart, Bytes name, Point point);

/* A lone series without a name needs none. */
static inline bool chart_has_legend(const Chart *chart) {
    return chart->series_count > 1 || chart->series[0].name.size > 0;
}

/* Each appends a drawing of a chart that has at least one point. */
bool chart_draw_svg(const Chart *chart, Buffer *svg);
bool chart_draw_text(const Chart *chart, Buffer *text);

#endif
