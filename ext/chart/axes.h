/* A chart's axes: the range each shows, its ticks, and where a value lies along it. */
#ifndef LRUBLOOM_CHART_AXES_H
#define LRUBLOOM_CHART_AXES_H

#include "chart/chart.h"
#include "chart/ticks.h"

enum { AXIS_TICKS_MAX = 13 };

typedef struct Axis {
    RulerKind kind;
    double low; /* on a log axis, above 0 */
    double high;
    bool has_zero; /* a log axis that keeps a place for 0 at its start */
    size_t tick_count;
    Tick ticks[AXIS_TICKS_MAX];
} Axis;

/* A linear axis that begins and ends on a tick. */
bool axis_fit_y(Job *job, const Chart *chart, Axis *axis);

/* An axis whose ticks' texts stay apart along `room` characters. */
bool axis_fit_x(Job *job, const Chart *chart, double room, Axis *axis);

/* From 0 at the axis's start to 1 at its end. */
double axis_position(const Axis *axis, double value);

size_t axis_widest_tick(const Axis *axis);

/* Appends the user's label and what the ticks leave unsaid, as in "capacity (log scale)". */
void axis_append_caption(const Axis *axis, Bytes label, Buffer *caption);

#endif
