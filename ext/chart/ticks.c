#include "chart/ticks.h"

#include "text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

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

Tick tick_of_time(double seconds, const char *format) {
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

/* A linear ruler's level is the rank or the binary exponent of its step. A log ruler's is the
 * number of powers in a step, and 0 stands for 1, 2, 5, 10. */
Ruler ruler_finest(RulerKind kind, double span, bool is_whole) {
    double step = fmin(span, 1e308) / 20;
    switch (kind) {
    case RULER_DECIMAL: return (Ruler){kind, (int)fmax(3 * log10(step), is_whole ? 0 : -1000)};
    case RULER_BYTES: return (Ruler){kind, (int)fmax(log2(step), 0)};
    case RULER_BYTES_LOG: return (Ruler){kind, 1};
    default: return (Ruler){kind, 0};
    }
}

int64_t ruler_index_near(Ruler ruler, double value) {
    switch (ruler.kind) {
    case RULER_DECIMAL: return (int64_t)(value / step_of_rank(ruler.level));
    case RULER_DECIMAL_LOG:
        return (int64_t)(log10(value) * (ruler.level == 0 ? 3 : 1.0 / ruler.level));
    case RULER_BYTES: return (int64_t)ldexp(value, -ruler.level);
    case RULER_BYTES_LOG: return (int64_t)(log2(value) / ruler.level);
    default: return (int64_t)(value / time_step(ruler.level));
    }
}

Tick ruler_tick(Ruler ruler, int64_t index, double largest) {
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
