/* Chooses each axis's range and ticks. */
#include "chart/plot.h"
#include "text/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

/* An endless series of round values. The axis takes the finest ruler whose ticks fit. */
typedef struct Ruler {
    RulerKind kind;

    /* Higher is coarser. On a linear ruler it is the step's rank or binary exponent. On a log ruler
     * it is the number of powers in a step, and 0 gives 1, 2, 5, 10. */
    int level;
} Ruler;

/* digits * 10^exponent, exactly. */
typedef struct Round {
    int64_t digits;
    int exponent;
} Round;

/* The series ... 0.5, 1, 2, 5, 10 ..., in which 1 has rank 0. */
static Round round_of_rank(int64_t rank) {
    static const int64_t digits[] = {1, 2, 5};
    int64_t place = (rank % 3 + 3) % 3;
    return (Round){digits[place], (int)((rank - place) / 3)};
}

/* By way of text, since 3 * 0.1 is not the double that is written 0.3. */
static double value_of(Round round) {
    char text[48];
    snprintf(text, sizeof text, "%" PRId64 "e%d", round.digits, round.exponent);
    Number number;
    return number_parse(bytes_of_text(text), &number) ? number.real
                                                      : copysign(INFINITY, (double)round.digits);
}

static double step_of_rank(int rank) {
    return value_of(round_of_rank(rank));
}

static Tick plain_tick(double value) {
    Tick tick = {value};
    snprintf(tick.text, sizeof tick.text, "%s", number_format(value).text);
    return tick;
}

/* 2500 as 2.5k. */
static Tick abbreviated_tick(Round round) {
    static const char prefixes[] = " kMGTPE";
    Tick tick = plain_tick(value_of(round));
    if (fabs(tick.value) >= 1e3 && fabs(tick.value) < 1e21) {
        int thousands = (int)log10(fabs(tick.value)) / 3;
        round.exponent -= 3 * thousands;
        snprintf(tick.text, sizeof tick.text, "%s%c", number_format(value_of(round)).text,
                 prefixes[thousands]);
    }
    return tick;
}

/* 0.1 as 0.10 among steps of 0.05. */
static Tick padded_tick(Round round) {
    Tick tick = plain_tick(value_of(round));
    if (round.exponent >= 0 || round.digits == 0 || strchr(tick.text, 'e'))
        return tick;
    size_t size = strlen(tick.text);
    size_t point = strcspn(tick.text, ".");
    if (point == size)
        tick.text[size++] = '.';
    while (size <= point + (size_t)-round.exponent)
        tick.text[size++] = '0';
    tick.text[size] = '\0';
    return tick;
}

static Tick decimal_tick(int rank, int64_t index, double largest) {
    Round round = round_of_rank(rank);
    round.digits *= index;
    bool has_few_digits = largest < 500 * step_of_rank(rank);
    return largest >= 1e4 && has_few_digits ? abbreviated_tick(round) : padded_tick(round);
}

/* In the largest unit that needs no more than quarters. */
static Tick bytes_tick(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    double count = bytes;
    for (; unit + 1 < COUNT_OF(units) && fabs(count) >= 1024 && fmod(count, 256) == 0; unit++)
        count /= 1024;
    Tick tick = {bytes};
    snprintf(tick.text, sizeof tick.text, "%s %s", number_format(count).text, units[unit]);
    return tick;
}

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, YEAR = 31556952, MONTH = YEAR / 12 };

/* In seconds. Months and years are of average length. */
static double time_step(int level) {
    static const int steps[] = {
        1,           2,           5,        10,       30,        MINUTE,    2 * MINUTE, 5 * MINUTE,
        15 * MINUTE, 30 * MINUTE, HOUR,     2 * HOUR, 3 * HOUR,  6 * HOUR,  12 * HOUR,  DAY,
        2 * DAY,     7 * DAY,     14 * DAY, MONTH,    2 * MONTH, 3 * MONTH, 6 * MONTH};
    int listed = COUNT_OF(steps);
    return level < listed ? steps[level] : YEAR * step_of_rank(level - listed);
}

static struct tm calendar_of(double seconds) {
    struct tm calendar;
    gmtime_r(&(time_t){(time_t)floor(seconds)}, &calendar);
    return calendar;
}

/* A Unix time in UTC, in a strftime() format. */
static Tick tick_of_time(double seconds, const char *format) {
    Tick tick = {seconds};
    struct tm calendar = calendar_of(seconds);
    strftime(tick.text, sizeof tick.text, format, &calendar);
    return tick;
}

/* strftime would name the month in the host's language and encoding. */
static Tick day_tick(double seconds) {
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    Tick tick = {seconds};
    struct tm calendar = calendar_of(seconds);
    snprintf(tick.text, sizeof tick.text, "%s %d", months[calendar.tm_mon], calendar.tm_mday);
    return tick;
}

static Tick time_tick(double step, int64_t index) {
    double seconds = (double)index * step;
    if (step >= MONTH) {
        struct tm first = {.tm_year = 70, .tm_mon = (int)(seconds / MONTH), .tm_mday = 1};
        return tick_of_time((double)timegm(&first), step >= YEAR ? "%Y" : "%Y-%m");
    }
    if (fmod(seconds, DAY) == 0)
        return day_tick(seconds);
    return tick_of_time(seconds, step >= MINUTE ? "%H:%M" : "%H:%M:%S");
}

/* A ruler to start from: too fine for `span`, or the finest there is. Its steps are at least 1 if
 * `is_whole`. */
static Ruler ruler_finest(RulerKind kind, double span, bool is_whole) {
    double step = fmin(span, 1e308) / 20;
    switch (kind) {
    case RULER_DECIMAL: return (Ruler){kind, (int)fmax(3 * log10(step), is_whole ? 0 : -1000)};
    case RULER_BYTES: return (Ruler){kind, (int)fmax(log2(step), 0)};
    case RULER_BYTES_LOG: return (Ruler){kind, 1};
    default: return (Ruler){kind, 0};
    }
}

/* The number of a tick within one or two of `value`. */
static int64_t ruler_index_near(Ruler ruler, double value) {
    switch (ruler.kind) {
    case RULER_DECIMAL: return (int64_t)(value / step_of_rank(ruler.level));
    case RULER_DECIMAL_LOG:
        return (int64_t)(log10(value) * (ruler.level == 0 ? 3 : 1.0 / ruler.level));
    case RULER_BYTES: return (int64_t)ldexp(value, -ruler.level);
    case RULER_BYTES_LOG: return (int64_t)(log2(value) / ruler.level);
    default: return (int64_t)(value / time_step(ruler.level));
    }
}

/* `largest` is the largest magnitude on the axis, so that all its ticks are written alike. */
static Tick ruler_tick(Ruler ruler, int64_t index, double largest) {
    double count = (double)index;
    switch (ruler.kind) {
    case RULER_DECIMAL: return decimal_tick(ruler.level, index, largest);
    case RULER_DECIMAL_LOG:
        return abbreviated_tick(ruler.level == 0 ? round_of_rank(index)
                                                 : (Round){1, (int)index * ruler.level});
    case RULER_BYTES: return bytes_tick(ldexp(count, ruler.level));
    case RULER_BYTES_LOG: return bytes_tick(exp2(count * ruler.level));
    default: return time_tick(time_step(ruler.level), index);
    }
}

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
