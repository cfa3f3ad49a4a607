#include "chart/axes.h"

#include <float.h>
#include <math.h>

enum { Y_TICKS_MAX = 8, LOG_RATIO_MIN = 100, TICK_GAP = 2 };

/* The share of a log axis that lies between 0 and its lowest value. */
#define ZERO_SHARE 0.08

typedef struct Extent {
    double low;
    double high;
    double lowest_positive; /* infinite if there is none */
    double mean;
    bool is_whole;
} Extent;

typedef enum Coordinate { COORDINATE_X, COORDINATE_Y } Coordinate;

static bool measure(Job *job, const Chart *chart, Coordinate coordinate, Extent *extent) {
    *extent = (Extent){INFINITY, -INFINITY, INFINITY, .is_whole = true};
    uint64_t count = 0;
    for (const Series *series = chart->series; series < chart->series + chart->series_count;
         series++) {
        for (size_t i = 0; i < series->count; i++) {
            double value = coordinate == COORDINATE_X ? series->points[i].x : series->points[i].y;
            extent->low = fmin(extent->low, value);
            extent->high = fmax(extent->high, value);
            if (value > 0)
                extent->lowest_positive = fmin(extent->lowest_positive, value);
            extent->mean += value;
            extent->is_whole &= value == floor(value);
            if (!job_step(job, count++))
                return false;
        }
    }
    extent->mean /= (double)count;
    return true;
}

static bool is_log(const Axis *axis) {
    return axis->kind == RULER_DECIMAL_LOG || axis->kind == RULER_BYTES_LOG;
}

double axis_position(const Axis *axis, double value) {
    if (!is_log(axis)) /* halves, since the whole span may be beyond a double */
        return (value / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2);
    if (value == 0)
        return 0;
    double start = axis->has_zero ? ZERO_SHARE : 0;
    return start + (1 - start) * (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low));
}

/* Gives a range some width if doubles could not divide it into ticks. */
static void widen_if_flat(Axis *axis, bool is_whole) {
    double largest = fmax(fabs(axis->low), fabs(axis->high));
    if (!is_log(axis) && largest < 1e-290) {
        axis->high = 1;
    } else if (axis->high - axis->low <= largest * 1e-12) {
        double margin = is_log(axis)               ? largest / 2
                        : axis->kind == RULER_TIME ? 60
                                                   : fmax(largest / 10, is_whole);
        axis->low = fmax(axis->low - margin, -DBL_MAX);
        axis->high = fmin(axis->high + fmax(margin, DBL_TRUE_MIN), DBL_MAX);
    }
}

static bool add_tick(Axis *axis, Tick tick) {
    if (!isfinite(tick.value) || (tick.value == 0 && is_log(axis)))
        return true; /* it is beyond a double */
    if (axis->tick_count == AXIS_TICKS_MAX)
        return false;
    axis->ticks[axis->tick_count++] = tick;
    axis->low = fmin(axis->low, tick.value);
    axis->high = fmax(axis->high, tick.value);
    return true;
}

/* Gives a bare axis the ruler's ticks within its range, or if `encloses` stretches it to the next
 * on either side. False if they are too many. */
static bool lay_ruler(Axis *axis, Ruler ruler, bool encloses) {
    double low = axis->low;
    double high = axis->high;
    double largest = fmax(fabs(low), fabs(high));
    if (axis->has_zero)
        axis->ticks[axis->tick_count++] = (Tick){0, "0"};
    int64_t index = ruler_index_near(ruler, low) - 3;
    while (ruler_tick(ruler, index + 1, largest).value <= low)
        index++;
    for (;; index++) {
        Tick tick = ruler_tick(ruler, index, largest);
        bool is_shown = encloses || (tick.value >= low && tick.value <= high);
        if (is_shown && !add_tick(axis, tick))
            return false;
        if (tick.value >= high)
            return true;
    }
}

bool axis_fit_y(Job *job, const Chart *chart, Axis *axis) {
    Extent extent;
    if (!measure(job, chart, COORDINATE_Y, &extent))
        return false;
    Axis bare = {RULER_DECIMAL, extent.low, extent.high};
    /* Heights are easier to compare from zero, if that costs little room. */
    if (bare.low > 0 && (bare.low < bare.high / 3 || bare.low == bare.high))
        bare.low = 0;
    widen_if_flat(&bare, false);
    for (Ruler ruler = ruler_finest(bare.kind, bare.high - bare.low, false);; ruler.level++) {
        *axis = bare;
        if (lay_ruler(axis, ruler, true) && axis->tick_count <= Y_TICKS_MAX)
            return true;
    }
}

/* Values from 0 are mostly counted off evenly, as minutes are, unless they crowd the low end. */
static bool calls_for_log(Extent extent) {
    return extent.high / LOG_RATIO_MIN >= extent.lowest_positive &&
           (extent.low > 0 || (extent.low == 0 && extent.mean < extent.high / 3));
}

static RulerKind ruler_kind(Scale scale, Extent extent) {
    switch (scale) {
    case SCALE_AUTO: return calls_for_log(extent) ? RULER_DECIMAL_LOG : RULER_DECIMAL;
    case SCALE_LOG: return extent.high > 0 ? RULER_DECIMAL_LOG : RULER_DECIMAL;
    case SCALE_BYTES: return calls_for_log(extent) ? RULER_BYTES_LOG : RULER_BYTES;
    case SCALE_TIME: return RULER_TIME;
    default: return RULER_DECIMAL;
    }
}

/* The outermost texts may be pushed inwards, so each pair is given room for the longer. */
static bool ticks_stay_apart(const Axis *axis, double room) {
    for (size_t i = axis->has_zero ? 2 : 1; i < axis->tick_count; i++) {
        const Tick *left = &axis->ticks[i - 1];
        const Tick *right = &axis->ticks[i];
        double distance = axis_position(axis, right->value) - axis_position(axis, left->value);
        if (distance * room < (double)(max_u64(strlen(left->text), strlen(right->text)) + TICK_GAP))
            return false;
    }
    return true;
}

bool axis_fit_x(Job *job, const Chart *chart, double room, Axis *axis) {
    Extent extent;
    if (!measure(job, chart, COORDINATE_X, &extent))
        return false;
    Axis bare = {ruler_kind(chart->x_scale, extent), extent.low, extent.high};
    if (is_log(&bare)) {
        bare.low = extent.lowest_positive;
        bare.has_zero = extent.low == 0;
    }
    widen_if_flat(&bare, extent.is_whole);
    /* This ends: at worst a ruler is so coarse that one tick is left. */
    for (Ruler ruler = ruler_finest(bare.kind, bare.high - bare.low, extent.is_whole);;
         ruler.level++) {
        *axis = bare;
        if (!lay_ruler(axis, ruler, false))
            continue;
        if (axis->tick_count < 2U + axis->has_zero) {
            *axis = bare;
            lay_ruler(axis, ruler, true);
        }
        if (ticks_stay_apart(axis, room))
            return true;
    }
}

size_t axis_widest_tick(const Axis *axis) {
    size_t widest = 0;
    for (size_t i = 0; i < axis->tick_count; i++)
        widest = max_u64(widest, strlen(axis->ticks[i].text));
    return widest;
}

void axis_append_caption(const Axis *axis, Bytes label, Buffer *caption) {
    buffer_append(caption, label);
    const char *opening = label.size > 0 ? " (" : "";
    const char *closing = label.size > 0 ? ")" : "";
    if (is_log(axis))
        buffer_printf(caption, "%slog scale%s", opening, closing);
    else if (axis->kind == RULER_TIME)
        buffer_printf(caption, "%sUTC, from %s%s", opening,
                      tick_of_time(axis->low, "%Y-%m-%d").text, closing);
}
